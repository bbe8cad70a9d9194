#include "core/budgets.h"

#include <algorithm>

#include "core/lifecycle.h"
#include "core/limits.h"
#include "core/parties.h"

namespace allot::core {
namespace {

using Budget = PartyState::Budget;

constexpr std::size_t kJobsEndedAtOnce = 100;

// Jobs that a QOS exempts from a budget spend it too, and an administrator may set its usage.
constexpr std::chrono::seconds kLongestUnwatched{30};
constexpr std::chrono::milliseconds kShortestUnwatched{100};

void look_again(State& state, const Budget& budget, Time when) {
  PartyState& parties = state.parties;
  Time& due = parties.budgets.try_emplace(budget, kNever).first->second;
  if (when >= due) return;
  parties.budget_alarms.erase({due, budget});
  parties.budget_alarms.emplace(due = when, budget);
}

// Those that bind a running job, on resources that it has.
std::vector<const sched::Bound*> budgets_of(State& state, const Job& job) {
  std::vector<const sched::Bound*> found;
  if (job.record().state() != pb::RUNNING) return found;
  const sched::Party party = party_of(state, job.submission->record());
  const sched::Rules& rules = state.quotas.rules_for(party, partition_run_in(state, job));
  if (!rules.has_budgets) return found;
  for (const sched::Bound& bound : rules.bounds) {
    if (bound.metric == sched::Metric::budget && job.stake.enrolment->holds(bound.tres))
      found.push_back(&bound);
  }
  return found;
}

std::optional<std::uint64_t> size_of(const model::Registry& registry, const Budget& budget) {
  const auto find = [&](auto id) -> std::optional<std::uint64_t> {
    const auto* record = registry.find(id);
    if (record == nullptr) return std::nullopt;
    for (const pb::Limit& limit : record->limits()) {
      if (sched::metric_of(limit.kind()) == sched::Metric::budget && limit.tres() == budget.second)
        return limit.value();
    }
    return std::nullopt;
  };
  return std::visit(find, budget.first);
}

// Returns whether there may be more.
bool end_some_spenders(State& state, const Budget& budget) {
  const sched::Tally& tally = tally_of(state, budget.first);
  std::vector<std::pair<Job*, pb::Reason>> doomed;
  for (const auto& [place, enrolment] : state.quotas.census().running()) {
    if (doomed.size() == kJobsEndedAtOnce) break;
    if (!enrolment->counts_in(tally)) continue;
    Job* job = state.find_job(place.second);
    for (const sched::Bound* bound : budgets_of(state, *job)) {
      if (bound->spender == budget.first && bound->tres_name() == budget.second)
        doomed.emplace_back(job, sched::reason_for(bound->shown));
    }
  }
  for (const auto& [job, reason] : doomed) {
    if (!job->is_underway()) continue;  // It went with another component.
    state.notice(log::Level::info, "job {} is ended, for a budget is spent: {}",
                 model::job_label(job->record()), model::reason_detail(reason));
    stop_job(state, *job, {.state = pb::TIMEOUT, .reason = reason});
  }
  return doomed.size() == kJobsEndedAtOnce;
}

}  // namespace

void watch_budgets(State& state, const Job& job) {
  if (!job.stake.enrolment || state.settings().accounts.enforce.safe) return;
  for (const sched::Bound* bound : budgets_of(state, job))
    look_again(state, {bound->spender, bound->tres_name()}, state.now);
}

Time next_budget_review(const State& state) {
  return state.parties.budget_alarms.empty() ? kNever : state.parties.budget_alarms.begin()->first;
}

void review_budget(State& state) {
  PartyState& parties = state.parties;
  const Budget budget = parties.budget_alarms.extract(parties.budget_alarms.begin()).value().second;
  parties.budgets.erase(budget);
  const auto size = size_of(state.registry, budget);
  if (!size) return;
  const sched::Ledger::Spending spending =
      state.ledger.spending(budget.first, budget.second.empty() ? sched::Ledger::kWall : budget.second);
  const std::uint64_t spent = sched::whole_minutes(spending.minutes);
  if (spent >= *size) {
    if (end_some_spenders(state, budget)) look_again(state, budget, state.now + Duration{1});
    return;
  }
  if (spending.per_minute <= 0) return;
  const std::chrono::duration<double, std::ratio<60>> left{
      std::min((static_cast<double>(*size) - spending.minutes) / spending.per_minute, 1.0)};
  look_again(state, budget,
             state.now + std::clamp<Duration>(std::chrono::ceil<Duration>(left), kShortestUnwatched,
                                              kLongestUnwatched));
}

}  // namespace allot::core
