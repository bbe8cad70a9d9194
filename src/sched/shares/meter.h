#pragma once

#include <span>
#include <vector>

#include "sched/shares/bill.h"

namespace allot::sched {

// How usage fades.
struct Decay {
  std::chrono::seconds half_life{0};  // 0: it does not.
  Time reset{};                       // What was used up to then is forgotten.

  // What is left at `until` of one unit a second, drawn from `from` on.
  double accrued(Time from, Time until) const;

  // The part that is left at `until` of what there was at `from`.
  double kept(Time from, Time until) const;
};

// Usage U that grows at the rate R while it decays: dU/dt = R - λU. That has a closed form, so a meter is
// touched only when its rate changes, and can be read at any later time.
class Meter {
 public:
  struct Dial {
    Metered what{};
    double seconds = 0;  // As of since().
    double rate = 0;
    double rate_by_end = 0;  // The sum, over the jobs, of rate times the second at which the limit falls.
  };

  Meter() = default;
  Meter(Time since, std::vector<Dial> dials) : since_(since), dials_(std::move(dials)) {}

  Time since() const { return since_; }
  std::span<const Dial> dials() const { return dials_; }
  bool is_running() const { return bills_ > 0; }
  Dial read(Metered what, Time now, const Decay& decay) const;

  // Brings the dials up to `now`. Do so before any of the changes below.
  void settle(Time now, const Decay& decay);

  // With the sign -1, these take away.
  void run(const Bill& bill, int sign);
  void add(const Draws& draws, double seconds);
  void absorb(const Meter& other, int sign);

  void set(Metered what, double seconds) { dial(what).seconds = seconds; }
  void stop();

  // Leaves the rates, and returns a meter with the usage and no rates.
  Meter take_usage();

 private:
  Dial& dial(Metered what);

  Time since_{};
  std::vector<Dial> dials_;
  int bills_ = 0;
};

double in_seconds(Duration duration);

}  // namespace allot::sched
