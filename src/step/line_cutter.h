#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "base/limits.h"

namespace allot::step {

// Holds back the unfinished last line of a stream, unless that grows too long.
class LineCutter {
 public:
  std::string cut(std::string_view fresh) {
    const auto* const last_end = static_cast<const char*>(memrchr(fresh.data(), '\n', fresh.size()));
    const auto whole = static_cast<std::size_t>(last_end == nullptr ? 0 : last_end + 1 - fresh.data());
    const std::size_t unfinished = fresh.size() - whole + (whole == 0 ? held_.size() : 0);
    const std::size_t passed = unfinished >= limits::kOutputLineBytes ? fresh.size() : whole;
    std::string lines;
    if (passed > 0) {
      lines.reserve(held_.size() + passed);
      lines.append(rest()).append(fresh.substr(0, passed));
    }
    held_ += fresh.substr(passed);
    return lines;
  }

  std::string rest() { return std::exchange(held_, {}); }

 private:
  std::string held_;
};

}  // namespace allot::step
