#pragma once

#include <optional>
#include <unordered_map>

#include "model/accounts/registry.h"
#include "model/config.h"
#include "sched/party.h"
#include "sched/shares/ledger.h"

namespace allot::sched {

// What a job's association and QOS do for its place in the queue.
class PartyPriorities {
 public:
  static constexpr std::uint32_t kTopPreemptRank = 15;

  struct Points {
    double fair_share = 0;
    double association = 0;
    double qos = 0;

    double sum() const { return fair_share + association + qos; }
  };

  // All three must outlive this.
  PartyPriorities(const model::Settings& settings, const model::Registry& registry, const Ledger& ledger);

  bool weighs_shares() const { return policy_.multifactor && policy_.fair_share_weight > 0; }
  bool weighs_parties() const { return weighs_shares() || weighs_registry(); }
  bool reads_registry() const { return weighs_registry() || settings_.preemption.by_qos; }

  Points points(const Party& party) const;

  // Under preempt/qos, the length of the longest chain of QOS below this one, each preempting the next.
  std::uint32_t preempt_rank(QosId qos) const;

  // After a change to the registry, a survey finds the highest priorities and the ranks anew. survey() looks
  // at no more than `most` associations, and returns whether it is done.
  void begin_survey();
  bool survey(std::size_t most);

 private:
  struct Survey {
    model::RecordName next;
    std::uint32_t top = 0;
  };

  bool weighs_registry() const {
    return policy_.multifactor && (policy_.association_weight > 0 || policy_.qos_weight > 0);
  }
  void rank_preemptors();

  const model::Settings& settings_;
  const model::PriorityPolicy& policy_;
  const model::Registry& registry_;
  const Ledger& ledger_;
  std::uint32_t top_association_ = 0;
  std::uint32_t top_qos_ = 0;
  std::unordered_map<QosId, std::uint32_t> preempt_ranks_;
  std::optional<Survey> survey_;
};

}  // namespace allot::sched
