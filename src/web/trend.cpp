#include "web/trend.h"

namespace allot::web {
namespace {

constexpr std::size_t kSamplesKept = std::chrono::hours{1} / Trend::kInterval;
constexpr std::size_t kHoursInADay = 24;

void append_sample(std::deque<Load>& samples, const Load& load, std::chrono::hours span) {
  samples.push_back(load);
  while (samples.size() > kSamplesKept || samples.front().time < load.time - span) samples.pop_front();
}

}  // namespace

void Trend::add(const Load& load) {
  const std::scoped_lock lock(mutex_);
  if (!hour_.empty() && load.time < hour_.back().time) {  // The clock has been set back.
    hour_.clear();
    day_.clear();
  }
  append_sample(hour_, load, std::chrono::hours{1});
  if (added_++ % kHoursInADay == 0) append_sample(day_, load, std::chrono::days{1});
}

std::vector<Load> Trend::last_hour() const {
  const std::scoped_lock lock(mutex_);
  return {hour_.begin(), hour_.end()};
}

std::vector<Load> Trend::last_day() const {
  const std::scoped_lock lock(mutex_);
  return {day_.begin(), day_.end()};
}

}  // namespace allot::web
