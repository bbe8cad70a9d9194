#include "sched/shares/resets.h"

#include <algorithm>

namespace allot::sched {
namespace {

using std::chrono::days;
using std::chrono::sys_days;

sys_days first_of_next(sys_days day, unsigned months) {
  const std::chrono::year_month_day date(day);
  const unsigned begun = (static_cast<unsigned>(date.month()) - 1) / months * months;
  return date.year() / std::chrono::January / 1 + std::chrono::months{begun + months};
}

sys_days next_reset_day(sys_days day, model::UsageReset period) {
  switch (period) {
    case model::UsageReset::weekly: return day + days{7 - std::chrono::weekday(day).c_encoding()};
    case model::UsageReset::monthly: return first_of_next(day, 1);
    case model::UsageReset::quarterly: return first_of_next(day, 3);
    case model::UsageReset::yearly: return first_of_next(day, 12);
    default: return day + days{1};
  }
}

sys_days local_day(Time time, UtcOffset offset) { return std::chrono::floor<days>(time + offset(time)); }

// Clocks may change on that very night, so both the offset before it and the one after it are tried.
Time start_of_local(sys_days day, UtcOffset offset) {
  const Time by_old = day - offset(day - days{1});
  const Time by_new = day - offset(day + days{1});
  const auto [early, late] = std::minmax(by_old, by_new);
  return local_day(early, offset) == day ? early : late;
}

}  // namespace

Time reset_after(Time time, model::UsageReset period, UtcOffset offset) {
  if (period == model::UsageReset::never || period == model::UsageReset::now) return kNever;
  // Where clocks go back across midnight, the day that seems yet to come may have begun.
  for (sys_days day = next_reset_day(local_day(time, offset), period);; day = next_reset_day(day, period)) {
    if (const Time start = start_of_local(day, offset); start > time) return start;
  }
}

}  // namespace allot::sched
