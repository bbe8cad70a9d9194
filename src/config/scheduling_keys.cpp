#include "config/scheduling_keys.h"

#include <cmath>

#include "base/time.h"
#include "config/cluster_values.h"
#include "model/preempt_mode.h"

namespace allot::config {
namespace scheduling {
namespace {

using namespace setting;  // NOLINT(google-build-using-namespace): the tables are written in its words.
using model::PreemptPolicy;
using model::PriorityPolicy;
using model::PrivateData;
using Cluster = ClusterDraft;
using Entry = Key<Cluster>;

constexpr Verdict kNoPass = needless("scheduling follows events, with no periodic pass to tune");
constexpr Verdict kOnlyMultifactor = needless("it matters only with priority/multifactor");
constexpr Verdict kOnlyWithAccounts =
    needless("it matters only with a fair-share, QOS or association weight");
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

Verdict if_multifactor(const Cluster& cluster, Verdict verdict = {}) {
  return cluster.priority.multifactor ? verdict : kOnlyMultifactor;
}

Result<Verdict> priority_type(Cluster& cluster, std::string_view value) {
  const std::string name = value.empty() ? "multifactor" : plugin_name(value);
  if (name == "multifactor2") return lacking("priority/multifactor is used instead");
  ALLOT_ASSIGN(cluster.priority.multifactor,
               read_choice<bool>(name, {{"multifactor", true}, {"basic", false}}));
  return {};
}

template <auto kField>
Result<Verdict> weight(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.priority.*kField, read_number(value, 0, UINT32_MAX));
  return if_multifactor(cluster);
}

Result<Verdict> account_weight(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t amount, read_number(value, 0, UINT32_MAX));
  return amount == 0 ? kChangesNothing : if_multifactor(cluster, kNoAccounts);
}

bool is_tres_name(std::string_view name) {
  const std::size_t slash = name.find('/');
  if (slash == std::string_view::npos)
    return !find_spelling("cpu|mem|node|billing|energy|vmem|pages", name).empty();
  return slash + 1 < name.size() && !find_spelling("gres|license|bb|fs|ic", name.substr(0, slash)).empty();
}

Result<Verdict> tres_weights(Cluster& cluster, std::string_view value) {
  std::vector<model::TresWeight>& weights = cluster.priority.tres_weights;
  for (const std::string_view item : split_list(value)) {
    const std::vector<std::string_view> sides = split(item, '=');
    const std::string name = to_lower(trim(sides[0]));
    const auto amount = sides.size() == 2 ? parse_number<double>(trim(sides[1])) : std::nullopt;
    if (!amount || !std::isfinite(*amount) || std::abs(*amount) > UINT32_MAX)
      return fail("expected TRES=WEIGHT, such as CPU=1000, with a weight up to {}", UINT32_MAX);
    if (!is_tres_name(name))
      return fail("\"{:.60}\" is not one of cpu, mem, node, billing, gres/NAME and license/NAME", name);
    if (std::ranges::count(weights, name, &model::TresWeight::name) > 0)
      return fail("{:.60} is named twice", name);
    weights.push_back({name, *amount});
  }
  return if_multifactor(cluster);
}

bool is_requestable(const Cluster& cluster, std::string_view tres) {
  const auto is_gres = [&](const std::string& name) {
    return equals_any_case(tres.substr(0, tres.find(':')), "gres/" + name);
  };
  const auto is_license = [&](const model::License& license) {
    return equals_any_case(tres, "license/" + license.name);
  };
  return !find_spelling("cpu|mem|node|billing", tres).empty() ||
         std::ranges::any_of(cluster.gres_types, is_gres) ||
         std::ranges::any_of(cluster.licenses, is_license);
}

template <auto kField, std::uint32_t kLeastMinutes>
Result<Verdict> priority_time(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t minutes, read_minutes(value));
  if (minutes < kLeastMinutes || minutes == kUnlimited)
    return fail("expected a finite time of {} min or more", kLeastMinutes);
  cluster.priority.*kField = std::chrono::minutes{minutes};
  return if_multifactor(cluster);
}

template <auto kField, bool kValue = true>
Result<Verdict> priority_flag(Cluster& cluster, std::string_view value) {
  ALLOT_TRY((turn<&Cluster::priority, kField, kValue>(cluster, value)));
  return if_multifactor(cluster);
}

Result<Verdict> normalize_nothing(Cluster& cluster, std::string_view value) {
  ALLOT_TRY((priority_flag<&PriorityPolicy::normalize_partition, false>(cluster, value)));
  return priority_flag<&PriorityPolicy::normalize_tres, false>(cluster, value);
}

// Slurm lists the settings of multifactor priority only where it is in use.
template <auto kField>
std::string show_priority(const Cluster& cluster) {
  if (!cluster.priority.multifactor) return "";
  const auto value = cluster.priority.*kField;
  if constexpr (std::is_same_v<decltype(value), const bool>) {
    return value ? "Yes" : "No";
  } else if constexpr (std::is_integral_v<decltype(value)>) {
    return printed(value);
  } else {
    return format_long_duration(value);
  }
}

std::string show_account_weight(const Cluster& cluster) { return cluster.priority.multifactor ? "0" : ""; }

std::string show_priority_type(const Cluster& cluster) {
  return cluster.priority.multifactor ? "priority/multifactor" : "priority/basic";
}

Verdict if_preempting(const Cluster& cluster) {
  return cluster.preemption.by_partition ? Verdict{}
                                         : needless("it matters only with preempt/partition_prio");
}

Result<Verdict> preempt_type(Cluster& cluster, std::string_view value) {
  const std::string name = plugin_name(value);
  if (name.empty() || name == "none") return kChangesNothing;
  if (name == "qos" || name == "job_prio") return lacking("only preempt/partition_prio preempts jobs");
  ALLOT_ASSIGN(cluster.preemption.by_partition, read_choice<bool>(name, {{"partition_prio", true}}));
  return {};
}

Result<Verdict> preempt_mode(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(const PreemptChoice choice, read_preempt_mode(value));
  cluster.preemption.gang = choice.gang;
  if (!cluster.preemption.by_partition && choice.mode != pb::PREEMPT_OFF)
    return lacking("no job is preempted without PreemptType=preempt/partition_prio");
  cluster.preemption.mode = choice.mode;
  return choice.verdict;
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
  return cluster.preemption.by_partition ? "preempt/partition_prio" : "preempt/none";
}

std::string show_preempt_mode(const Cluster& cluster) {
  return model::preempt_mode_name(cluster.preemption.mode, cluster.preemption.gang);
}

std::string show_exempt_time(const Cluster& cluster) {
  return format_long_duration(cluster.preemption.exempt_time);
}

Result<Verdict> hide_everything(Cluster& cluster, std::string_view /*value*/) {
  cluster.private_data = {.jobs = true, .nodes = true, .partitions = true, .reservations = true};
  return {};
}

constexpr Entry kSchedulerParameters[] = {
    {"bf_max_job_test|max_job_bf", plan_bound<&Cluster::plan_depth, 1'000'000>},
    {"bf_max_job_array_resv", plan_bound<&Cluster::array_plan_depth, 1000>},
    {"bf_window", plan_bound<&Cluster::plan_window, 43'200>},
    {"max_switch_wait", number<&Cluster::max_switch_wait, 0, UINT32_MAX>},
    {"max_script_size", number<&Cluster::max_script_bytes, 1, limits::kScriptBytes>},
    {"kill_invalid_depend", flag<&Cluster::kill_invalid_dependents>},
    {"preempt_youngest_first", preempt_flag<&PreemptPolicy::youngest_first>},
    {"bf_interval", backfill_interval},
    {"batch_sched_delay|build_queue_timeout|default_queue_depth|defer|defer_batch|max_rpc_cnt|max_sched_time|"
     "partition_job_depth|sched_interval|sched_max_job_start|sched_min_interval|correspond_after_task_cnt|"
     "bf_continue|bf_max_job_start|bf_max_time|bf_node_space_size|"
     "bf_running_job_reserve|bf_yield_interval|bf_yield_rpc_cnt|bf_yield_sleep|"
     "reduce_completing_frag|no_backup_scheduling|max_depend_depth",
     kNoPass},
    {"bf_resolution|bf_window_linear", needless("the plan keeps exact times")},
    {"bf_licenses", kAlwaysSo},
    {"preempt_reorder_count|preempt_strict_order", kFewestVictims},
    {"bf_max_job_assoc|bf_max_job_part|bf_max_job_user|bf_max_job_user_part|bf_min_age_reserve|"
     "bf_min_prio_reserve|bf_job_part_count_reserve|bf_one_resv_per_job|bf_allow_magnetic_slot",
     lacking("only bf_max_job_test and bf_window decide which jobs hold a planned start")},
    {"time_min_as_soft_limit", lacking("a job is planned for the whole of its time limit")},
    {"bf_busy_nodes|pack_serial_at_end|spec_cores_first|Ignore_NUMA", kOtherPlacement},
    {"bf_topopt_enable|bf_topopt_iterations", lacking("only --switches delays a job for a better place")},
    {"bf_hetjob_immediate|bf_hetjob_prio", lacking("the order of heterogeneous jobs cannot be tuned")},
    {"enable_hetjob_steps", kAlwaysSo},
    {"disable_hetjob_steps", lacking("a step may always span the components of its job")},
    {"whole_hetjob|whole_pack", lacking("one component of a job may always be named alone")},
    {"assoc_limit_stop|assoc_limit_continue", kNoAccounts},
    {"step_retry_count|step_retry_time", needless("a waiting step starts as soon as it fits")},
    {"bb_array_stage_cnt", needless("there are no burst buffers")},
    {"nohold_on_prolog_fail",
     turn<&Cluster::controller_hooks, &model::ControllerHooks::hold_after_failed_prolog, false>},
    {"delay_boot|requeue_on_resume_failure|salloc_wait_nodes|sbatch_wait_nodes", kOnlyWithPower},
    {"allow_zero_lic|ignore_constraint_validation|ignore_prefer_validation|extra_constraints|max_array_tasks|"
     "max_submit_line_size|disable_job_shrink|permit_job_expansion|enable_user_top|disable_user_top|"
     "requeue_delay|requeue_setup_env_fail|no_env_cache|enable_job_state_cache",
     lacking("jobs are admitted and changed as if it were not set")},
};

constexpr Entry kPriorityFlags[] = {
    {"ACCRUE_ALWAYS", priority_flag<&PriorityPolicy::accrue_always>},
    {"SMALL_RELATIVE_TO_TIME", priority_flag<&PriorityPolicy::small_relative_to_time>},
    {"NO_NORMAL_PART", priority_flag<&PriorityPolicy::normalize_partition, false>},
    {"NO_NORMAL_TRES", priority_flag<&PriorityPolicy::normalize_tres, false>},
    {"NO_NORMAL_ALL", normalize_nothing},
    {"DEPTH_OBLIVIOUS|NO_FAIR_TREE|FAIR_TREE|TICKET_BASED|NO_NORMAL_ASSOC|NO_NORMAL_QOS", kOnlyWithAccounts},
    {"MAX_TRES|MAX_TRES_GRES", needless("it matters only with TRESBillingWeights")},
    {"CALCULATE_RUNNING", lacking("a job gains no priority once it has started")},
    {"INCR_ONLY", lacking("a priority follows its factors, down as well as up")},
};

constexpr Entry kPreemptParameters[] = {
    {"youngest_first", preempt_flag<&PreemptPolicy::youngest_first>},
    {"send_user_signal", preempt_flag<&PreemptPolicy::send_user_signal>},
    {"reorder_count|strict_order", kFewestVictims},
    {"min_exempt_priority", lacking("a job's priority does not protect it from preemption")},
    {"reclaim_licenses", lacking("no job is preempted for its licences")},
    {"suspend_grace_time", lacking("the time between SIGTSTP and SIGSTOP cannot be set")},
};

constexpr Entry kPrivateData[] = {
    {"jobs|job", turn<&Cluster::private_data, &PrivateData::jobs>},
    {"nodes|node", turn<&Cluster::private_data, &PrivateData::nodes>},
    {"partitions|partition", turn<&Cluster::private_data, &PrivateData::partitions>},
    {"reservations|reservation", turn<&Cluster::private_data, &PrivateData::reservations>},
    {"all", hide_everything},
    {"accounts|account|events|event|usage|users|user", kNothingToHide},
    {"cloud", kRetired},
};

// A type comes before the keys whose class it decides.
constexpr Entry kSchedulingKeys[] = {
    Entry{"SchedulerType", scheduler_type}.shows(show_scheduler_type),
    Entry{"PriorityType", priority_type}.shows(show_priority_type),
    Entry{"PreemptType", preempt_type}.shows(show_preempt_type),
    Entry{"SchedulerParameters", kSchedulerParameters}.shows(kUnset),

    Entry{"PriorityWeightAge", weight<&PriorityPolicy::age_weight>}.shows(
        show_priority<&PriorityPolicy::age_weight>),
    Entry{"PriorityWeightJobSize", weight<&PriorityPolicy::size_weight>}.shows(
        show_priority<&PriorityPolicy::size_weight>),
    Entry{"PriorityWeightPartition", weight<&PriorityPolicy::partition_weight>}.shows(
        show_priority<&PriorityPolicy::partition_weight>),
    Entry{"PriorityWeightTRES", tres_weights}.shows(kUnset),
    Entry{"PriorityMaxAge", priority_time<&PriorityPolicy::max_age, 0>}.shows(
        show_priority<&PriorityPolicy::max_age>),
    Entry{"PriorityCalcPeriod", priority_time<&PriorityPolicy::period, 1>}.shows(
        show_priority<&PriorityPolicy::period>),
    Entry{"PriorityFavorSmall", priority_flag<&PriorityPolicy::favor_small>}.shows(
        show_priority<&PriorityPolicy::favor_small>),
    Entry{"PriorityFlags", kPriorityFlags}.shows(kUnset),
    Entry{"PriorityWeightAssoc", account_weight}.shows(show_account_weight),
    Entry{"PriorityWeightFairShare", account_weight}.shows(show_account_weight),
    Entry{"PriorityWeightQOS", account_weight}.shows(show_account_weight),
    {"PriorityDecayHalfLife", kOnlyWithAccounts},
    {"PriorityUsageResetPeriod", kOnlyWithAccounts},
    {"FairShareDampeningFactor", kOnlyWithAccounts},
    {"PrioritySiteFactorPlugin", lacking("there is no site factor")},
    {"PrioritySiteFactorParameters", kNoPlugins},
    {"PriorityParameters", kNoPlugins},

    Entry{"PreemptMode", preempt_mode}.shows(show_preempt_mode),
    Entry{"PreemptExemptTime", exempt_time}.shows(show_exempt_time),
    Entry{"PreemptParameters", kPreemptParameters}.shows(kUnset),
    {"SchedulerTimeSlice", needless("it matters only where jobs take turns on a CPU")},

    Entry{"ResvOverRun", reservation_overrun}.shows(show_reservation_overrun),
    {"ResvProlog", kNoHooks},
    {"ResvEpilog", kNoHooks},

    Entry{"PrivateData", kPrivateData}.shows("none"),
};

}  // namespace
}  // namespace scheduling

Keys<ClusterDraft> scheduling_keys() { return scheduling::kSchedulingKeys; }

void check_scheduling(const ClusterDraft& cluster, std::span<const Pair> pairs, Findings& findings) {
  const auto place_of = [&](std::string_view key) {
    Place last;
    for (const Pair& pair : pairs) {
      if (equals_any_case(pair.key, key)) last = pair.place;
    }
    return last;
  };
  for (const model::TresWeight& tres : cluster.priority.tres_weights) {
    if (tres.weight == 0 || scheduling::is_requestable(cluster, tres.name)) continue;
    findings.doubt(place_of("PriorityWeightTRES"),
                   fmt::format("the weight of {:.60} is ignored: no job can ask for it", tres.name));
  }
  if (cluster.preemption.by_partition && cluster.preemption.mode == pb::PREEMPT_OFF) {
    findings.doubt(place_of("PreemptType"),
                   "PreemptMode is OFF, so jobs are preempted only in partitions that set their own");
  }
}

Result<PreemptChoice> read_preempt_mode(std::string_view value) {
  PreemptChoice choice;
  int modes = 0;
  for (const std::string_view word : split_list(value)) {
    if (equals_any_case(word, "GANG")) {
      choice.gang = true;
    } else if (equals_any_case(word, "PRIORITY")) {
      choice.verdict = lacking("PRIORITY is ignored: a job of a higher tier preempts whatever its priority");
    } else if (equals_any_case(word, "WITHIN")) {
      choice.verdict = lacking("WITHIN is ignored: there are no QOS");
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
