#pragma once

#include "client.pb.h"
#include "core/state.h"

// What is told of reservations. Under PrivateData=reservations a user is told only of those open to them.
namespace allot::core {

bool may_know_of(const State& state, const Actor& actor, const pb::Reservation& record);

// Oldest first.
void add_reservations(const State& state, const Actor& actor, pb::ClusterView& view);

// How many of a licence the reservations now in force have.
std::uint64_t reserved_licenses(const State& state, std::size_t license);

// Marks a node that a reservation now in force has. The name is left empty if it is private.
void mark_if_reserved(const State& state, const Actor& actor, sched::NodeIndex node, pb::NodeView& view);

// By NodeIndex, numbers that are equal for nodes that would be marked alike, names apart unless `by_name`.
// Empty if no node would be marked.
std::vector<std::uint32_t> reservation_marks(const State& state, const Actor& actor, bool by_name);

}  // namespace allot::core
