#pragma once

#include <algorithm>
#include <chrono>
#include <map>

#include "base/time.h"

namespace allot::store {

// From one time up to another, which is not included.
struct Period {
  Time from;
  Time until;

  bool empty() const { return until <= from; }
  double ms() const { return empty() ? 0 : static_cast<double>((until - from).count()); }
  Period operator&(Period other) const { return {std::max(from, other.from), std::min(until, other.until)}; }
};

inline constexpr std::chrono::hours kOneHour{1};
inline constexpr std::chrono::hours kOneDay{24};

inline Time hour_of(Time time) { return std::chrono::floor<std::chrono::hours>(time); }
inline Time day_of(Time time) { return std::chrono::floor<std::chrono::days>(time); }

// A count times milliseconds, for each hour of UTC that has any.
using Hourly = std::map<Time, double>;

// Adds up counts that each last for a period, at a cost that does not grow with the period's length.
class HourlySums {
 public:
  void add(Period period, double count);
  Hourly by_hour() const;

 private:
  struct Turn {
    double within = 0;  // What the turns in this hour add to it...
    double after = 0;   // ...and to the count from then on.
  };

  void turn(Time time, double count);

  std::map<Time, Turn> turns_;
};

}  // namespace allot::store
