#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// Small wrappers of system calls.
namespace allot::step {

using Clock = std::chrono::steady_clock;
inline constexpr Clock::time_point kNoDeadline = Clock::time_point::max();

// The timeout to give poll() so that it returns at `deadline`.
int poll_timeout(Clock::time_point deadline);

// Like `mkdir -p`. The failure names the folder that could not be made.
Result<> make_folders(const std::string& path, mode_t mode);

// The names in a folder, without `.` and `..`.
Result<std::vector<std::string>> list_folder(const std::string& path);

Result<std::string> random_hex(std::size_t bytes);

// Pointers to the strings, which must each be followed by a NUL, and then a null pointer: what exec takes.
template <typename Strings>
std::vector<char*> exec_array(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(std::size(strings) + 1);
  for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.data()));
  pointers.push_back(nullptr);
  return pointers;
}

template <typename Message>
bool parse_message(std::string_view bytes, Message& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace allot::step
