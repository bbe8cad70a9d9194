#include "core/occurrences.h"

#include <gtest/gtest.h>

namespace allot::core {
namespace {

using namespace std::chrono_literals;

constexpr Time in_2030(unsigned month, unsigned day, Duration time) {
  return std::chrono::sys_days{2030y / static_cast<int>(month) / static_cast<int>(day)} + time;
}

// Central Europe: 02:00 becomes 03:00 on Sunday 31 March, and 03:00 becomes 02:00 on 27 October.
std::chrono::seconds berlin_offset(Time time) {
  return time >= in_2030(3, 31, 1h) && time < in_2030(10, 27, 1h) ? 2h : 1h;
}

pb::Reservation repeating(std::uint32_t flags, Time start, Duration length) {
  pb::Reservation record;
  record.set_flags(flags);
  record.set_anchor_ms(to_ms(start));
  record.set_start_ms(to_ms(start));
  record.set_end_ms(to_ms(start + length));
  return record;
}

class Occurrences : public testing::Test {
 protected:
  Occurrences() { state_.site.utc_offset = berlin_offset; }

  Time start_after(const pb::Reservation& record, Time time) const {
    return occurrence_after(state_, record, time).value_or(sched::Interval{}).from;
  }

  State state_;
};

TEST_F(Occurrences, KeepTheLocalTimeOfDay) {
  const pb::Reservation at_nine = repeating(pb::Reservation::DAILY, in_2030(3, 29, 8h), 1h);
  EXPECT_EQ(start_after(at_nine, in_2030(3, 29, 9h)), in_2030(3, 30, 8h));
  EXPECT_EQ(start_after(at_nine, in_2030(3, 30, 9h)), in_2030(3, 31, 7h));
  EXPECT_EQ(start_after(at_nine, in_2030(10, 26, 7h + 59min)), in_2030(10, 26, 7h));
  EXPECT_EQ(start_after(at_nine, in_2030(10, 26, 8h)), in_2030(10, 27, 8h));
}

TEST_F(Occurrences, RecoverFromAnHourThatDoesNotExist) {
  const pb::Reservation at_half_past_two = repeating(pb::Reservation::DAILY, in_2030(3, 30, 90min), 10min);
  const std::vector<sched::Interval> coming = coming_occurrences(state_, at_half_past_two);
  EXPECT_EQ(coming.at(1).from, in_2030(3, 31, 90min));
  EXPECT_EQ(coming.at(2).from, in_2030(4, 1, 30min));
}

TEST_F(Occurrences, FallOnLocalWeekdays) {
  const Time early_on_friday = in_2030(1, 3, 23h + 30min);
  EXPECT_EQ(start_after(repeating(pb::Reservation::WEEKDAY, early_on_friday, 1h), early_on_friday + 1h),
            early_on_friday + 72h);
  const pb::Reservation weekend = repeating(pb::Reservation::WEEKEND, early_on_friday + 24h, 1h);
  EXPECT_EQ(start_after(weekend, early_on_friday + 25h), early_on_friday + 48h);
  EXPECT_EQ(start_after(weekend, early_on_friday + 49h), early_on_friday + 8 * 24h);
}

TEST_F(Occurrences, CoincideHoweverFarAhead) {
  const pb::Reservation hourly = repeating(pb::Reservation::HOURLY, in_2030(1, 1, 0h), 10min);
  EXPECT_TRUE(coincide(state_, hourly, repeating(0, in_2030(12, 24, 5min), 1min)));
  EXPECT_FALSE(coincide(state_, hourly, repeating(0, in_2030(12, 24, 10min), 50min)));
  EXPECT_FALSE(coincide(state_, repeating(pb::Reservation::WEEKDAY, in_2030(1, 7, 8h), 2h),
                        repeating(pb::Reservation::WEEKEND, in_2030(1, 5, 8h), 2h)));
  EXPECT_TRUE(coincide(state_, repeating(pb::Reservation::WEEKDAY, in_2030(1, 7, 8h), 2h),
                       repeating(pb::Reservation::WEEKLY, in_2030(1, 4, 9h), 2h)));
}

}  // namespace
}  // namespace allot::core
