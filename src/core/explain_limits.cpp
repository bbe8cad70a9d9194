// Finds the limits that hold a job back, who uses each, and when it has room.

#include <algorithm>

#include "core/explain.h"
#include "core/privacy.h"
#include "sched/limits/relief.h"

namespace allot::core {
namespace {

constexpr int kMostLimitsExplained = 8;

pb::LimitFinding finding_of(const Inquiry& inquiry, const sched::Bound& bound, const sched::Level& level) {
  State& state = inquiry.state;
  pb::LimitFinding finding;
  *finding.mutable_limit() = sched::shown_with(bound, level);
  if (level.is_outright) {
    finding.set_is_outright(true);
    return finding;
  }
  const sched::Relief relief = sched::find_relief(state.quotas.books(), bound, level, kMostMentioned);
  finding.mutable_claimants()->set_count(relief.users);
  for (const JobKey job : relief.first_users)
    *finding.mutable_claimants()->add_first() = inquiry.mention(*state.find_job(job));
  if (relief.when != kNever) finding.set_frees_ms(to_ms(relief.when));
  if (bound.metric != sched::Metric::budget) return finding;
  finding.set_decays(state.ledger.half_life(bound.spender).count() > 0);
  if (const Time reset = state.ledger.next_reset(bound.spender); reset != kNever) {
    finding.set_is_reset(true);
    finding.set_frees_ms(to_ms(reset));
  }
  return finding;
}

bool is_same_limit(const pb::BindingLimit& one, const pb::BindingLimit& other) {
  return one.limit().kind() == other.limit().kind() && one.limit().tres() == other.limit().tres() &&
         one.qos() == other.qos() && one.account() == other.account() && one.user() == other.user();
}

}  // namespace

void explain_limits(const Inquiry& inquiry, const Job& job, const sched::Ask& ask,
                    const pb::BindingLimit& named, pb::Prospect& prospect) {
  sched::Quotas& quotas = inquiry.state.quotas;
  const sched::Rules& rules = quotas.rules_for(ask.party, ask.partition);
  sched::Gauge gauge(quotas.books(), rules, ask);
  const bool may_see_spending = !inquiry.state.settings().private_data.usage ||
                                inquiry.actor.may(Operation::view_private, ownership_of(inquiry.actor, job));
  for (const sched::Bound& bound : rules.bounds) {
    sched::Level level = gauge.read(bound);
    // Its nodes or its companions may break a limit that the request does not, or by more.
    if (is_same_limit(bound.shown, named) && (!level.is_broken || named.wanted() > level.wanted)) {
      level.wanted = named.wanted();
      level.is_broken = true;
      level.is_outright = sched::concerns_one_job(bound.metric) || level.wanted > bound.value();
    }
    if (!level.is_broken || prospect.limits_size() == kMostLimitsExplained) continue;
    pb::LimitFinding& finding = *prospect.add_limits() = finding_of(inquiry, bound, level);
    if (bound.metric == sched::Metric::budget && !may_see_spending) {
      finding.mutable_limit()->clear_used();
      finding.mutable_limit()->clear_set_aside();
    }
  }
  // It is that of another component.
  if (prospect.limits().empty()) *prospect.add_limits()->mutable_limit() = named;
}

std::optional<Time> end_of_limits(const pb::Explanation& explanation) {
  Time soonest = kNever;
  for (const pb::Prospect& prospect : explanation.prospects()) {
    Time last = prospect.limits().empty() ? kNever : Time{};
    for (const pb::LimitFinding& limit : prospect.limits())
      last = std::max(last, limit.has_frees_ms() && !limit.is_reset() ? from_ms(limit.frees_ms()) : kNever);
    soonest = std::min(soonest, last);
  }
  return soonest == kNever ? std::nullopt : std::optional(soonest);
}

}  // namespace allot::core
