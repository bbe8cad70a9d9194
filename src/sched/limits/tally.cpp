#include "sched/limits/tally.h"

#include <algorithm>
#include <cmath>

namespace allot::sched {
namespace {

constexpr double kPartsOfAUnit = 1e6;
constexpr double kLargestWeight = 1e21;  // A thousand of these, times any date, fit in 127 bits.
constexpr double kMillisecondsInAMinute = 60'000;

absl::int128 weight_of(std::uint64_t amount, double factor) {
  return absl::int128(
      std::round(std::min(static_cast<double>(amount) * factor * kPartsOfAUnit, kLargestWeight)));
}

}  // namespace

Pledge Pledge::until(Time end, std::uint64_t amount, double factor) {
  Pledge pledge;
  pledge.rate_ = weight_of(amount, factor);
  pledge.at_epoch_ = pledge.rate_ * to_ms(end);
  return pledge;
}

Pledge Pledge::lasting(Duration time, std::uint64_t amount, double factor) {
  Pledge pledge;
  pledge.at_epoch_ = weight_of(amount, factor) * time.count();
  return pledge;
}

void Pledge::add(const Pledge& other, int sign) {
  rate_ += other.rate_ * sign;
  at_epoch_ += other.at_epoch_ * sign;
}

double Pledge::minutes_left(Time now) const {
  return static_cast<double>(at_epoch_ - rate_ * to_ms(now)) / (kPartsOfAUnit * kMillisecondsInAMinute);
}

double Pledge::per_minute() const { return static_cast<double>(rate_) / kPartsOfAUnit; }

void Footprint::add(const Footprint& other, int sign) {
  submitted += sign * other.submitted;
  running += sign * other.running;
  accruing += sign * other.accruing;
  if (tres.size() < other.tres.size()) tres.resize(other.tres.size());
  for (std::size_t index = 0; index < other.tres.size(); ++index) {
    tres[index].held += sign * other.tres[index].held;
    tres[index].pledge.add(other.tres[index].pledge, sign);
  }
  for (const auto& [node, jobs] : other.nodes) {
    const auto entry = nodes.try_emplace(node, 0).first;
    entry->second += sign * jobs;
    if (entry->second == 0) nodes.erase(entry);
  }
}

}  // namespace allot::sched
