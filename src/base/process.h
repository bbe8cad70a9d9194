#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace allot {

// Pointers to the strings, which must each be followed by a NUL, and then a null pointer: what exec takes.
template <typename Strings>
std::vector<char*> exec_array(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(std::size(strings) + 1);
  for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.data()));
  pointers.push_back(nullptr);
  return pointers;
}

inline constexpr int kPassedDescriptor = 3;

struct Spawn {
  std::vector<std::string> words;                       // The program's path, then its arguments.
  std::optional<std::vector<std::string>> environment;  // By default this process's.
  std::string directory;                                // By default this process's.
  std::string log;  // Takes its output and errors. By default output is dropped, and errors go with ours.
  int passed = -1;  // A descriptor that it gets as kPassedDescriptor.
  int output = -1;  // A descriptor that takes its output and errors, in place of `log`.
};

// Starts a program in a session of its own, with default signal handling, no input and no other descriptors.
Result<pid_t> spawn_detached(const Spawn& spawn);

// Takes all that the hard limit allows. Returns how many descriptors may be open.
std::size_t raise_descriptor_limit();

}  // namespace allot
