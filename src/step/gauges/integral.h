#pragma once

#include <algorithm>

#include "step/gauges/instruments.h"

namespace allot::step {

// Adds up a rate over time. A reading stands for the time since the one before it, and the last for the time
// after it too, but none for longer than its `reach`. What lies beyond that was not watched.
class Integral {
 public:
  using Span = std::chrono::duration<double, std::milli>;

  struct Sum {
    double amount = 0;  // The rate times milliseconds.
    double watched_ms = 0;
  };

  explicit Integral(Instant start) : until_(start) {}

  void add(Instant now, double rate, Span reach) {
    rate_ = rate;
    reach_ = reach;
    sum_ = sum_at(now);
    until_ = now;
  }

  Sum sum_at(Instant now) const {
    const double ms = std::clamp(Span(now - until_), Span{}, reach_).count();
    return {sum_.amount + rate_ * ms, sum_.watched_ms + ms};
  }

 private:
  Sum sum_;
  Instant until_;
  double rate_ = 0;
  Span reach_{};
};

}  // namespace allot::step
