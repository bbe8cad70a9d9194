#include "config/scheduling_keys.h"

#include "base/time.h"
#include "config/cluster_values.h"
#include "config/store_keys.h"
#include "model/preempt_mode.h"

namespace allot::config {
namespace scheduling {
namespace {

using namespace setting;  // NOLINT(google-build-using-namespace): the tables are written in its words.
using model::PreemptPolicy;
using Cluster = ClusterDraft;
using Entry = Key<Cluster>;

constexpr Verdict kNoPass = needless("scheduling follows events, with no periodic pass to tune");
constexpr Verdict kFewestVictims = needless("the fewest jobs that make room are always sought");

// Slurm runs with the default in place of a value that is out of range, so working files have such values.
template <auto kField, std::uint32_t kMost>
Result<Verdict> plan_bound(Cluster& cluster, std::string_view value) {
  if (!parse_number<std::int64_t>(value)) return fail("expected a whole number from 1 to {}", kMost);
  if (!number<kField, 1, kMost>(cluster, value))
    return lacking("it is outside Slurm's range, so the default stands");
  return cluster.backfill ? Verdict{} : needless("it matters only with sched/backfill");
}

Result<Verdict> backfill_interval(Cluster& cluster, std::string_view value) {
  if (value != "-1" || !cluster.backfill) return kNoPass;
  return lacking("-1 does not stop backfill; SchedulerType=sched/builtin does");
}

Result<Verdict> reservation_overrun(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.reservation_overrun_minutes, read_limit(value, kLargestShort));
  return {};
}

std::string show_reservation_overrun(const Cluster& cluster) {
  const std::uint32_t minutes = cluster.reservation_overrun_minutes;
  return minutes == kUnlimited ? "UNLIMITED" : fmt::format("{} min", minutes);
}

Result<Verdict> least_priority_to_plan(Cluster& cluster, std::string_view value) {
  const auto priority = parse_number<std::uint64_t>(value);
  if (!priority) return fail("expected a priority");
  cluster.min_priority_to_plan = static_cast<std::uint32_t>(std::min<std::uint64_t>(*priority, UINT32_MAX));
  return cluster.backfill ? Verdict{} : needless("it matters only with sched/backfill");
}

bool preempts(const Cluster& cluster) { return cluster.preemption.by_partition || cluster.preemption.by_qos; }

Verdict if_preempting(const Cluster& cluster) {
  return preempts(cluster) ? Verdict{} : needless("it matters only with a PreemptType");
}

Result<Verdict> preempt_type(Cluster& cluster, std::string_view value) {
  const std::string name = plugin_name(value);
  if (name.empty() || name == "none") return kChangesNothing;
  if (name == "job_prio") return lacking("only preempt/partition_prio and preempt/qos preempt jobs");
  ALLOT_ASSIGN(cluster.preemption.by_qos,
               read_choice<bool>(name, {{"partition_prio", false}, {"qos", true}}));
  cluster.preemption.by_partition = !cluster.preemption.by_qos;
  return {};
}

Result<Verdict> preempt_mode(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(const PreemptChoice choice, read_preempt_mode(value));
  PreemptPolicy& policy = cluster.preemption;
  policy.gang = choice.gang;
  if (!preempts(cluster) && (choice.mode != pb::PREEMPT_OFF || choice.by_priority))
    return lacking("no job is preempted without a PreemptType");
  policy.mode = choice.mode;
  policy.by_priority = choice.by_priority;
  policy.within = choice.within && policy.by_qos;
  return choice.within == policy.within ? Verdict{} : lacking("WITHIN needs PreemptType=preempt/qos");
}

Result<Verdict> exempt_priority(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.preemption.min_exempt_priority, read_number(value, 0, UINT32_MAX));
  return if_preempting(cluster);
}

Result<Verdict> exempt_time(Cluster& cluster, std::string_view value) {
  const auto time = parse_duration(means_unlimited(value) ? "0" : value);
  if (!time) return fail("expected minutes, M:S, H:M:S, D-H, D-H:M, D-H:M:S or -1");
  cluster.preemption.exempt_time = *time;
  return if_preempting(cluster);
}

template <auto kField>
Result<Verdict> preempt_flag(Cluster& cluster, std::string_view value) {
  ALLOT_TRY((turn<&Cluster::preemption, kField>(cluster, value)));
  return if_preempting(cluster);
}

std::string show_preempt_type(const Cluster& cluster) {
  if (cluster.preemption.by_qos) return "preempt/qos";
  return cluster.preemption.by_partition ? "preempt/partition_prio" : "preempt/none";
}

std::string show_preempt_mode(const Cluster& cluster) {
  const PreemptPolicy& policy = cluster.preemption;
  return model::preempt_mode_name(policy.mode, policy.gang) + (policy.by_priority ? ",PRIORITY" : "") +
         (policy.within ? ",WITHIN" : "");
}

std::string show_exempt_time(const Cluster& cluster) {
  return format_long_duration(cluster.preemption.exempt_time);
}

constexpr Entry kSchedulerParameters[] = {
    {"bf_max_job_test|max_job_bf", plan_bound<&Cluster::plan_depth, 1'000'000>},
    {"bf_max_job_array_resv", plan_bound<&Cluster::array_plan_depth, 1000>},
    {"bf_window", plan_bound<&Cluster::plan_window, 43'200>},
    {"bf_min_prio_reserve", least_priority_to_plan},
    {"max_switch_wait", number<&Cluster::max_switch_wait, 0, UINT32_MAX>},
    {"max_script_size", number<&Cluster::max_script_bytes, 1, limits::kScriptBytes>},
    {"kill_invalid_depend", flag<&Cluster::kill_invalid_dependents>},
    {"preempt_youngest_first", preempt_flag<&PreemptPolicy::youngest_first>},
    {"bf_interval", backfill_interval},
    {"batch_sched_delay|build_queue_timeout|default_queue_depth|defer|defer_batch|max_rpc_cnt|max_sched_time|"
     "partition_job_depth|sched_interval|sched_max_job_start|sched_min_interval|correspond_after_task_cnt|"
     "bf_continue|bf_max_job_start|bf_max_time|bf_node_space_size|"
     "bf_running_job_reserve|bf_yield_interval|bf_yield_rpc_cnt|bf_yield_sleep|"
     "reduce_completing_frag|max_depend_depth",
     kNoPass},
    {"no_backup_scheduling", store_key::no_backup_scheduling},
    {"bf_resolution|bf_window_linear", needless("the plan keeps exact times")},
    {"bf_licenses", kAlwaysSo},
    {"preempt_reorder_count|preempt_strict_order", kFewestVictims},
    {"bf_max_job_assoc|bf_max_job_part|bf_max_job_user|bf_max_job_user_part|bf_min_age_reserve|"
     "bf_job_part_count_reserve|bf_one_resv_per_job|bf_allow_magnetic_slot",
     lacking("it has no say in which jobs hold a planned start")},
    {"time_min_as_soft_limit", lacking("a job is planned for the whole of its time limit")},
    {"bf_busy_nodes|pack_serial_at_end|spec_cores_first|Ignore_NUMA", kOtherPlacement},
    {"bf_topopt_enable|bf_topopt_iterations", lacking("only --switches delays a job for a better place")},
    {"bf_hetjob_immediate|bf_hetjob_prio", lacking("the order of heterogeneous jobs cannot be tuned")},
    {"enable_hetjob_steps", kAlwaysSo},
    {"disable_hetjob_steps", lacking("a step may always span the components of its job")},
    {"whole_hetjob|whole_pack", lacking("one component of a job may always be named alone")},
    {"assoc_limit_continue", kAlwaysSo},
    {"assoc_limit_stop", lacking("a job that waits for a limit holds up no other")},
    {"step_retry_count|step_retry_time", needless("a waiting step starts as soon as it fits")},
    {"bb_array_stage_cnt", needless("there are no burst buffers")},
    {"nohold_on_prolog_fail",
     turn<&Cluster::controller_hooks, &model::ControllerHooks::hold_after_failed_prolog, false>},
    {"delay_boot|requeue_on_resume_failure|salloc_wait_nodes|sbatch_wait_nodes", kOnlyWithPower},
    {"allow_zero_lic", turn<&Cluster::license_policy, &model::LicensePolicy::admits_excess>},
    {"ignore_constraint_validation|ignore_prefer_validation|extra_constraints|max_array_tasks|"
     "max_submit_line_size|disable_job_shrink|permit_job_expansion|enable_user_top|disable_user_top|"
     "requeue_delay|requeue_setup_env_fail|no_env_cache|enable_job_state_cache",
     lacking("jobs are admitted and changed as if it were not set")},
};

constexpr Entry kPreemptParameters[] = {
    {"youngest_first", preempt_flag<&PreemptPolicy::youngest_first>},
    {"send_user_signal", preempt_flag<&PreemptPolicy::send_user_signal>},
    {"reorder_count|strict_order", kFewestVictims},
    {"min_exempt_priority", exempt_priority},
    {"reclaim_licenses", lacking("no job is preempted for its licences")},
    {"suspend_grace_time", lacking("the time between SIGTSTP and SIGSTOP cannot be set")},
};

// A type comes before the keys whose class it decides.
constexpr Entry kSchedulingKeys[] = {
    Entry{"SchedulerType", scheduler_type}.shows(show_scheduler_type),
    Entry{"PreemptType", preempt_type}.shows(show_preempt_type),
    Entry{"SchedulerParameters", kSchedulerParameters}.shows(kUnset),

    Entry{"PreemptMode", preempt_mode}.shows(show_preempt_mode),
    Entry{"PreemptExemptTime", exempt_time}.shows(show_exempt_time),
    Entry{"PreemptParameters", kPreemptParameters}.shows(kUnset),
    {"SchedulerTimeSlice", needless("it matters only where jobs take turns on a CPU")},

    Entry{"ResvOverRun", reservation_overrun}.shows(show_reservation_overrun),
    {"ResvProlog", kNoHooks},
    {"ResvEpilog", kNoHooks},
};

}  // namespace
}  // namespace scheduling

Keys<ClusterDraft> scheduling_keys() { return scheduling::kSchedulingKeys; }

void check_scheduling(const ClusterDraft& cluster, std::span<const Pair> pairs, Findings& findings) {
  if (scheduling::preempts(cluster) && cluster.preemption.mode == pb::PREEMPT_OFF) {
    findings.doubt(last_place_of("PreemptType", pairs),
                   fmt::format("PreemptMode is OFF, so jobs are preempted only in {} that set their own",
                               cluster.preemption.by_qos ? "QOS" : "partitions"));
  }
}

Result<PreemptChoice> read_preempt_mode(std::string_view value) {
  PreemptChoice choice;
  int modes = 0;
  for (const std::string_view word : split_list(value)) {
    if (equals_any_case(word, "GANG")) {
      choice.gang = true;
    } else if (equals_any_case(word, "PRIORITY")) {
      choice.by_priority = true;
    } else if (equals_any_case(word, "WITHIN")) {
      choice.within = true;
    } else {
      ALLOT_ASSIGN(choice.mode, read_choice<pb::PreemptMode>(word, {{"OFF|CLUSTER", pb::PREEMPT_OFF},
                                                                    {"CANCEL", pb::PREEMPT_CANCEL},
                                                                    {"REQUEUE", pb::PREEMPT_REQUEUE},
                                                                    {"SUSPEND|ON", pb::PREEMPT_SUSPEND}}));
      if (++modes > 1) return fail("expected only one of OFF, CANCEL, REQUEUE and SUSPEND");
    }
  }
  return choice;
}

}  // namespace allot::config
