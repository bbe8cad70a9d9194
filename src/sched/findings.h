#pragma once

#include <vector>

#include "sched/search.h"
#include "why.pb.h"

// The checks of a search, made one at a time so as to tell which of them fails, and who is in the way.
namespace allot::sched {

// A job that holds or is booked to hold something, or else a reservation.
struct Claimant {
  const Occupant* occupant = nullptr;
  const Reservation* reservation = nullptr;
  Interval time;
  std::int64_t count = 0;  // Of CPUs or licences.
};

// What a node has too little of: cpu, mem or gres/NAME[:TYPE]. It is `node` if the job wants it whole, and
// `socket` if there is enough of everything, but not on the sockets where it must be.
struct Shortfall {
  std::string resource;
  std::uint64_t wanted = 0;
  std::uint64_t available = 0;
};

struct NodeVerdict {
  pb::NodeFinding::Kind kind = pb::NodeFinding::HAS_ROOM;
  Shortfall shortfall;  // If there is not room.
  Load most;            // If there is.
  std::vector<Claimant> claimants;
};

// The nodes that the request itself rules out, by the kind of finding. The first set that has a node counts.
std::vector<std::pair<pb::NodeFinding::Kind, NodeSet>> nodes_ruled_out(const Demand& demand);

// TOO_SMALL or WRONG_LAYOUT, or HAS_ROOM if the node would do when idle.
NodeVerdict judge_size(const Search& search, NodeIndex node);

// For a start now, on a node of the job's partition. DOWN stands for any node that is not usable.
NodeVerdict judge_node(const Search& search, NodeIndex node);

// Whether a node that the job must have has no room for it now.
bool lacks_a_named_node(const Search& search);

struct LicenseVerdict {
  LicenseNeed need;
  std::uint64_t free = 0;  // Now, and not reserved for others.
  std::vector<Claimant> claimants;
};

// The licences that keep the job from starting now: none, or some of each of its choices.
std::vector<LicenseVerdict> judge_licenses(const Search& search);

// The last to leave the nodes and licences of a later start.
std::vector<Claimant> last_to_leave(const Search& search, const Slot& slot);

}  // namespace allot::sched
