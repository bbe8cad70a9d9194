#include "sched/limits/relief.h"

#include <algorithm>

namespace allot::sched {
namespace {

constexpr std::size_t kMostRunningJobsSearched = 50'000;

// What `left` has of a limit that is freed by the ends of jobs alone.
std::uint64_t taken_by(const Footprint& left, const Bound& bound) {
  if (bound.metric == Metric::running) return left.running;
  return bound.counts_nodes() ? left.nodes.size() : left.use_of(bound.tres).held;
}

}  // namespace

Time when_down_to(const Pledge& pledge, std::uint64_t minutes, Time now) {
  if (pledge.per_minute() <= 0) return kNever;
  const double excess = pledge.minutes_left(now) - static_cast<double>(minutes);
  const std::chrono::duration<double, std::ratio<60>> wait{
      std::clamp<double>(excess / pledge.per_minute(), 0, kMinutesInAYear)};
  return now + std::max(std::chrono::ceil<Duration>(wait), Duration{1});
}

Relief find_relief(const Books& books, const Bound& bound, const Level& level, std::size_t most_named) {
  Relief relief;
  if (level.is_outright) return relief;
  books.census.settle();
  const std::uint64_t allowed = bound.value() - std::min(bound.value(), level.wanted);
  Footprint left = bound.tally->total;
  std::size_t searched = 0;
  for (const auto& [place, enrolment] : books.census.running()) {
    if (++searched > kMostRunningJobsSearched) break;
    if (!enrolment->counts_in(*bound.tally) || !enrolment->holds(bound.tres)) continue;
    if (relief.first_users.size() < most_named) relief.first_users.push_back(place.second);
    ++relief.users;
    const Time end = std::max(place.first, books.now);
    if (relief.when != kNever || end == kNever || bound.metric == Metric::budget) continue;
    if (bound.metric == Metric::run_minutes) {
      const Time enough = when_down_to(left.use_of(bound.tres).pledge, allowed, books.now);
      if (enough <= end + Duration{1}) relief.when = enough;
    }
    left.add(enrolment->footprint(), -1);
    if (bound.metric != Metric::run_minutes && taken_by(left, bound) <= allowed) relief.when = end;
  }
  return relief;
}

}  // namespace allot::sched
