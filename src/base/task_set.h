#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace allot {

// A set of array task indexes, kept as runs so that a million tasks cost no more than one.
class TaskSet {
 public:
  struct Run {
    std::uint32_t first;
    std::uint32_t last;
    bool operator==(const Run&) const = default;
  };

  TaskSet() = default;
  explicit TaskSet(std::uint32_t task) : runs_{{task, task}}, size_(1) {}

  // `1,4-9,20-30:5`, with no throttle and no brackets. Indexes must be below limits::kArraySize.
  static Result<TaskSet> parse(std::string_view text);

  // What parse() takes. An evenly spaced set is written with its step: `0-10:5`.
  std::string to_string() const;

  bool empty() const { return runs_.empty(); }
  std::uint32_t size() const { return empty() ? 0 : size_; }
  std::uint32_t first() const { return runs_.back().first; }
  std::uint32_t last() const { return runs_.front().last; }
  // 1 unless three or more indexes are evenly spaced further apart.
  std::uint32_t step() const { return runs_.size() >= 3 && evenly_spaced_ >= runs_.size() ? spacing() : 1; }
  bool contains(std::uint32_t task) const;
  std::vector<std::uint32_t> to_vector() const;

  std::uint32_t pop_first();
  TaskSet operator&(const TaskSet& other) const;
  TaskSet operator|(const TaskSet& other) const;
  TaskSet operator-(const TaskSet& other) const;
  bool operator==(const TaskSet& other) const { return runs_ == other.runs_; }

 private:
  static TaskSet from_runs(std::vector<Run> runs);
  void take_measure();
  bool is_evenly_spaced(std::size_t place) const;  // Given that the runs before it are.
  std::uint32_t spacing() const { return runs_[0].first - runs_[1].first; }

  std::vector<Run> runs_;  // Apart, and highest first so that pop_first() is cheap.
  std::uint32_t size_ = 0;
  std::uint32_t evenly_spaced_ = 0;  // How many runs, from the highest, are single indexes at one spacing.
};

}  // namespace allot
