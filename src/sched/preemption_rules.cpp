#include "sched/preemption_rules.h"

#include <algorithm>

namespace allot::sched {
namespace {

template <typename Item>
void sort_without_repeats(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

// Of two QOS with equal priorities, the one that may preempt more stands higher.
std::int64_t level_of(const pb::Qos& qos) {
  constexpr int kMostCounted = (1 << 16) - 1;
  return std::int64_t{qos.priority()} * (kMostCounted + 1) + std::min(qos.preempts_size(), kMostCounted);
}

std::int64_t tier_of(const Partition* partition) {
  return partition == nullptr ? 0 : partition->spec.priority_tier();
}

}  // namespace

PreemptionRules::PreemptionRules(const model::PreemptPolicy& policy, const Timeline& timeline,
                                 const model::Registry& registry)
    : policy_(policy), timeline_(timeline) {
  for (const Partition& partition : timeline.partitions()) {
    if (mode_of(partition) != pb::PREEMPT_OFF) yielding_tiers_.push_back(tier_of(&partition));
  }
  sort_without_repeats(yielding_tiers_);
  reread(registry);
}

bool PreemptionRules::reread(const model::Registry& registry) {
  if (!policy_.by_qos && !policy_.by_partition) return false;
  std::map<QosId, QosRule> by_qos;
  for (const auto& [name, qos] : registry.qos().by_name())
    by_qos[QosId{qos->id()}] = rule_for(*qos, registry);
  for (auto& [id, rule] : by_qos) {
    for (const QosId victim : rule.victims) {
      if (const QosRule& theirs = by_qos.at(victim); theirs.mode != pb::PREEMPT_OFF)
        rule.victims_levels.push_back(theirs.level);
    }
    sort_without_repeats(rule.victims_levels);
  }

  std::map<const Partition*, std::chrono::seconds> exemptions;
  for (const Partition& partition : timeline_.partitions()) {
    const pb::Qos* qos = registry.qos().named({partition.spec.qos()});
    if (qos != nullptr && qos->has_preempt_exempt_seconds())
      exemptions[&partition] = std::chrono::seconds{qos->preempt_exempt_seconds()};
  }
  if (by_qos == by_qos_ && exemptions == partition_exemptions_) return false;
  by_qos_ = std::move(by_qos);
  partition_exemptions_ = std::move(exemptions);
  return true;
}

PreemptionRules::QosRule PreemptionRules::rule_for(const pb::Qos& qos,
                                                   const model::Registry& registry) const {
  QosRule rule{.mode = qos.preempt_mode() == pb::PREEMPT_OFF ? policy_.mode : qos.preempt_mode(),
               .by_priority = policy_.by_priority || qos.preempts_by_priority(),
               .overrides_partition = (qos.flags() & pb::Qos::OVER_PARTITION_QOS) != 0,
               .level = level_of(qos),
               .grace = std::chrono::seconds{qos.grace_seconds()}};
  if (qos.has_preempt_exempt_seconds()) rule.exemption = std::chrono::seconds{qos.preempt_exempt_seconds()};
  for (const std::string& name : qos.preempts()) {
    if (const pb::Qos* victim = registry.qos().named({name})) rule.victims.push_back(QosId{victim->id()});
  }
  if (policy_.within || qos.preempts_within()) rule.victims.push_back(QosId{qos.id()});
  sort_without_repeats(rule.victims);
  return rule;
}

// A job without a QOS neither preempts by it nor is preempted.
const PreemptionRules::QosRule& PreemptionRules::rule_of(QosId qos) const {
  static const QosRule none;
  const auto found = by_qos_.find(qos);
  return found == by_qos_.end() ? none : found->second;
}

pb::PreemptMode PreemptionRules::mode_of(const Partition& partition) const {
  if (!policy_.by_partition) return pb::PREEMPT_OFF;
  return partition.spec.has_preempt_mode() ? partition.spec.preempt_mode() : policy_.mode;
}

std::chrono::seconds PreemptionRules::exemption_of(const QosRule& rule, const Partition* partition) const {
  const auto partitions = partition_exemptions_.find(partition);
  if (partitions == partition_exemptions_.end() || (rule.overrides_partition && rule.exemption))
    return rule.exemption.value_or(policy_.exempt_time);
  return partitions->second;
}

Terms PreemptionRules::terms_for(const Holding& holding) const {
  if (!policy_.by_qos && !policy_.by_partition && !holding.is_paused) return {};
  const Partition* partition = timeline_.find_partition(holding.partition);
  const QosRule& rule = rule_of(holding.qos);
  Terms terms{.level = tier_of(partition), .exemption = exemption_of(rule, partition)};
  if (policy_.by_qos) {
    terms.mode = rule.mode;
    terms.level = rule.level;
    terms.grace = rule.grace;
    terms.by_priority = rule.by_priority;
  } else if (partition != nullptr) {
    terms.mode = mode_of(*partition);
    terms.grace = std::chrono::seconds{partition->spec.grace_seconds()};
    terms.by_priority = policy_.by_priority || partition->spec.preempts_by_priority();
  }
  return terms;
}

std::span<const std::int64_t> PreemptionRules::levels_below(const Contender& job) const {
  if (policy_.by_qos) return rule_of(job.qos).victims_levels;
  return {yielding_tiers_.begin(), std::ranges::lower_bound(yielding_tiers_, tier_of(job.partition))};
}

// Within one QOS priority always decides, or two jobs would preempt each other for ever.
bool PreemptionRules::outranks(const Contender& job, const Occupant& occupant) const {
  const Holding& holding = *occupant.holding;
  const bool has_higher_priority = job.priority > holding.priority;
  if (occupant.terms.by_priority && !has_higher_priority) return false;
  if (!policy_.by_qos) return tier_of(job.partition) > tier_of(occupant.partition);
  return std::ranges::binary_search(rule_of(job.qos).victims, holding.qos) &&
         (job.qos != holding.qos || has_higher_priority);
}

bool PreemptionRules::is_liable(const Contender& job, const Occupant& occupant, Time now) const {
  const Holding& holding = *occupant.holding;
  if (occupant.terms.mode == pb::PREEMPT_OFF || !outranks(job, occupant)) return false;
  if (policy_.min_exempt_priority > 0 && holding.priority >= policy_.min_exempt_priority) return false;
  if (occupant.terms.mode != pb::PREEMPT_SUSPEND) return holding.since + occupant.terms.exemption <= now;
  return job.partition == occupant.partition || tier_of(job.partition) > tier_of(occupant.partition);
}

bool PreemptionRules::may_preempt(const Contender& job, const Occupant& occupant, Time now) const {
  if (occupant.holding->is_leaving || !is_liable(job, occupant, now)) return false;
  return std::ranges::all_of(occupant.holding->companions, [&](JobKey key) {
    const Occupant* companion = timeline_.find(key);
    return companion == nullptr || companion->holding->is_leaving || is_liable(job, *companion, now);
  });
}

}  // namespace allot::sched
