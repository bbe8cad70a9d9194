#include "base/task_set.h"

#include <algorithm>
#include <ranges>

#include "base/limits.h"
#include "base/text.h"

namespace allot {

TaskSet TaskSet::from_runs(std::vector<Run> runs) {
  std::ranges::sort(runs, {}, &Run::first);
  TaskSet set;
  for (const Run& run : runs) {
    if (!set.runs_.empty() && run.first <= set.runs_.back().last + 1) {
      set.runs_.back().last = std::max(set.runs_.back().last, run.last);
    } else {
      set.runs_.push_back(run);
    }
  }
  std::ranges::reverse(set.runs_);
  set.take_measure();
  return set;
}

Result<TaskSet> TaskSet::parse(std::string_view text) {
  std::vector<Run> runs;
  for (const std::string_view piece : split(text, ',')) {
    const std::vector<std::string_view> stepped = split(piece, ':');
    const std::vector<std::string_view> ends = split(stepped[0], '-');
    const auto first = parse_number<std::uint64_t>(ends.front());
    const auto last = parse_number<std::uint64_t>(ends.back());
    const std::uint32_t step = stepped.size() == 1 ? 1 : parse_number<std::uint32_t>(stepped[1]).value_or(0);
    if (stepped.size() > ends.size() || ends.size() > 2 || !first || !last || *last < *first || step == 0) {
      return fail("\"{:.40}\" is not an index or a rising range", piece);
    }
    if (*last >= limits::kArraySize) {
      return fail("index {} is above {}, the highest that any MaxArraySize allows", *last,
                  limits::kArraySize - 1);
    }
    const auto add = [&](std::uint64_t from, std::uint64_t to) {
      runs.push_back({static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(to)});
    };
    if (step == 1) add(*first, *last);
    for (std::uint64_t task = *first; step > 1 && task <= *last; task += step) add(task, task);
    if (runs.size() > limits::kArraySize) return fail("it lists over {} indexes", limits::kArraySize);
  }
  return from_runs(std::move(runs));
}

std::string TaskSet::to_string() const {
  if (const std::uint32_t spacing = step(); spacing > 1)
    return fmt::format("{}-{}:{}", first(), last(), spacing);
  std::string text;
  for (const Run& run : std::views::reverse(runs_)) {
    if (!text.empty()) text += ',';
    text += run.first == run.last ? std::to_string(run.first) : fmt::format("{}-{}", run.first, run.last);
  }
  return text;
}

void TaskSet::take_measure() {
  for (const Run& run : runs_) size_ += run.last - run.first + 1;
  while (evenly_spaced_ < runs_.size() && is_evenly_spaced(evenly_spaced_)) ++evenly_spaced_;
}

bool TaskSet::is_evenly_spaced(std::size_t place) const {
  const Run& run = runs_[place];
  return run.first == run.last && (place < 2 || runs_[place - 1].first - run.first == spacing());
}

bool TaskSet::contains(std::uint32_t task) const {
  const auto run = std::ranges::lower_bound(runs_, task, std::greater{}, &Run::first);
  return run != runs_.end() && task <= run->last;
}

std::vector<std::uint32_t> TaskSet::to_vector() const {
  std::vector<std::uint32_t> tasks;
  for (const Run& run : std::views::reverse(runs_)) {
    for (std::uint32_t task = run.first; task <= run.last; ++task) tasks.push_back(task);
  }
  return tasks;
}

std::uint32_t TaskSet::pop_first() {
  ALLOT_ASSERT(!empty());
  const std::uint32_t task = runs_.back().first++;
  if (task == runs_.back().last) runs_.pop_back();
  --size_;
  if (evenly_spaced_ + 1 == runs_.size() && is_evenly_spaced(evenly_spaced_)) ++evenly_spaced_;
  return task;
}

TaskSet TaskSet::operator&(const TaskSet& other) const { return *this - (*this - other); }

TaskSet TaskSet::operator|(const TaskSet& other) const {
  std::vector<Run> runs = runs_;
  runs.insert(runs.end(), other.runs_.begin(), other.runs_.end());
  return from_runs(std::move(runs));
}

TaskSet TaskSet::operator-(const TaskSet& other) const {
  TaskSet left;
  auto hole = other.runs_.rbegin();
  for (Run run : std::views::reverse(runs_)) {
    while (hole != other.runs_.rend() && hole->last < run.first) ++hole;
    for (auto cut = hole; cut != other.runs_.rend() && cut->first <= run.last; ++cut) {
      if (cut->first > run.first) left.runs_.push_back({run.first, cut->first - 1});
      run.first = cut->last + 1;
    }
    if (run.first <= run.last) left.runs_.push_back(run);
  }
  std::ranges::reverse(left.runs_);
  left.take_measure();
  return left;
}

}  // namespace allot
