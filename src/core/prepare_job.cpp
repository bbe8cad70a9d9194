// From a job's start until its work may begin: the controller's prologs, and then the nodes'.

#include "core/components.h"
#include "core/job_variables.h"
#include "core/nodes.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "core/watch.h"
#include "model/make_reason.h"
#include "model/step.h"

namespace allot::core {
namespace {

// So that a job whose prolog always fails, and which the site does not hold, does not spin.
constexpr std::chrono::seconds kPauseAfterFailedProlog{10};

void set_stage(State& state, Job& job, pb::JobRecord::Stage stage) {
  job.mutable_record().set_stage(stage);
  state.save(job);
}

bool is_prepared(const Job* job) {
  if (!job->is_underway()) return true;
  const Step* keeper = find_step(*job, model::kExternStep);
  return job->record().stage() == pb::JobRecord::NODE_PROLOG &&
         (keeper == nullptr || keeper->record.unready_shares().empty());
}

void prepare_nodes(State& state, Job& job) {
  set_stage(state, job, pb::JobRecord::NODE_PROLOG);
  if (!needs_extern_step(state.settings()) || state.site.is_simulated) return;
  pb::StepRecord record;
  record.set_step(model::kExternStep);
  record.mutable_request()->set_name("extern");
  record.set_is_hidden(!state.settings().node_policy.adopts_logins());
  for (const pb::NodeShare& share : job.record().allocation().shares()) {
    record.add_unready_shares(static_cast<std::uint32_t>(record.shares_size()));
    (*record.add_shares() = share).set_tasks(1);
  }
  start_step(state, job, std::move(record));
  send_extern_launches(state, job);
}

}  // namespace

bool needs_extern_step(const model::Settings& settings) {
  const pb::NodePolicy& policy = settings.node_policy;
  return !policy.hooks().prologs().empty() || !policy.hooks().epilogs().empty() || policy.adopts_logins() ||
         !policy.private_folders().empty();
}

void prepare_job(State& state, Job& job) {
  if (state.settings().controller_hooks.prologs.empty() || state.site.is_simulated)
    return prepare_nodes(state, job);
  set_stage(state, job, pb::JobRecord::CONTROLLER_PROLOG);
  run_controller_hook(state, job);
}

void begin_work_if_prepared(State& state, const Job& job) {
  const std::vector<Job*> components = components_of(state, job);
  if (!std::ranges::all_of(components, is_prepared)) return;
  for (Job* component : components) {
    if (!component->is_underway()) continue;
    component->mutable_record().clear_stage();
    state.save(*component);
    if (component->work) state.follow_ups.freed_by_steps.insert(component->key());
    if (!component->has_open_script()) continue;
    send_launch(state, *component);
    if (component->record().state() == pb::SUSPENDED)
      send_control(state, component->batch_node(), batch_step_of(*component), pb::Control::SUSPEND);
  }
}

void run_controller_hook(State& state, const Job& job) {
  const bool is_prolog = job.record().stage() == pb::JobRecord::CONTROLLER_PROLOG;
  const model::ControllerHooks& hooks = state.settings().controller_hooks;
  const pb::HookPolicy& policy = state.settings().node_policy.hooks();
  RunHook run{{job.key(), job.record().attempt(), job.record().stage()},
              is_prolog ? hooks.prologs : hooks.epilogs,
              hook_variables(state, job)};
  run.variables.push_back(fmt::format("SLURM_SCRIPT_CONTEXT={}_slurmctld", is_prolog ? "prolog" : "epilog"));
  if (is_prolog ? policy.has_prolog_timeout_seconds() : policy.has_epilog_timeout_seconds())
    run.timeout =
        std::chrono::seconds{is_prolog ? policy.prolog_timeout_seconds() : policy.epilog_timeout_seconds()};
  state.effects.emplace_back(std::move(run));
}

void take_hook_result(State& state, const HookRef& hook, const Result<>& outcome) {
  Job* job = state.find_job(hook.job);
  if (job == nullptr || job->record().attempt() != hook.attempt || job->record().stage() != hook.stage)
    return;
  const bool is_prolog = hook.stage == pb::JobRecord::CONTROLLER_PROLOG;
  const std::string failure =
      outcome ? "" : fmt::format("{}Slurmctld: {}", is_prolog ? "Prolog" : "Epilog", outcome.error().message);
  if (!outcome) state.notice(log::Level::error, "job {}: {}", model::job_label(job->record()), failure);
  if (!is_prolog) return conclude(state, *job);
  if (!job->is_underway()) return;
  if (!outcome) return fail_preparation(state, *job, failure);
  prepare_nodes(state, *job);
  begin_work_if_prepared(state, *job);
}

void take_readiness(State& state, Job& job, Step& keeper, const std::string& node) {
  auto& unready = *keeper.record.mutable_unready_shares();
  const auto share = std::ranges::find(unready, keeper.open_shares.at(node));
  if (share == unready.end()) return;
  unready.erase(share);
  save(state, job, keeper);
  if (unready.empty() && job.is_underway()) begin_work_if_prepared(state, job);
}

void fail_preparation(State& state, Job& job, const std::string& cause) {
  const bool requeue = leader_of(state, job).request().requeue();
  const bool hold = requeue && state.settings().controller_hooks.hold_after_failed_prolog;
  edit(state, job, [&](pb::JobRecord& record) {
    if (hold) record.set_hold(pb::HOLD_PROLOG_FAILED);
    if (requeue && !hold) delay_next_attempt(state, job, kPauseAfterFailedProlog);
  });
  stop_job(state, job,
           {.state = requeue ? pb::REQUEUED : pb::FAILED,
            .reason = model::make_reason(pb::Reason::LAUNCH_FAILURE, cause),
            .requeue = requeue});
}

}  // namespace allot::core
