#include "core/watch.h"

#include <algorithm>

#include "core/components.h"
#include "core/create_step.h"
#include "core/job_variables.h"
#include "core/privacy.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "model/make_reason.h"
#include "model/step.h"

namespace allot::core {
namespace {

bool is_over(const Job& job) { return job.phase() == Phase::ended || job.record().completing(); }

bool lasts_with_client(const Job& job) {
  return job.request().holder() == pb::JobRequest::CLIENT && !is_over(job);
}

// The first part of a step keeps the attendance for all.
Attendance* attendance_at_step(const State& state, const Job& job, std::uint32_t number) {
  const std::vector<StepPart> parts = parts_of_step(state, job, number);
  return parts.empty() || number == model::kExternStep ? nullptr : &parts.front().step->attendance;
}

void count_watcher(State& state, Job& leader, const pb::Watch& watch, int change) {
  for (Attendance* attendance :
       {watch.holds_job() ? &leader.work->attendance : nullptr,
        watch.has_held_step() ? attendance_at_step(state, leader, watch.held_step()) : nullptr}) {
    if (attendance != nullptr) *attendance = {attendance->watchers + change, state.now};
  }
  if (change > 0) return;
  for (Job* component : components_of(state, leader))
    review_steps_by(state, *component, state.now + state.settings().steps.client_grace);
}

void describe_step(const State& state, const Job& leader, std::uint32_t number, pb::Watched& watched) {
  const std::vector<StepPart> parts = parts_of_step(state, leader, number);
  watched.set_step_state(!parts.empty() ? pb::RUNNING : is_over(leader) ? pb::CANCELLED : pb::COMPLETED);
  for (const auto& [job, step] : parts) {
    if (step->is_ending()) watched.set_step_state(step->record.ending());
    if (step->record.ended_shares().empty()) continue;
    const auto& held = job->record().allocation().shares();
    for (const std::uint32_t share : step->record.ended_shares()) {
      const std::string& node = step->record.shares(static_cast<int>(share)).node();
      const bool has_left = job->request().survive_node_failure() &&
                            std::ranges::find(held, node, &pb::NodeShare::node) == held.end();
      if (has_left || node == job->record().failed_node()) watched.add_lost_nodes(node);
    }
  }
}

bool has_news(const State& state, const Job& leader, const pb::Watch& watch) {
  if (watch.until() == pb::Watch::NOW || is_over(leader)) return true;
  if (watch.until() == pb::Watch::READY) return leader.is_at_work();
  if (!watch.has_held_step()) return false;
  pb::Watched watched;
  describe_step(state, leader, watch.held_step(), watched);
  return watched.step_state() != pb::RUNNING ||
         std::cmp_greater(watched.lost_nodes_size(), watch.known_losses());
}

pb::Reply news_for(State& state, const Job& leader, const pb::Watch& watch) {
  pb::Reply reply;
  pb::Watched& watched = *reply.mutable_watched();
  for (const Job* component : components_of(state, leader)) {
    pb::JobRecord& view = *watched.add_components() = shown_record(component->record());
    view.clear_preemption();
    if (!is_over(*component)) *view.mutable_reason() = current_reason(state, *component);
  }
  watched.set_is_ready(leader.is_at_work());
  if (watched.is_ready() && watch.until() != pb::Watch::ENDING) {
    for (std::string& variable : allocation_variables(state, leader))
      watched.add_variables(std::move(variable));
  }
  if (watch.has_held_step()) describe_step(state, leader, watch.held_step(), watched);
  *watched.mutable_policy() = client_policy(state.settings());
  return reply;
}

// Goes through the watchers that hold this step, or none. `answer_for` gives each one's reply, if it has any.
void answer_watchers(State& state, Job& leader, std::optional<std::uint32_t> step, const auto& answer_for) {
  if (!leader.work) return;
  auto& watchers = leader.work->watchers;
  for (auto next = watchers.lower_bound({step, WaiterId{}});
       next != watchers.end() && next->first.first == step;) {
    const auto watcher = next++;
    std::optional<pb::Reply> reply = answer_for(watcher->second);
    if (!reply) continue;
    const WaiterId waiter = watcher->first.second;
    state.effects.emplace_back(Answer{waiter, std::move(*reply)});
    state.clients.erase(waiter);
    count_watcher(state, leader, watcher->second, -1);
    watchers.erase(watcher);
  }
}

void give_news(State& state, Job& leader) {
  if (!leader.work) return;
  const auto news = [&](const pb::Watch& watch) {
    return has_news(state, leader, watch) ? std::optional(news_for(state, leader, watch)) : std::nullopt;
  };
  answer_watchers(state, leader, std::nullopt, news);
  for (const std::uint32_t step : std::exchange(leader.work->steps_with_news, {}))
    answer_watchers(state, leader, step, news);
  while (is_over(leader) && !leader.work->watchers.empty())
    answer_watchers(state, leader, leader.work->watchers.begin()->first.first, news);
}

Time end_of_patience(const State& state, const Attendance& attendance) {
  if (attendance.watchers > 0) return kNever;
  return std::max(attendance.absent_since, state.in_charge_since) + state.settings().steps.client_grace;
}

pb::Reason client_absent(const State& state) {
  return model::make_reason(
      pb::Reason::CLIENT_GONE,
      fmt::format("its client has been away for {} s", state.settings().steps.client_grace.count()));
}

// Stops the steps whose time is up or whose client is away, and returns when the next might be.
Time review_steps(State& state, Job& job) {
  Time next = kNever;
  for (auto& [number, step] : job.work->steps) {
    if (step.is_ending()) continue;
    const bool is_attended = attendance_at_step(state, job, number) == &step.attendance;
    const Time limit = step_deadline(state, job, step);
    const Time patience = is_attended ? end_of_patience(state, step.attendance) : kNever;
    if (limit <= state.now) {
      stop_step(state, job, number, {pb::TIMEOUT, model::make_reason(pb::Reason::TIME_LIMIT)});
    } else if (patience <= state.now) {
      stop_step(state, job, number, {.reason = client_absent(state)});
    } else {
      next = std::min({next, limit, patience});
    }
  }
  return next;
}

}  // namespace

Result<std::optional<pb::Reply>> watch(State& state, const Actor& actor, const pb::Watch& watch,
                                       WaiterId waiter) {
  const Job* job = state.find_job(JobId{watch.job_id()});
  if (job == nullptr || !may_see(state, actor, *job)) return fail(Fault::invalid_job_id);
  Job& leader = leader_of(state, *job);
  // A node's agent no longer speaks for a user whose job has ended there, and the client must still hear of
  // that.
  const bool is_owner = actor.caller.uid == leader.owner();
  if (!is_owner || !is_over(leader))
    ALLOT_TRY(watch.holds_job() || watch.has_held_step() || is_owner ? require_to_run_steps(actor, *job)
                                                                     : actor.require(Operation::follow_step));
  if (has_news(state, leader, watch)) return news_for(state, leader, watch);
  if (watch.has_held_step() && watch.until() != pb::Watch::ENDING)
    return fail("A step is held until its end");
  const auto step = watch.has_held_step() ? std::optional(watch.held_step()) : std::nullopt;
  work_of(leader).watchers.emplace(WatcherId{step, waiter}, watch);
  state.clients.emplace(waiter, ClientPlace{leader.key(), step});
  count_watcher(state, leader, watch, 1);
  return std::nullopt;
}

Result<> release(State& state, const Actor& actor, const pb::Release& release) {
  const Job* job = state.find_job(JobId{release.job_id()});
  if (job == nullptr) return fail(Fault::invalid_job_id);
  Job& leader = leader_of(state, *job);
  ALLOT_TRY(actor.require(Operation::control_job, ownership_of(actor, leader)));
  if (leader.request().holder() == pb::JobRequest::SCRIPT) return fail(Fault::disabled, "it is a batch job");
  pb::StepResult result;
  result.set_exit_code(release.exit_code());
  result.set_signal(release.signal());
  if (leader.is_at_work()) {
    end_work(state, leader, result);
  } else if (!is_over(leader)) {
    stop_job(state, leader, {.by = actor.caller.uid});
  }
  return {};
}

void forget_client(State& state, WaiterId waiter, bool has_exited) {
  const auto entry = state.clients.extract(waiter);
  Job* found = entry ? state.find_job(entry.mapped().job) : nullptr;
  if (found == nullptr || !found->work) return;
  Job& leader = *found;
  const auto watcher = leader.work->watchers.extract({entry.mapped().held_step, waiter});
  if (!watcher) {
    std::erase_if(leader.work->waiting_steps, [&](const WaitingStep& step) { return step.waiter == waiter; });
    return;
  }
  const pb::Watch& left = watcher.mapped();
  count_watcher(state, leader, left, -1);
  if (!has_exited) return;
  const pb::Reason reason = model::make_reason(pb::Reason::CLIENT_GONE, "its client has exited");
  const Attendance* step =
      left.has_held_step() ? attendance_at_step(state, leader, left.held_step()) : nullptr;
  if (step != nullptr && step->watchers == 0) stop_step(state, leader, left.held_step(), {.reason = reason});
  if (left.holds_job() && lasts_with_client(leader) && leader.work->attendance.watchers == 0)
    stop_job(state, leader, {.reason = reason});
}

void note_step_news(State& state, const Job& job, std::uint32_t number) {
  Job& leader = leader_of(state, job);
  if (!leader.work) return;
  leader.work->steps_with_news.insert(number);
  state.follow_ups.works.insert(leader.key());
}

void review_steps_by(State& state, const Job& job, Time time) {
  if (!job.work) return;
  job.work->steps_due = std::min(job.work->steps_due, time);
  state.follow_ups.works.insert(job.key());
}

void announce_step_end(State& state, const Job& job, std::uint32_t number, pb::JobState how) {
  Job& leader = leader_of(state, job);
  answer_watchers(state, leader, number, [&](const pb::Watch& watch) -> std::optional<pb::Reply> {
    pb::Reply reply = news_for(state, leader, watch);
    reply.mutable_watched()->set_step_state(how);
    return reply;
  });
  state.follow_ups.works.insert(leader.key());
}

void review_work(State& state, Job& job) {
  if (!job.work) return;
  Job& leader = leader_of(state, job);
  give_news(state, leader);
  if (!job.is_underway()) start_waiting_steps(state, leader);  // Which refuses them.
  const Time patience = lasts_with_client(job) ? end_of_patience(state, job.work->attendance) : kNever;
  if (patience <= state.now) return stop_job(state, job, {.reason = client_absent(state)});
  if (job.record().completing()) continue_winding_down(state, job);

  Work& work = *job.work;
  state.work_alarms.erase({work.alarm, job.key()});
  if (work.steps.empty()) work.steps_due = kNever;
  if (work.steps_due <= state.now) work.steps_due = review_steps(state, job);
  const bool is_releasing =
      job.record().completing() && job.record().stage() != pb::JobRecord::CONTROLLER_EPILOG;
  if (!is_releasing) work.release_due = kNever;
  work.alarm = std::min({patience, work.steps_due, work.release_due, wind_down_deadline(state, job)});
  if (work.alarm != kNever) {
    state.work_alarms.emplace(work.alarm, job.key());
  } else if (job.phase() != Phase::holding && work.watchers.empty() && work.waiting_steps.empty()) {
    job.work.reset();
  }
}

pb::ClientPolicy client_policy(const model::Settings& settings) {
  const model::StepPolicy& steps = settings.steps;
  pb::ClientPolicy policy;
  policy.set_mpi_default(steps.mpi_default);
  policy.set_srun_prolog(steps.srun_prolog);
  policy.set_srun_epilog(steps.srun_epilog);
  policy.set_kill_on_bad_exit(steps.kill_on_bad_exit);
  policy.set_wait_seconds(steps.wait_seconds);
  policy.mutable_unpropagated_limits()->Add(settings.unpropagated_limits.begin(),
                                            settings.unpropagated_limits.end());
  policy.set_append_output(settings.job_file_append);
  policy.set_use_interactive_step(steps.use_interactive_step);
  policy.set_interactive_step_options(steps.interactive_step_options);
  policy.set_bcast_destination(steps.bcast_destination);
  return policy;
}

}  // namespace allot::core
