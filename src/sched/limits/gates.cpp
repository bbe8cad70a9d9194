#include "sched/limits/gates.h"

namespace allot::sched {
namespace {

constexpr std::uint64_t kGatesOfATally = 64;
static_assert(static_cast<std::uint64_t>(Impasse::low_share) < kGatesOfATally);

Gate nth_gate(const Tally& tally, std::uint64_t index) { return Gate{tally.number * kGatesOfATally + index}; }

}  // namespace

Gate gate_of(const Tally& tally, pb::Limit::Kind kind) { return nth_gate(tally, kind); }
Gate gate_of(const Tally& own, Impasse impasse) { return nth_gate(own, static_cast<std::uint64_t>(impasse)); }

void Gates::close(Gate gate, Time until) {
  Time& due = closed_.try_emplace(gate, kNever).first->second;
  if (until >= due) return;
  timers_.erase({due, gate});
  timers_.emplace(due = until, gate);
}

void Gates::open(Gate gate) {
  const auto entry = closed_.extract(gate);
  if (!entry) return;
  timers_.erase({entry.mapped(), gate});
  opened_.push_back(gate);
}

void Gates::open_limits_of(const Tally& tally) {
  const Gate end = nth_gate(tally, pb::Limit::Kind_ARRAYSIZE);
  for (auto next = closed_.lower_bound(nth_gate(tally, 0)); next != closed_.end() && next->first < end;)
    open((next++)->first);
}

void Gates::open_all() {
  while (!closed_.empty()) open(closed_.begin()->first);
}

void Gates::open_due(Time now) {
  while (!timers_.empty() && timers_.begin()->first <= now) open(timers_.begin()->second);
}

}  // namespace allot::sched
