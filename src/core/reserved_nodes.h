#pragma once

#include "core/state.h"
#include "model/reservation_keys.h"

// Which nodes, cores and licences a reservation has.
namespace allot::core {

// Fills in `nodes`, `cpus` and `licenses`, passing over whatever has left the configuration.
sched::Reservation reserved_resources(const State& state, const pb::Reservation& record);

// Gives the draft's record the nodes that it names, or chooses them, and checks that it can have all that
// it asks for at its times. `before` is none for a new reservation.
Result<> settle_resources(const State& state, model::ReservationDraft& draft, const Reservation* before);

struct Replacement {
  std::optional<pb::Reservation> record;  // None if no node was replaced.
  bool is_short = false;                  // Some node should have been, and none could stand in.
};

// Chosen nodes are lost when they go out of service and, under REPLACE, when they are given a job.
Replacement replace_lost_nodes(const State& state, const Reservation& reservation);

}  // namespace allot::core
