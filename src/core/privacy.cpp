#include "core/privacy.h"

#include <algorithm>

namespace allot::core {

bool may_see(const State& state, const Actor& actor, const Job& job) {
  if (!state.settings().private_data.jobs) return true;
  if (actor.standing != Standing::node) return actor.may(Operation::view_private, ownership_of(actor, job));
  // A node's scripts ask which jobs it runs before they clear up.
  return std::ranges::count(job.record().allocation().shares(), actor.caller.via.name, &pb::NodeShare::node) >
         0;
}

pb::JobRecord shown_record(pb::JobRecord record) {
  record.clear_silent_attempt();
  record.clear_boot_id();
  return record;
}

bool may_see_nodes(const State& state, const Actor& actor, std::string_view only_node) {
  return !state.settings().private_data.nodes || actor.may(Operation::view_private) ||
         (actor.standing == Standing::node && only_node == actor.caller.via.name);
}

bool may_see_partitions(const State& state, const Actor& actor) {
  return !state.settings().private_data.partitions || actor.may(Operation::view_private);
}

bool may_see_all_reservations(const State& state, const Actor& actor) {
  return !state.settings().private_data.reservations || actor.may(Operation::view_private);
}

}  // namespace allot::core
