#include "sched/limits/rules.h"

#include "base/text.h"
#include "model/make_reason.h"
#include "sched/limits/access.h"

namespace allot::sched {
namespace {

std::optional<double> threshold_of(const Authorities& authorities) {
  const bool is_over = has_flag(authorities.qos, pb::Qos::OVER_PARTITION_QOS);
  for (const pb::Qos* qos :
       {is_over ? authorities.qos : nullptr, authorities.partition_qos, authorities.qos}) {
    if (has_flag(qos, pb::Qos::ENFORCE_USAGE_THRESHOLD) && qos->has_usage_threshold())
      return qos->usage_threshold();
  }
  return std::nullopt;
}

}  // namespace

// An account or a QOS that the registry does not know was checked against the partition when it was named.
std::optional<pb::Reason> RuleBook::refusal_by(const Authorities& authorities, const Party& party) const {
  using model::make_reason;
  const auto& [association, qos, partition, partition_qos] = authorities;
  if (settings_.accounts.enforce.associations) {
    if (association == nullptr)
      return make_reason(pb::Reason::INVALID_ACCOUNT, "its user has no association with its account");
    if (qos == nullptr) return make_reason(pb::Reason::INVALID_QOS, "its QOS does not exist");
  }
  if (association != nullptr) {
    if (auto cause = account_objection(registry_, settings_.cluster_name, *partition, association->account()))
      return make_reason(pb::Reason::ACCOUNT_NOT_ALLOWED, *cause);
  }
  if (auto cause = qos == nullptr ? std::nullopt : qos_objection(*partition, qos->name(), party.user))
    return make_reason(pb::Reason::QOS_NOT_ALLOWED, *cause);
  return std::nullopt;
}

const Rules& RuleBook::rules_for(const Party& party, const pb::Partition& partition) {
  const auto [entry, is_new] = known_.try_emplace({party.association, party.qos, party.user, &partition});
  Rules& rules = entry->second;
  if (!is_new) return rules;

  const Authorities authorities{registry_.find(party.association), registry_.find(party.qos), &partition,
                                registry_.qos().named({to_lower(partition.qos())})};
  const model::Enforcement& enforce = settings_.accounts.enforce;
  rules.own = &census_.of_association(party.association);
  rules.refusal = refusal_by(authorities, party);
  if (enforce.qos && authorities.association != nullptr && authorities.qos != nullptr) {
    if (auto cause = unlisted_qos(registry_, *authorities.association, authorities.qos->name()))
      rules.unlisted_qos = model::make_reason(pb::Reason::INVALID_QOS, *cause);
  }
  if (enforce.limits) rules.bounds = bounds_set_by(authorities);
  rules.limits_accrual = std::ranges::count(rules.bounds, Metric::accruing, &Bound::metric) > 0;
  rules.has_budgets = std::ranges::count(rules.bounds, Metric::budget, &Bound::metric) > 0;
  if (authorities.qos != nullptr) {
    rules.flags = authorities.qos->flags();
    rules.usage_factor = authorities.qos->usage_factor();
  }
  if (authorities.partition_qos != nullptr) {
    constexpr std::uint32_t kShared = pb::Qos::DENY_ON_LIMIT | pb::Qos::NO_RESERVE;
    rules.flags |= authorities.partition_qos->flags() & kShared;
  }
  if (authorities.association != nullptr) rules.least_fair_share = threshold_of(authorities);
  return rules;
}

}  // namespace allot::sched
