#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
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

struct Pipe {
  Fd reader;
  Fd writer;
};
Result<Pipe> make_pipe();

struct SocketPair {
  Fd ours;
  Fd theirs;
};
Result<SocketPair> make_socket_pair();

Result<Fd> duplicate(const Fd& file);
void set_nonblocking(const Fd& file);

// Room for one large read. There is one for the whole process.
std::span<char> read_buffer();

Result<std::string> random_hex(std::size_t bytes);

template <typename Message>
bool parse_message(std::string_view bytes, Message& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace allot::step
