#pragma once

#include <algorithm>

#include <absl/container/inlined_vector.h>

#include "base/time.h"
#include "job.pb.h"

namespace allot::sched {

// How long each reason has held.
class WaitTotals {
 public:
  struct Total {
    pb::Reason::Code code = pb::Reason::NONE;
    Duration duration{};
  };

  auto begin() const { return totals_.begin(); }
  auto end() const { return totals_.end(); }

  Duration of(pb::Reason::Code code) const {
    const auto* found = std::ranges::find(totals_, code, &Total::code);
    return found == totals_.end() ? Duration{} : found->duration;
  }

  void add(pb::Reason::Code code, Duration duration) {
    if (duration == Duration{}) return;
    auto* found = std::ranges::find(totals_, code, &Total::code);
    (found == totals_.end() ? totals_.emplace_back(Total{code}) : *found).duration += duration;
  }

  WaitTotals& operator+=(const WaitTotals& other) {
    for (const auto& [code, duration] : other) add(code, duration);
    return *this;
  }

  friend WaitTotals operator+(WaitTotals one, const WaitTotals& other) { return one += other; }

  friend WaitTotals operator-(WaitTotals one, const WaitTotals& other) {
    for (const auto& [code, duration] : other) one.add(code, -duration);
    return one;
  }

 private:
  absl::InlinedVector<Total, 1> totals_;
};

// Runs for a whole shape. A job reads it on joining and on leaving, so a change of reason visits no job.
class WaitClock {
 public:
  WaitClock(pb::Reason::Code code, Time now) : code_(code), since_(now) {}

  void switch_to(pb::Reason::Code code, Time now) {
    if (code == code_) return;
    past_ = read(now);
    code_ = code;
    since_ = now;
  }

  WaitTotals read(Time now) const {
    WaitTotals totals = past_;
    totals.add(code_, now - since_);
    return totals;
  }

 private:
  WaitTotals past_;
  pb::Reason::Code code_;
  Time since_;
};

}  // namespace allot::sched
