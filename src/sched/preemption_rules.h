#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "model/accounts/registry.h"
#include "sched/timeline.h"

namespace allot::sched {

// Which running jobs give way to which waiting ones, by partition or by QOS.
class PreemptionRules {
 public:
  // The timeline must outlive this.
  PreemptionRules(const model::PreemptPolicy& policy, const Timeline& timeline,
                  const model::Registry& registry);

  const model::PreemptPolicy& policy() const { return policy_; }

  // Returns whether anything that bears on preemption has changed. If so, all Terms are out of date.
  bool reread(const model::Registry& registry);

  Terms terms_for(const Holding& holding) const;

  // The levels of the jobs that this one might preempt, lowest first.
  std::span<const std::int64_t> levels_below(const Contender& job) const;

  // Whether the job stands above a holding, whatever that one's terms.
  bool outranks(const Contender& job, const Occupant& occupant) const;

  // Whether the job may preempt the holding now. All components of a heterogeneous one must be liable.
  bool may_preempt(const Contender& job, const Occupant& occupant, Time now) const;

 private:
  using Exemption = std::optional<std::chrono::seconds>;

  struct QosRule {
    pb::PreemptMode mode = pb::PREEMPT_OFF;
    bool by_priority = false;
    bool overrides_partition = false;
    std::int64_t level = 0;
    std::chrono::seconds grace{};
    Exemption exemption;
    std::vector<QosId> victims;  // Sorted. It is among them itself under WITHIN.
    std::vector<std::int64_t> victims_levels;

    bool operator==(const QosRule&) const = default;
  };

  QosRule rule_for(const pb::Qos& qos, const model::Registry& registry) const;
  const QosRule& rule_of(QosId qos) const;
  pb::PreemptMode mode_of(const Partition& partition) const;
  std::chrono::seconds exemption_of(const QosRule& rule, const Partition* partition) const;
  bool is_liable(const Contender& job, const Occupant& occupant, Time now) const;

  model::PreemptPolicy policy_;
  const Timeline& timeline_;
  std::vector<std::int64_t> yielding_tiers_;
  std::map<QosId, QosRule> by_qos_;
  std::map<const Partition*, std::chrono::seconds> partition_exemptions_;  // Those that their QOS set.
};

}  // namespace allot::sched
