#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "job.pb.h"
#include "sched/limits/tally.h"

namespace allot::sched {

// What jobs that a limit holds back wait behind: one kind of limit on one tally.
enum class Gate : std::uint64_t {};

// Why a job waits, where that is not for room in one tally.
enum class Impasse : std::uint8_t { too_large = pb::Limit::Kind_ARRAYSIZE, not_admitted, low_share };

Gate gate_of(const Tally& tally, pb::Limit::Kind kind);
Gate gate_of(const Tally& own, Impasse impasse);

// The gates that somebody waits behind.
class Gates {
 public:
  void close(Gate gate, Time until = kNever);

  bool is_any_closed() const { return !closed_.empty(); }
  Time next_due() const { return timers_.empty() ? kNever : timers_.begin()->first; }

  void open(Gate gate);
  void open_limits_of(const Tally& tally);
  void open_due(Time now);
  void open_all();

  bool has_opened() const { return !opened_.empty(); }
  std::vector<Gate> take_opened() { return std::exchange(opened_, {}); }

 private:
  std::map<Gate, Time> closed_;
  std::set<std::pair<Time, Gate>> timers_;
  std::vector<Gate> opened_;
};

}  // namespace allot::sched
