#include "core/core.h"

#include <algorithm>

#include "core/alarms.h"
#include "core/arrays.h"
#include "core/components.h"
#include "core/create_step.h"
#include "core/dependencies.h"
#include "core/grants.h"
#include "core/layout.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/operations.h"
#include "core/privacy.h"
#include "core/receipts.h"
#include "core/reservations.h"
#include "core/reserved_jobs.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "core/waits.h"
#include "core/watch.h"
#include "model/make_reason.h"
#include "model/selector.h"

namespace allot::core {
namespace {

constexpr std::size_t kSliceSteps = 500;
constexpr std::size_t kJobsSavedAtAStop = 20'000;
constexpr std::size_t kLongestRequestKey = 64;

// Purges are gathered into one commit a second.
using PurgeTick = std::chrono::seconds;

template <typename Key>
Key pop_first(std::set<Key>& keys) {
  return std::move(keys.extract(keys.begin()).value());
}

Time soonest_of(const auto& alarms) { return alarms.empty() ? kNever : alarms.begin()->first; }

void follow_up(State& state) {
  FollowUps& todo = state.follow_ups;
  while (true) {
    if (!todo.progressed.empty()) {
      const Job* job = state.find_job(todo.progressed.front());
      todo.progressed.pop_front();
      if (job != nullptr) inform_dependents(state, *job);
    } else if (!todo.dependents.empty()) {
      if (Job* job = state.find_job(pop_first(todo.dependents))) review_dependencies(state, *job);
    } else if (!todo.doomed.empty()) {
      Job& job = *state.find_job(pop_first(todo.doomed));
      if (job.phase() == Phase::waiting)
        stop_job(state, job, {.reason = model::make_reason(pb::Reason::DEPENDENCY_NEVER_SATISFIED)});
    } else if (!todo.arrays.empty()) {
      if (Array* array = state.find_array(pop_first(todo.arrays))) ease_throttle(state, *array);
    } else if (!todo.shut_out.empty()) {
      if (Job* job = state.find_job(pop_first(todo.shut_out))) drop_lapsed_reservations(state, *job, true);
    } else if (!todo.reservations.empty()) {
      review_reservation(state, pop_first(todo.reservations));
    } else if (!todo.components.empty()) {
      const JobKey changed = todo.components.extract(todo.components.begin()).mapped();
      if (const Job* job = state.find_job(changed)) review_components(state, *job);
    } else if (!todo.freed_by_steps.empty()) {
      if (Job* job = state.find_job(pop_first(todo.freed_by_steps))) start_waiting_steps(state, *job);
    } else if (!todo.works.empty()) {
      if (Job* job = state.find_job(pop_first(todo.works))) review_work(state, *job);
    } else {
      return;
    }
  }
}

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
bool step(State& state) {
  if (soonest_of(state.node_alarms) <= state.now) {
    ring_alarm(state, state.nodes.at(state.node_alarms.begin()->second));
  } else if (soonest_of(state.reservation_alarms) <= state.now) {
    ring_alarm(state, state.reservations.at(state.reservation_alarms.begin()->second));
  } else if (soonest_of(state.job_alarms) <= state.now) {
    ring_alarm(state, *state.find_job(state.job_alarms.begin()->second));
  } else if (soonest_of(state.work_alarms) <= state.now) {
    review_work(state, *state.find_job(state.work_alarms.begin()->second));
  } else if (auto decision = state.scheduler->next_decision()) {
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

template <typename Body>
Result<pb::Reply> reply_with(Result<Body> body, Body* (pb::Reply::*field)()) {
  if (!body) return Failed(std::move(body.error()));
  pb::Reply reply;
  *(reply.*field)() = std::move(*body);
  return reply;
}

Result<pb::Reply> dispatch(State& state, const Actor& actor, const pb::Request& request) {
  using Reply = pb::Reply;
  const auto nothing_to_tell = [] { return Reply{}; };
  ALLOT_TRY(actor.require(Operation::view));
  switch (request.body_case()) {
    case pb::Request::kSubmit:
      return reply_with(submit(state, actor, request.submit()), &Reply::mutable_submitted);
    case pb::Request::kJobAction:
      return reply_with(act_on_jobs(state, actor, request.job_action()), &Reply::mutable_outcomes);
    case pb::Request::kJobUpdate:
      return reply_with(update_jobs(state, actor, request.job_update()), &Reply::mutable_outcomes);
    case pb::Request::kNodeUpdate:
      return update_nodes(state, actor, request.node_update()).map(nothing_to_tell);
    case pb::Request::kPartitionChange:
      return change_partition(state, actor, request.partition_change()).map(nothing_to_tell);
    case pb::Request::kReservationChange:
      return reply_with(change_reservation(state, actor, request.reservation_change()),
                        &Reply::mutable_reservation_name);
    case pb::Request::kCreateStep:
      return reply_with(create_step(state, actor, request.create_step()), &Reply::mutable_step_ticket);
    case pb::Request::kRelease: return release(state, actor, request.release()).map(nothing_to_tell);
    case pb::Request::kGrantQuery:
      return reply_with(query_grant(state, actor, request.grant_query()), &Reply::mutable_step_ticket);
    case pb::Request::kJobQuery:
      return reply_with(query_jobs(state, actor, request.job_query()), &Reply::mutable_job_page);
    case pb::Request::kWhyQuery:
      return reply_with(explain(state, actor, request.why_query()), &Reply::mutable_explanation);
    case pb::Request::kScriptQuery:
      return reply_with(query_script(state, actor, request.script_query()), &Reply::mutable_script);
    case pb::Request::kNodeQuery:
      return reply_with(query_nodes(state, actor, request.node_query()), &Reply::mutable_node_page);
    case pb::Request::kClusterQuery:
      return reply_with(Result<pb::ClusterView>(query_cluster(state, actor, request.cluster_query())),
                        &Reply::mutable_cluster_view);
    default: return fail(Fault::not_supported, "the controller does not know this request");
  }
}

std::optional<pb::Reply> await_job(State& state, const Actor& actor, JobId id, WaiterId waiter) {
  const Array* array = state.find_array(id);
  const Job* job = array != nullptr ? state.find_job(*array->members.begin()) : state.find_job(id);
  if (job == nullptr || !may_see(state, actor, *job))
    return model::failure_reply(fail(Fault::invalid_job_id).value());
  if (const auto status = final_status(state, id)) {
    pb::Reply reply;
    reply.mutable_job_ended()->set_exit_status(*status);
    return reply;
  }
  state.waiters.emplace(id, waiter);
  state.awaited.emplace(waiter, id);
  return std::nullopt;
}

// Clients have not been able to come, and hooks died with the last controller.
void resume_work(State& state, Job& job) {
  if (job.request().holder() == pb::JobRequest::CLIENT || job.record.completing())
    work_of(job).release_due = state.now;
  if (job.work) state.follow_ups.works.insert(job.key());
  const pb::JobRecord::Stage stage = job.record.stage();
  if (stage == pb::JobRecord::CONTROLLER_EPILOG ||
      (stage == pb::JobRecord::CONTROLLER_PROLOG && job.is_underway()))
    run_controller_hook(state, job);
}

void note_actor(State& state, const Caller& caller) {
  pb::Actor& actor = *state.journal.commit.add_actors();
  actor.set_uid(raw(caller.uid));
  actor.set_agent(caller.via.name);
}

}  // namespace

Core::Core(Site site) : state_(std::make_unique<State>()) {
  state_->site = std::move(site);
  state_->partitions = state_->site.config.partitions;
}

Core::~Core() = default;

void Core::take_charge(Time now) {
  State& state = *state_;
  state.now = state.in_charge_since = now;
  state.counters.set_epoch(state.counters.epoch() + 1);
  state.journal.counters = true;
  save_partitions(state);
  greet_nodes(state);
  for (const auto& [key, job] : state.jobs) resume_work(state, *job);
  follow_up(state);
}

Epoch Core::epoch() const { return Epoch{state_->counters.epoch()}; }

const model::Settings& Core::settings() const { return state_->settings(); }

Actor Core::actor_for(const Caller& caller) const {
  const State& state = *state_;
  const auto node = caller.via.role == model::CertificateRole::compute ? state.nodes.find(caller.via.name)
                                                                       : state.nodes.end();
  const bool has_job_there =
      node != state.nodes.end() && std::ranges::any_of(node->second.jobs, [&](JobKey key) {
        return state.find_job(key)->owner() == caller.uid;
      });
  return {caller,
          standing_of(caller, std::ranges::count(state.site.administrators, caller.uid) > 0, has_job_there)};
}

std::optional<pb::Reply> Core::recall(const Caller& caller, const pb::Request& request) const {
  const pb::Receipt* receipt = request.has_key() ? find_receipt(*state_, caller.uid, request.key()) : nullptr;
  pb::Reply reply;
  if (receipt == nullptr || !reply.ParseFromString(receipt->reply())) return std::nullopt;
  return with_grant(*state_, caller, std::move(reply));
}

std::optional<pb::Reply> Core::answer(const Caller& caller, const pb::Request& request, WaiterId waiter,
                                      Time now) {
  State& state = *state_;
  state.now = now;
  if (request.has_job_wait())
    return await_job(state, actor_for(caller), JobId{request.job_wait().job_id()}, waiter);
  if (request.has_watch()) {
    const auto news = watch(state, actor_for(caller), request.watch(), waiter);
    return news ? *news : model::failure_reply(news.error());
  }
  if (auto earlier = recall(caller, request)) return earlier;
  if (request.key().size() > kLongestRequestKey) return model::failure_reply(fail(Fault::too_large).value());
  if (request.has_key() && !make_room_for_receipt(state))
    return model::failure_reply(fail(Fault::busy).value());

  const std::uint64_t edits_before = state.journal.edits;
  auto result = dispatch(state, actor_for(caller), request);
  if (!result && result.error().fault == Fault::nodes_busy && request.create_step().may_wait()) {
    const Result<> kept = await_room_for_step(state, {waiter, caller, request});
    return kept ? std::nullopt : std::optional(model::failure_reply(kept.error()));
  }
  pb::Reply reply = result ? std::move(*result) : model::failure_reply(result.error());
  if (state.journal.edits == edits_before) return reply;
  follow_up(state);
  note_actor(state, caller);
  if (request.has_key()) issue_receipt(state, caller.uid, request.key(), reply);
  expire_receipts(state, kSliceSteps);
  return with_grant(state, caller, std::move(reply));
}

void Core::forget_waiter(WaiterId waiter, bool has_exited, Time now) {
  State& state = *state_;
  if (const auto entry = state.awaited.extract(waiter)) state.waiters.erase({entry.mapped(), waiter});
  const bool is_in_charge = state.in_charge_since != kNever;
  state.now = now;
  forget_client(state, waiter, has_exited && is_in_charge);
  if (is_in_charge) follow_up(state);
}

void Core::reconfigure(const Caller& caller, Site site, Time now) {
  state_->now = now;
  note_actor(*state_, caller);
  core::reconfigure(*state_, std::move(site));
  follow_up(*state_);
}

void Core::node_registered(const pb::NodeReport& report, Time now) {
  state_->now = now;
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

void Core::clock_was_set(Duration forward, Time now) {
  State& state = *state_;
  state.now = now;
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
}

void Core::advance(Time now) {
  state_->now = now;
  state_->scheduler->begin_slice();
  for (std::size_t steps = 0; steps < kSliceSteps && step(*state_);) ++steps;
}

Time Core::next_wake() const {
  const State& state = *state_;
  return std::min({state.scheduler->next_wake(), next_purge(state), state.waits_round.due,
                   soonest_of(state.job_alarms), soonest_of(state.work_alarms), soonest_of(state.node_alarms),
                   soonest_of(state.reservation_alarms)});
}

bool Core::has_changes() const {
  const Journal& journal = state_->journal;
  return !journal.commit.changes().empty() || !journal.jobs.empty() || !journal.steps.empty() ||
         !journal.arrays.empty() || !journal.nodes.empty() || journal.counters;
}

pb::Commit Core::take_changes() { return take_commit(*state_); }

std::vector<Effect> Core::take_effects() { return std::exchange(state_->effects, {}); }

}  // namespace allot::core
