// The keys of `scontrol update JobId=...`.

#include "base/time.h"
#include "cli/slurm/job_options/choices.h"
#include "cli/slurm/job_options/setters.h"
#include "cli/slurm/scontrol/requests.h"
#include "cli/terminal.h"

namespace allot::cli::scontrol {
namespace {

struct JobEdit {
  job_options::JobOptions options;  // Its request is the patch.
  pb::JobUpdate update;
};

// A key does what the submit option of that name does, or what `apply` does.
struct JobField {
  std::string_view name;
  std::string_view option;
  Result<> (*apply)(JobEdit&, std::string_view value) = nullptr;
};

const job_options::Table& submit_options() {
  static const job_options::Table table = [] {
    job_options::Table rows(job_options::identity_rows());
    for (const auto theme : {job_options::scheduling_rows, job_options::node_rows, job_options::task_rows,
                             job_options::device_rows, job_options::process_rows}) {
      rows.add(theme());
    }
    return rows;
  }();
  return table;
}

Result<> apply_option(JobEdit& edit, std::string_view name, std::string_view value) {
  const std::span<const OptionSpec> specs = submit_options().specs();
  const auto spec = std::ranges::find(specs, name, job_options::option_name);
  ALLOT_ASSERT(spec != specs.end());
  const OptionUse use{static_cast<std::size_t>(spec - specs.begin()), std::string(value)};
  return submit_options().apply({&use, 1}, edit.options);
}

template <Result<> (*kApply)(job_options::JobOptions&, std::string_view)>
Result<> patch(JobEdit& edit, std::string_view value) {
  return kApply(edit.options, value);
}

Result<> pick_jobs(JobEdit& edit, std::string_view value) {
  return add_jobs(*edit.update.mutable_filter(), value);
}

Result<> pick_owner(JobEdit& edit, std::string_view value) {
  const auto uid = find_user(value);
  if (!uid) return fail("no such user");
  edit.update.mutable_filter()->add_uids(raw(*uid));
  return {};
}

Result<> change_time_limit(JobEdit& edit, char sign, std::string_view length) {
  const auto change = parse_time_limit(length);
  if (!change || *change == kUnlimited) return fail("expected a length of time to add or take away");
  edit.update.set_time_limit_change_minutes(sign == '+' ? std::int64_t{*change} : -std::int64_t{*change});
  return {};
}

// =+30 is the older spelling of +=30, and -1 is no limit.
Result<> set_time_limit(JobEdit& edit, std::string_view value) {
  const bool relative = value.starts_with('+') || (value.starts_with('-') && value != "-1");
  return relative ? change_time_limit(edit, value[0], value.substr(1)) : apply_option(edit, "time", value);
}

Result<> set_end_time(JobEdit& edit, std::string_view value) {
  ALLOT_ASSIGN(const std::int64_t end, job_options::future_time_ms(value));
  edit.update.set_end_ms(end);
  return {};
}

Result<> set_throttle(JobEdit& edit, std::string_view value) {
  const auto count = parse_number<std::uint32_t>(value);
  if (!count) return fail("expected a number of tasks, or 0 for no limit");
  edit.update.set_array_throttle(*count);
  return {};
}

Result<> set_switch_seconds(JobEdit& edit, std::string_view value) {
  const auto seconds = parse_number<std::uint32_t>(value);
  if (!seconds) return fail("expected a number of seconds");
  edit.options.request.set_switch_wait_seconds(*seconds);
  return {};
}

Result<> set_site_factor(JobEdit& edit, std::string_view value) {
  constexpr std::int32_t kLargest = 2'147'483'645;
  const auto factor = parse_number<std::int32_t>(value.substr(value.starts_with('+') ? 1 : 0));
  if (!factor || *factor > kLargest || *factor < -kLargest)
    return fail("expected a number from -{0} to {0}", kLargest);
  edit.options.request.set_site_factor(*factor);
  return {};
}

Result<> set_work_dir(JobEdit& edit, std::string_view value) {
  if (!value.starts_with('/')) return fail("expected an absolute path");
  return apply_option(edit, "chdir", value);
}

constexpr JobField kJobKeys[] = {
    {"JobId|Job", {}, pick_jobs},
    {"UserId", {}, pick_owner},
    {"JobName|Name", "job-name"},
    {"Account", "account"},
    {"AdminComment", {}, patch<job_options::verbatim<&pb::JobRequest::mutable_admin_comment>>},
    {"ArrayTaskThrottle", {}, set_throttle},
    {"Comment", "comment"},
    {"Contiguous", "contiguous"},
    {"CPUsPerGPU", "cpus-per-gpu"},
    {"CPUsPerTask", "cpus-per-task"},
    {"Deadline", "deadline"},
    {"Dependency", "dependency"},
    {"EndTime", {}, set_end_time},
    {"Exclusive", "exclusive"},
    {"ExcNodeList|Exc", "exclude"},
    {"Extra", "extra"},
    {"Features", "constraint"},
    {"GPUs", "gpus"},
    {"GPUsPerNode", "gpus-per-node"},
    {"GPUsPerTask", "gpus-per-task"},
    {"Gres|TresPerNode", "gres"},
    {"Licenses", "licenses"},
    {"MailType", "mail-type"},
    {"MailUser", "mail-user"},
    {"MinCPUsNode", "mincpus"},
    {"MinMemoryCPU", "mem-per-cpu"},
    {"MinMemoryGPU", "mem-per-gpu"},
    {"MinMemoryNode", "mem"},
    {"MinTmpDiskNode", "tmp"},
    {"Nice", "nice"},
    {"NumNodes|ReqNodes", "nodes"},
    {"NumTasks|ReqProcs", "ntasks"},
    {"OverSubscribe|Shared", "oversubscribe"},
    {"Partition", "partition"},
    {"Prefer", "prefer"},
    {"Priority", "priority"},
    {"QOS", "qos"},
    {"ReqCores", "cores-per-socket"},
    {"ReqNodeList", "nodelist"},
    {"ReqSockets", "sockets-per-node"},
    {"ReqThreads", "threads-per-core"},
    {"Requeue", {}, patch<job_options::parsed<&pb::JobRequest::set_requeue, job_options::yes_or_no>>},
    {"ReservationName", "reservation"},
    {"SiteFactor", {}, set_site_factor},
    {"StartTime|EligibleTime", "begin"},
    {"StdErr", "error"},
    {"StdIn", "input"},
    {"StdOut", "output"},
    {"Switches", "switches"},
    {"TasksPerNode", "ntasks-per-node"},
    {"TimeLimit", {}, set_time_limit},
    {"TimeMin", "time-min"},
    {"wait-for-switch", {}, set_switch_seconds},
    {"WCKey", "wckey"},
    {"WorkDir", {}, set_work_dir},
};

Result<> apply_job_key(JobEdit& edit, const Assignment& assignment) {
  const auto* key = find_keyword<JobField>(kJobKeys, assignment.key);
  if (!assignment.value && (key == nullptr || key->option != "nice")) {
    return refuse_input(assignment, "expected Key=Value");
  }
  if (key == nullptr) return refuse_key(assignment);
  if (assignment.change != 0 && key->apply != set_time_limit) {
    return refuse_key(assignment, "only TimeLimit takes += and -=");
  }
  const std::string value = assignment.value.value_or("");
  auto applied = assignment.change != 0  ? change_time_limit(edit, assignment.change, value)
                 : key->apply != nullptr ? key->apply(edit, value)
                                         : apply_option(edit, key->option, value);
  if (applied || key->apply == pick_jobs) return applied;
  return fail("scontrol: error: Invalid {} value: {}: {}", split(key->name, '|')[0], value,
              applied.error().message);
}

}  // namespace

Result<ParsedJobUpdate> parse_job_update(std::span<const Assignment> assignments) {
  JobEdit edit;
  for (const Assignment& assignment : assignments) ALLOT_TRY(apply_job_key(edit, assignment));
  pb::JobRequest& changes = edit.options.request;
  pb::JobUpdate& update = edit.update;
  if (update.filter().jobs().empty()) {  // The name then picks the jobs.
    if (!changes.has_name()) return fail(R"(A job update must include "JobId" or "JobName")");
    update.mutable_filter()->add_names(changes.name());
    changes.clear_name();
  }
  if (changes.resources().has_memory_per_cpu_mib() && changes.resources().has_memory_per_node_mib()) {
    return fail("scontrol: error: MinMemoryCPU and MinMemoryNode are mutually exclusive");
  }
  if (changes.ByteSizeLong() == 0 && !update.has_time_limit_change_minutes() && !update.has_end_ms() &&
      !update.has_array_throttle()) {
    return fail("No changes specified");
  }
  *update.mutable_patch() = std::move(changes);
  return ParsedJobUpdate{std::move(update), std::move(edit.options.warnings)};
}

std::vector<std::string_view> job_key_names() { return main_names<JobField>(kJobKeys); }

}  // namespace allot::cli::scontrol
