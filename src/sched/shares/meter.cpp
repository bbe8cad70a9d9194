#include "sched/shares/meter.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace allot::sched {
namespace {

// Taking away all that was added leaves rounding errors, and to Fair Tree a trace of usage is not none.
double sum_without_residue(double amount, double change) {
  constexpr double kResidue = 1e-12;
  const double sum = amount + change;
  return sum <= amount * kResidue ? 0 : sum;
}

}  // namespace

double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

double Decay::accrued(Time from, Time until) const {
  const double seconds = in_seconds(until - std::max(from, reset));
  if (seconds <= 0) return 0;
  if (half_life.count() == 0) return seconds;
  const double lambda = std::numbers::ln2 / in_seconds(half_life);
  return -std::expm1(-lambda * seconds) / lambda;
}

double Decay::kept(Time from, Time until) const {
  if (from <= reset) return 0;
  if (half_life.count() == 0 || until <= from) return 1;
  return std::exp2(-in_seconds(until - from) / in_seconds(half_life));
}

Meter::Dial Meter::read(Metered what, Time now, const Decay& decay) const {
  const auto found = std::ranges::find(dials_, what, &Dial::what);
  if (found == dials_.end()) return {what};
  Dial reading = *found;
  reading.seconds = reading.seconds * decay.kept(since_, now) + reading.rate * decay.accrued(since_, now);
  return reading;
}

void Meter::settle(Time now, const Decay& decay) {
  if (now == since_ && since_ > decay.reset) return;
  const double kept = decay.kept(since_, now);
  const double accrued = decay.accrued(since_, now);
  for (Dial& each : dials_) each.seconds = each.seconds * kept + each.rate * accrued;
  since_ = std::max(since_, now);
}

Meter::Dial& Meter::dial(Metered what) {
  const auto found = std::ranges::find(dials_, what, &Dial::what);
  return found == dials_.end() ? dials_.emplace_back(Dial{what}) : *found;
}

void Meter::run(const Bill& bill, int sign) {
  bills_ += sign;
  if (bills_ == 0) return stop();
  const double end = in_seconds(bill.until.time_since_epoch());
  for (const auto& [what, rate] : bill.draws) {
    Dial& changed = dial(what);
    changed.rate = sum_without_residue(changed.rate, sign * rate);
    changed.rate_by_end = sum_without_residue(changed.rate_by_end, sign * rate * end);
  }
}

void Meter::add(const Draws& draws, double seconds) {
  for (const auto& [what, rate] : draws) {
    Dial& changed = dial(what);
    changed.seconds = sum_without_residue(changed.seconds, rate * seconds);
  }
}

void Meter::absorb(const Meter& other, int sign) {
  for (const Dial& theirs : other.dials_) {
    Dial& ours = dial(theirs.what);
    ours.seconds = sum_without_residue(ours.seconds, sign * theirs.seconds);
    ours.rate = sum_without_residue(ours.rate, sign * theirs.rate);
    ours.rate_by_end = sum_without_residue(ours.rate_by_end, sign * theirs.rate_by_end);
  }
  bills_ += sign * other.bills_;
  if (bills_ == 0) stop();
}

void Meter::stop() {
  bills_ = 0;
  for (Dial& each : dials_) each.rate = each.rate_by_end = 0;
}

Meter Meter::take_usage() {
  Meter usage = *this;
  usage.stop();
  for (Dial& each : dials_) each.seconds = 0;
  return usage;
}

}  // namespace allot::sched
