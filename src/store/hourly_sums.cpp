#include "store/hourly_sums.h"

namespace allot::store {

void HourlySums::add(Period period, double count) {
  if (period.empty() || count == 0) return;
  turn(period.from, count);
  turn(period.until, -count);
}

void HourlySums::turn(Time time, double count) {
  const Time hour = hour_of(time);
  Turn& turn = turns_[hour];
  turn.within += count * Period{time, hour + kOneHour}.ms();
  turn.after += count;
}

Hourly HourlySums::by_hour() const {
  constexpr auto kHourMs = static_cast<double>(Duration{kOneHour}.count());
  Hourly sums;
  double count = 0;
  Time next{};
  for (const auto& [hour, turn] : turns_) {
    for (; count != 0 && next < hour; next += kOneHour) sums.emplace_hint(sums.end(), next, count * kHourMs);
    if (const double sum = count * kHourMs + turn.within; sum != 0) sums.emplace_hint(sums.end(), hour, sum);
    count += turn.after;
    next = hour + kOneHour;
  }
  return sums;
}

}  // namespace allot::store
