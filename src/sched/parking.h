#pragma once

#include <map>
#include <set>

#include "sched/backlog.h"

namespace allot::sched {

// The shut berths, by the gate that each waits at. Opening a gate visits none of them: they become due, and
// are tried in the order of their first jobs, so that those behind a start which fills the limit stay shut.
class Parking {
 public:
  // The berth must have no entry. With `holds_all`, none at its gate is due any longer.
  void keep(Berth& berth, bool holds_all);

  // Returns the first berth that is due there, if any waits.
  Berth* open(Gate gate);

  // A due berth whose first job came before `ticket` when its gate was last seen to.
  Berth* due_before(const Ticket& ticket) const;

  // The registry has changed, so a gate may no longer apply to all who wait there. Each berth must be tried
  // once before `holds_all` is believed again.
  void doubt_all() { ++rules_; }

  // Call it when a berth has left the gate.
  void review(Gate gate);

 private:
  using List = std::unique_ptr<Heads<Berth>>;

  struct Waiting {
    List kept = std::make_unique<Heads<Berth>>();
    List due = std::make_unique<Heads<Berth>>();
    std::optional<Ticket> first_due;
    std::uint64_t opened_under = 0;  // These two are values of rules_.
    std::uint64_t tried_under = 0;
  };

  std::map<Gate, Waiting> gates_;
  std::set<std::pair<Ticket, Gate>> opened_;  // By first_due.
  std::uint64_t rules_ = 0;
};

}  // namespace allot::sched
