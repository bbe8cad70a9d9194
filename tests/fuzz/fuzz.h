#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

// What each NAME_fuzz.cpp defines. It aborts if the input breaks a promise.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace allot::fuzz {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Whether host lists in `text` could stand for very many names, which is lawful but slow.
inline bool may_expand_greatly(std::string_view text) {
  std::size_t digits = 0;  // In the brackets of one word.
  bool inside = false;
  for (const char letter : text) {
    inside = letter == '[' || (inside && letter != ']');
    if (inside && letter >= '0' && letter <= '9' && ++digits > 5) return true;
    if (!inside && (letter == ' ' || letter == '\n')) digits = 0;
  }
  return false;
}

}  // namespace allot::fuzz
