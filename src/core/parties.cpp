#include "core/parties.h"

namespace allot::core {

sched::Party party_of(const State& state, const pb::Submission& submission) {
  const pb::JobRequest& request = submission.request();
  const pb::Association* association =
      state.registry.find_association(state.cluster(), request.account(), submission.user());
  const pb::Qos* qos = state.registry.qos().named({request.qos()});
  return {AssociationId{association == nullptr ? 0 : association->id()},
          QosId{qos == nullptr ? 0 : qos->id()}, Uid{submission.uid()}};
}

std::optional<pb::Reason> party_blocker(const State& /*state*/, const Job& /*job*/) { return std::nullopt; }

void review_parties(State& /*state*/, std::span<const model::Revision> /*revisions*/) {}

}  // namespace allot::core
