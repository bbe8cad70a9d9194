#include "sched/limits/quotas.h"

#include <algorithm>

#include <fmt/core.h>

#include "model/make_reason.h"
#include "sched/limits/relief.h"

namespace allot::sched {
namespace {

std::string rules_in(pb::Association association) {
  association.clear_shares();
  association.clear_uses_parents_shares();
  association.clear_priority();
  association.clear_is_default();
  association.clear_default_qos();
  association.clear_comment();
  return association.SerializeAsString();
}

// A new user or account, a wckey or a pool changes no answer that has been given.
bool may_change_rules(const model::Revision& revision) {
  const auto& [before, after] = revision;
  if ((before && before->has_qos()) || (after && after->has_qos())) return true;
  return before && before->has_association() &&
         (!after || rules_in(before->association()) != rules_in(after->association()));
}

}  // namespace

pb::BindingLimit shown_with(const Bound& bound, const Level& level) {
  pb::BindingLimit shown = bound.shown;
  if (!concerns_one_job(bound.metric) && bound.metric != Metric::priority) shown.set_used(level.used);
  if (level.set_aside > 0) shown.set_set_aside(level.set_aside);
  if (level.wanted > 0 || level.is_broken) shown.set_wanted(level.wanted);
  return shown;
}

pb::Reason reason_for(pb::BindingLimit limit) {
  pb::Reason reason;
  reason.set_code(limit.has_qos() ? pb::Reason::QOS_LIMIT : pb::Reason::ASSOCIATION_LIMIT);
  *reason.mutable_limit() = std::move(limit);
  return reason;
}

void Quotas::start_over(Capacity capacity) {
  rule_book_.forget();
  rule_book_.set_capacity(std::move(capacity));
  census_.clear();
  gates_ = {};
  awaiting_shares_.clear();
}

void Quotas::take_in(std::span<const model::Revision> revisions) {
  if (std::ranges::none_of(revisions, may_change_rules)) return;
  census_.follow_moves(revisions);
  census_.follow_renames(revisions);
  rule_book_.forget();
  gates_.open_all();
}

void Quotas::release(const Enrolment& enrolment) {
  census_.discount(enrolment);
  if (!enrolment.is_running || !gates_.is_any_closed()) return;
  enrolment.for_each_tally([&](const Tally& tally) { gates_.open_limits_of(tally); });
}

std::optional<Hindrance> Quotas::not_admitted(const Rules& rules, const Ask& ask) {
  if (rules.refusal || (rules.unlisted_qos && !ask.grants.qos)) {
    const Gate gate = gate_of(*rules.own, Impasse::not_admitted);
    gates_.close(gate);
    return Hindrance{rules.refusal ? *rules.refusal : *rules.unlisted_qos, gate};
  }
  if (!rules.least_fair_share || books_.ledger.fair_share(ask.party.association) >= *rules.least_fair_share)
    return std::nullopt;
  const Gate gate = gate_of(*rules.own, Impasse::low_share);
  gates_.close(gate);
  awaiting_shares_.insert(gate);
  const std::string cause =
      fmt::format("its fair share is below the UsageThreshold of its QOS, {:g}", *rules.least_fair_share);
  return Hindrance{model::make_reason(pb::Reason::QOS_USAGE_THRESHOLD, cause), gate};
}

// When time alone may have made room.
Time Quotas::next_relief(const Bound& bound, const Level& level) const {
  constexpr Duration kSoonest = std::chrono::seconds{1};
  if (bound.metric == Metric::budget) {
    const bool decays = books_.ledger.half_life(bound.spender).count() > 0;
    return decays ? books_.now + std::max<Duration>(books_.settings.priority.period, kSoonest) : kNever;
  }
  if (bound.metric != Metric::run_minutes) return kNever;
  return when_down_to(bound.tally->total.use_of(bound.tres).pledge, bound.value() - level.wanted, books_.now);
}

Hindrance Quotas::hindered_by(const Rules& rules, const Bound& bound, const Level& level) {
  // Others may see a job's reason, and PrivateData may keep the use from them.
  pb::BindingLimit shown = bound.shown;
  shown.set_wanted(level.wanted);
  Hindrance hindrance{reason_for(std::move(shown)), gate_of(*bound.tally, bound.kind())};
  hindrance.bound = &bound;
  Time until = kNever;
  if (bound.metric == Metric::running) {
    hindrance.holds_any_job = true;
  } else if (level.is_outright) {
    hindrance.gate = gate_of(*rules.own, Impasse::too_large);
  } else {
    until = next_relief(bound, level);
  }
  gates_.close(hindrance.gate, until);
  return hindrance;
}

std::optional<Hindrance> Quotas::check(const Ask& ask) {
  const Rules& rules = rules_for(ask.party, ask.partition);
  if (auto hindrance = not_admitted(rules, ask)) return hindrance;
  Gauge gauge(books_, rules, ask);
  for (const Bound& bound : rules.bounds) {
    if (bound.metric >= Metric::submitted) break;
    if (bound.metric == Metric::job_minutes && ask.has_default_time && ask.allocation != nullptr) continue;
    if (const Level level = gauge.read(bound); level.is_broken) return hindered_by(rules, bound, level);
  }
  return std::nullopt;
}

void Quotas::suppose_started(const Ask& ask, TrialCount& trial) {
  const Rules& rules = rules_for(ask.party, ask.partition);
  const std::string_view partition_qos[] = {ask.partition.qos()};
  auto enrolment = census_.enrolment_for(ask.party, partition_qos);
  const Time end = ask.minutes == kUnlimited ? kNever : books_.now + std::chrono::minutes{ask.minutes};
  census_.describe(*enrolment, {.tres = Gauge(books_, rules, ask).tres(),
                                .allocation = ask.allocation,
                                .end = end,
                                .usage_factor = rules.usage_factor});
  trial.add(std::move(enrolment));
}

std::optional<Hindrance> Quotas::check_together(std::span<const Ask> asks) {
  TrialCount earlier(census_);
  for (const Ask& ask : asks) {
    auto hindrance = check(ask);
    if (!hindrance) {
      if (books_.settings.accounts.enforce.limits && &ask != &asks.back()) suppose_started(ask, earlier);
      continue;
    }
    if (&ask == asks.data() || hindrance->bound == nullptr) return hindrance;
    // What the earlier components would take is part of what the job wants.
    const Level with_them = books_.level_of(*hindrance->bound);
    earlier.clear();
    const Level without = books_.level_of(*hindrance->bound);
    pb::BindingLimit& limit = *hindrance->reason.mutable_limit();
    limit.set_wanted(limit.wanted() + with_them.used + with_them.set_aside - without.used -
                     without.set_aside);
    hindrance->holds_any_job = false;
    return hindrance;
  }
  return std::nullopt;
}

std::optional<pb::BindingLimit> Quotas::lack_of_room(const Rules& rules, std::uint32_t tasks,
                                                     const Enrolment* present) const {
  for (const Bound& bound : rules.bounds) {
    if (bound.metric != Metric::submitted || (present != nullptr && present->counts_in(*bound.tally)))
      continue;
    Level level = books_.level_of(bound);
    level.wanted = tasks;
    if (level.used + level.wanted > bound.value()) return shown_with(bound, level);
  }
  return std::nullopt;
}

std::optional<pb::BindingLimit> Quotas::refusal_of(const Ask& ask, std::uint32_t tasks,
                                                   const Enrolment* present) {
  const Rules& rules = rules_for(ask.party, ask.partition);
  if (auto limit = lack_of_room(rules, tasks, present)) return limit;
  if (!rules.has(pb::Qos::DENY_ON_LIMIT)) return std::nullopt;
  Gauge gauge(books_, rules, ask);
  for (const Bound& bound : rules.bounds) {
    const Level level = gauge.read(bound);
    if (level.is_outright) {
      pb::BindingLimit shown = bound.shown;
      shown.set_wanted(level.wanted);
      return shown;
    }
    const bool is_spent = level.used + std::max<std::uint64_t>(level.wanted, 1) > bound.value();
    if (bound.metric == Metric::budget && level.is_broken && is_spent)
      return shown_with(bound, {.used = level.used, .wanted = level.wanted});
  }
  return std::nullopt;
}

std::uint32_t Quotas::longest_allowed(const Ask& ask) {
  const Rules& rules = rules_for(ask.party, ask.partition);
  Gauge gauge(books_, rules, ask);
  std::uint32_t longest = ask.minutes;
  for (const Bound& bound : rules.bounds) longest = std::min(longest, gauge.longest(bound));
  return longest;
}

std::uint32_t Quotas::longest_ever_allowed(const Ask& ask) {
  const Rules& rules = rules_for(ask.party, ask.partition);
  Gauge gauge(books_, rules, ask);
  std::uint32_t longest = ask.minutes;
  for (const Bound& bound : rules.bounds) {
    if (bound.metric == Metric::job_minutes) longest = std::min(longest, std::max(gauge.longest(bound), 1U));
  }
  return longest;
}

bool Quotas::may_plan(const Party& party, const pb::Partition& partition, std::uint32_t priority) {
  const Rules& rules = rules_for(party, partition);
  const bool has_threshold = !rules.bounds.empty() && rules.bounds.back().metric == Metric::priority;
  return !rules.has(pb::Qos::NO_RESERVE) &&
         priority >= (has_threshold ? rules.bounds.back().value() : books_.settings.min_priority_to_plan);
}

Time Quotas::next_review() const {
  if (!gates_.is_any_closed()) return kNever;
  const bool has_news = books_.ledger.drops() != drops_seen_ ||
                        (!awaiting_shares_.empty() && books_.ledger.generation() != shares_seen_);
  return has_news ? books_.now : gates_.next_due();
}

void Quotas::review() {
  if (std::exchange(drops_seen_, books_.ledger.drops()) != books_.ledger.drops()) gates_.open_all();
  if (std::exchange(shares_seen_, books_.ledger.generation()) != books_.ledger.generation()) {
    for (const Gate gate : std::exchange(awaiting_shares_, {})) gates_.open(gate);
  }
  gates_.open_due(books_.now);
}

}  // namespace allot::sched
