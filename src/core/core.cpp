#include "core/core.h"

#include <algorithm>

#include "core/alarms.h"
#include "core/charging.h"
#include "core/chronicle.h"
#include "core/fencing.h"
#include "core/layout.h"
#include "core/licenses.h"
#include "core/lifecycle.h"
#include "core/limits.h"
#include "core/nodes.h"
#include "core/parties.h"
#include "core/registry.h"
#include "core/reservations.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "core/waits.h"
#include "core/watch.h"

namespace allot::core {
namespace {

constexpr std::size_t kSliceSteps = 500;
constexpr std::size_t kJobsSavedAtAStop = 20'000;
constexpr int kMostOvertakenReports = 8;

// Purges are gathered into one commit a second.
using PurgeTick = std::chrono::seconds;

Time soonest_of(const auto& alarms) { return alarms.empty() ? kNever : alarms.begin()->first; }

// An ended job stays for MinJobAge, counted afresh after a restart so that those who wait for it find it.
Time next_purge(const State& state) {
  if (state.ended_jobs.empty()) return kNever;
  const model::Settings& settings = state.settings();
  if (state.ended_jobs.size() > settings.max_job_count) return state.now;
  if (settings.min_job_age.count() == 0) return kNever;
  return std::chrono::ceil<PurgeTick>(std::max(state.ended_jobs.begin()->first, state.in_charge_since) +
                                      settings.min_job_age);
}

void carry_out(State& state, sched::Decision decision) {
  if (auto* start = std::get_if<sched::Start>(&decision)) return start_job(state, std::move(*start));
  if (const auto* order = std::get_if<sched::Preempt>(&decision)) return preempt(state, *order);
  set_suspension(state, *state.find_job(std::get<sched::Resume>(decision).job), false);
}

// Does one thing that is due, if any is.
bool step(State& state, bool may_start_jobs) {
  state.tidy();
  if (soonest_of(state.node_alarms) <= state.now) {
    ring_alarm(state, state.nodes.at(state.node_alarms.begin()->second));
  } else if (soonest_of(state.reservation_alarms) <= state.now) {
    ring_alarm(state, state.reservations.at(state.reservation_alarms.begin()->second));
  } else if (soonest_of(state.job_alarms) <= state.now) {
    ring_alarm(state, *state.find_job(state.job_alarms.begin()->second));
  } else if (soonest_of(state.work_alarms) <= state.now) {
    review_work(state, *state.find_job(state.work_alarms.begin()->second));
  } else if (next_limits_review(state) <= state.now) {
    review_limits(state);
  } else if (auto decision = may_start_jobs ? state.scheduler->next_decision() : std::nullopt) {
    carry_out(state, std::move(*decision));
  } else if (state.waits_round.due <= state.now) {
    save_waits(state, kSliceSteps);
  } else if (next_purge(state) <= state.now) {
    purge(state, *state.find_job(state.ended_jobs.begin()->second));
  } else {
    return false;
  }
  follow_up(state);
  return true;
}

// Clients have not been able to come, and hooks died with the last controller.
void resume_work(State& state, Job& job) {
  if (job.request().holder() == pb::JobRequest::CLIENT || job.record().completing())
    work_of(job).release_due = state.now;
  if (job.work) state.follow_ups.works.insert(job.key());
  const pb::JobRecord::Stage stage = job.record().stage();
  if (stage == pb::JobRecord::CONTROLLER_EPILOG ||
      (stage == pb::JobRecord::CONTROLLER_PROLOG && job.is_underway()))
    run_controller_hook(state, job);
}

}  // namespace

Core::Core(Site site) : state_(std::make_unique<State>()) {
  state_->site = std::move(site);
  state_->partitions = state_->site.config.partitions;
}

Core::~Core() = default;

void Core::take_charge(Time now, Epoch least) {
  State& state = *state_;
  state.now = state.in_charge_since = now;
  state.counters.set_epoch(std::max(state.counters.epoch() + 1, raw(least)));
  state.journal.counters = true;
  save_partitions(state);
  seed_registry(state);
  if (const Duration forward = now - from_ms(state.counters.time_ms()); forward < Duration{}) {
    state.ledger.allow_for_clock_change(forward);
    allow_for_clock_change(state, forward);
  }
  resume_fencing(state);
  greet_nodes(state);
  chronicle_everything(state);
  for (const auto& [key, job] : state.jobs) {
    if (job->entries.phase == Phase::ended || (job->entries.phase == Phase::holding && job->is_plain()))
      continue;
    resume_work(state, *job);
    state.tidy();
  }
  follow_up(state);
}

Epoch Core::epoch() const { return Epoch{state_->counters.epoch()}; }

Tally Core::tally() const {
  Tally tally = state_->tally;
  tally.waiting = state_->unfinished_tasks - tally.running;
  const sched::Effort& effort = state_->scheduler->effort();
  tally.walks += effort.walks;
  tally.total_walk_depth += effort.total_depth;
  tally.last_walk_depth = effort.last_depth;
  tally.planned = effort.planned;
  tally.queue_length = state_->scheduler->queue().entries().size();
  return tally;
}

const model::Settings& Core::settings() const { return state_->settings(); }

// An agent whose spool was damaged may count from the start again, and must not be shut out for good.
bool Core::is_overtaken(const pb::NodeReport& report) {
  const auto found = state_->nodes.find(report.name());
  if (found == state_->nodes.end() || found->second.record.boot_id() != report.boot_id()) return false;
  Node& node = found->second;
  return std::pair(report.generation(), report.sequence()) < std::pair(node.generation, node.sequence) &&
         ++node.overtaken_reports <= kMostOvertakenReports;
}

void Core::mark_new_link(const std::string& node) {
  state_->journal.counters = true;  // So that there is a commit, even if nothing changes.
  state_->effects.emplace_back(NewLink{node});
}

void Core::node_registered(const pb::NodeReport& report, Time now) {
  state_->now = now;
  state_->tidy();
  register_node(*state_, report);
  follow_up(*state_);
}

void Core::node_loaded(const std::string& node, const pb::NodeLoad& load) {
  state_->node_named(node).load = load;
}

void Core::node_disconnected(const std::string& node, Time last_heard, Time now) {
  state_->now = now;
  Node& lost = state_->node_named(node);
  lost.is_connected = false;
  lost.silent_since = std::max(last_heard, state_->in_charge_since);
  refresh(*state_, lost);
}

void Core::step_reported(const std::string& node, const pb::StepReport& report, Time now) {
  state_->now = now;
  state_->tidy();
  take_report(*state_, state_->node_named(node), report);
  follow_up(*state_);
}

void Core::faults_changed(const std::string& node, const pb::NodeFaults& faults, Time now) {
  state_->now = now;
  Node& faulty = state_->node_named(node);
  faulty.faults = describe_faults(faults);
  check_hardware(*state_, faulty);
  refresh(*state_, faulty);
  follow_up(*state_);
}

void Core::hook_ended(const HookRef& hook, const Result<>& outcome, Time now) {
  state_->now = now;
  take_hook_result(*state_, hook, outcome);
  follow_up(*state_);
}

void Core::licenses_reported(std::string_view server, const model::LicenseReport& report, Time now) {
  state_->now = now;
  take_license_report(*state_, server, report);
}

void Core::clock_was_set(Duration forward, Time now) {
  State& state = *state_;
  state.now = now;
  state.ledger.allow_for_clock_change(forward);
  allow_for_clock_change(state, forward);
  follow_up(state);
}

const pb::NodeSpec* Core::spec_of(const std::string& node) const {
  const auto found = state_->nodes.find(node);
  return found == state_->nodes.end() ? nullptr : found->second.spec;
}

void Core::prepare_to_stop(Time now) {
  state_->now = now;
  state_->waits_round = {};
  save_waits(*state_, kJobsSavedAtAStop);
  save_license_reports(*state_);
}

void Core::advance(Time now) {
  state_->now = now;
  state_->tidy();
  // Otherwise the next to be cancelled would start in the room that this frees.
  const bool may_start_jobs = !cancel_some();
  if (next_share_update(*state_) <= now) update_shares(*state_);
  if (next_party_review(*state_) <= now) review_party_jobs(*state_);
  state_->scheduler->begin_slice();
  for (std::size_t steps = 0; steps < kSliceSteps && step(*state_, may_start_jobs);) ++steps;
}

Time Core::next_wake() const {
  const State& state = *state_;
  if (!state.long_cancels.empty()) return state.now;
  return std::min({state.scheduler->next_wake(), next_purge(state), state.waits_round.due,
                   soonest_of(state.job_alarms), soonest_of(state.work_alarms), soonest_of(state.node_alarms),
                   soonest_of(state.reservation_alarms), next_limits_review(state), next_party_review(state),
                   next_share_update(state)});
}

bool Core::has_changes() const {
  const Journal& journal = state_->journal;
  return !journal.commit.changes().empty() || !journal.jobs.empty() || !journal.steps.empty() ||
         !journal.arrays.empty() || !journal.nodes.empty() || journal.counters ||
         has_unsaved_usage(*state_) || !state_->receipts.unsealed.more().empty();
}

pb::Commit Core::take_changes() { return take_commit(*state_); }

std::vector<Effect> Core::take_effects() { return std::exchange(state_->effects, {}); }

}  // namespace allot::core
