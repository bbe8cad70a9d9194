#include "core/occurrences.h"

#include "model/reservation.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostOccurrences = 400;
constexpr std::chrono::days kOverAWeek{8};

// Local times are written as the UTC times that a clock would show alike.
Time to_local(const Site& site, Time time) { return time + site.utc_offset(time); }
Time from_local(const Site& site, Time local) {
  return local - site.utc_offset(local - site.utc_offset(local));
}

bool falls_on(const pb::Reservation& record, Time local) {
  const std::chrono::weekday day{std::chrono::floor<std::chrono::days>(local)};
  const bool is_weekend = day == std::chrono::Saturday || day == std::chrono::Sunday;
  return !model::has_any_flag(record, is_weekend ? pb::Reservation::WEEKDAY : pb::Reservation::WEEKEND);
}

// Counts from the anchor, so that a start which a change of the clocks displaces does not stay displaced.
Time first_start_after(const Site& site, const pb::Reservation& record, Time time) {
  const Time anchor = from_ms(record.anchor_ms());
  const Duration period = repeat_period(record);
  const std::int64_t passed = (time - anchor) / period;
  if (model::has_any_flag(record, pb::Reservation::HOURLY)) return anchor + (passed + 1) * period;
  for (Time local = to_local(site, anchor) + passed * period;; local += period) {
    if (const Time start = from_local(site, local); start > time && falls_on(record, local)) return start;
  }
}

// Time limits are whole minutes. So with a floating start put at the last instant of the tick, exactly the
// same jobs end before it as would if it moved smoothly.
sched::Interval scheduled_occurrence(const State& state, const pb::Reservation& record) {
  return present_occurrence(record, std::chrono::floor<FloatTick>(state.now) + FloatTick{1} - Duration{1});
}

}  // namespace

sched::Interval present_occurrence(const pb::Reservation& record, Time at) {
  const Time start = from_ms(record.start_ms());
  const Time end = from_ms(record.end_ms());
  if (!model::has_any_flag(record, pb::Reservation::TIME_FLOAT)) return {start, end};
  const Time from = at + std::chrono::round<FloatTick>(start - from_ms(record.anchor_ms()));
  if (record.has_fixed_end()) return {std::min(from, end - Duration{1}), end};
  return {from, from + (end - start)};
}

std::optional<sched::Interval> occurrence_after(const State& state, const pb::Reservation& record,
                                                Time time) {
  const sched::Interval present = scheduled_occurrence(state, record);
  if (present.until > time) return present;
  if (!model::has_any_flag(record, model::kRepeatFlags)) return std::nullopt;
  const Duration length = present.until - present.from;
  const Time from = first_start_after(state.site, record, time - length);
  return sched::Interval{from, from + length};
}

std::vector<sched::Interval> coming_occurrences(const State& state, const pb::Reservation& record) {
  std::vector<sched::Interval> coming{scheduled_occurrence(state, record)};
  const Time horizon = coming[0].until + state.settings().plan_window + kOverAWeek;
  while (coming.back().from < horizon && coming.size() < kMostOccurrences) {
    const auto next = occurrence_after(state, record, coming.back().until);
    if (!next) break;
    coming.back().until = std::min(coming.back().until, next->from);  // A day may have 23 hours.
    coming.push_back(*next);
  }
  if (coming.size() > 1) coming.back().until = kNever;
  return coming;
}

bool coincide(const State& state, const pb::Reservation& one, const pb::Reservation& other) {
  const Time both_begun =
      std::max({state.now, scheduled_occurrence(state, one).from, scheduled_occurrence(state, other).from});
  for (Time time = both_begun; time < both_begun + kOverAWeek;) {  // Every pattern repeats within a week.
    const auto first = occurrence_after(state, one, time);
    const auto second = occurrence_after(state, other, time);
    if (!first || !second) return false;
    time = std::min(first->until, second->until);
    if (std::max(first->from, second->from) < time) return true;
  }
  return false;
}

Duration repeat_period(const pb::Reservation& record) {
  if (model::has_any_flag(record, pb::Reservation::HOURLY)) return std::chrono::hours{1};
  return std::chrono::days{model::has_any_flag(record, pb::Reservation::WEEKLY) ? 7 : 1};
}

}  // namespace allot::core
