#pragma once

#include <span>

#include "core/state.h"

// The life of a reservation. Every change to one passes through here, so that the scheduler, the alarms and
// the jobs concerned cannot come to disagree with its record.
namespace allot::core {

// Looks up every reservation's nodes and licences for a new scheduler, which must have no jobs yet.
void lay_out_reservations(State& state);

// Stores a new or changed reservation, and puts it into effect.
void put_reservation(State& state, pb::Reservation record);

// Ends the present occurrence, and with it the reservation unless it repeats.
void end_occurrence(State& state, const std::string& name);
void remove_reservation(State& state, const std::string& name);

void ring_alarm(State& state, Reservation& reservation);

// Notes whether it is idle, and replaces the nodes that it has lost.
void review_reservation(State& state, const std::string& name);

// Looks again at whom the reservations for accounts admit, if an account has moved in the tree.
void review_reserved_accounts(State& state, std::span<const model::Revision> revisions);

// Has the reservations that hold a node reviewed, if the node is out of service.
void review_reservations_on(State& state, const Node& node);

}  // namespace allot::core
