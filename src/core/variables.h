#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"

namespace allot::core {

// NAME=value entries, of which the last with each name counts. Every launch has about fifty, so they are
// written straight into the form in which they travel.
class Variables {
 public:
  Variables();

  void set(std::string_view name, std::string_view value);
  void set(std::string_view name, std::uint64_t value);
  void set_if_given(std::string_view name, std::string_view value) {
    if (!value.empty()) set(name, value);
  }
  void set_if_given(std::string_view name, std::uint64_t value) {
    if (value != 0) set(name, value);
  }

  void add(const Variables& others);
  void clear() { used_ = 0; }

  std::vector<std::string> entries() const;
  std::string as_launch() &&;  // An encoded Launch that has nothing else.

 private:
  void make_room(std::size_t bytes) {
    if (used_ + bytes > room_.size()) room_.resize(2 * (used_ + bytes));
  }

  std::string room_;
  std::size_t used_ = 0;
};

// `4(x2),1`.
std::string count_runs(const auto& items, const auto& count) {
  std::string text;
  for (auto run = items.begin(); run != items.end();) {
    const std::uint32_t value = std::invoke(count, *run);
    const auto end =
        std::find_if(run, items.end(), [&](const auto& item) { return std::invoke(count, item) != value; });
    if (!text.empty()) text += ',';
    text += end - run == 1 ? std::to_string(value) : fmt::format("{}(x{})", value, end - run);
    run = end;
  }
  return text;
}

}  // namespace allot::core
