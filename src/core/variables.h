#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"

namespace allot::core {

// NAME=value entries, of which the last with each name counts.
class Variables {
 public:
  Variables() { entries_.reserve(kUsualCount); }

  void set(std::string_view name, std::string_view value) {
    std::string& entry = entries_.emplace_back();
    entry.reserve(name.size() + 1 + value.size());
    entry.append(name).append(1, '=').append(value);
  }
  void set(std::string_view name, std::uint64_t value) { set(name, std::to_string(value)); }

  void set_if_given(std::string_view name, std::string_view value) {
    if (!value.empty()) set(name, value);
  }
  void set_if_given(std::string_view name, std::uint64_t value) {
    if (value != 0) set(name, value);
  }

  std::vector<std::string> take() { return std::move(entries_); }

 private:
  static constexpr std::size_t kUsualCount = 48;

  std::vector<std::string> entries_;
};

// `4(x2),1`.
std::string count_runs(const auto& items, const auto& count) {
  std::vector<std::string> runs;
  for (auto run = items.begin(); run != items.end();) {
    const std::uint32_t value = std::invoke(count, *run);
    const auto end =
        std::find_if(run, items.end(), [&](const auto& item) { return std::invoke(count, item) != value; });
    runs.push_back(end - run == 1 ? std::to_string(value) : fmt::format("{}(x{})", value, end - run));
    run = end;
  }
  return join(runs);
}

}  // namespace allot::core
