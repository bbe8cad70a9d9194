#include <algorithm>
#include <bit>
#include <map>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/show/entities.h"
#include "cli/slurm/show/record.h"
#include "model/mail.h"
#include "model/selector.h"

namespace allot::cli::show {
namespace {

using enum Place;
using model::Stream;
using view::count_or_any;
using view::or_null;
using view::time_if;
using view::timestamp;
using Job = const view::JobView&;

// One word, so that the record still splits at spaces.
Value reason_word(Job job) {
  std::string name = job.reason();
  std::ranges::replace(name, ' ', '_');
  return name;
}

Value node_range(Job job) {
  if (job.placed() || !job.resources().has_max_nodes()) return job.node_count();
  return fmt::format("{}-{}", job.node_count(), std::max(job.node_count(), job.resources().max_nodes()));
}

// Both are shown for a job that has started where jobs are preempted, and for any that has been.
bool shows_preemption(Job job) { return job.record().has_preemptible_ms() || job.preempt_time(); }

Value preemptible_time(Job job) {
  const auto time = time_if(job.record().has_preemptible_ms(), job.record().preemptible_ms());
  return only_if(shows_preemption(job), timestamp(time, "None"));
}

Value hardware_request(Job job) {
  return fmt::format("0:0:{}:{}", count_or_any(job.resources().min_cores_per_socket()).text(),
                     count_or_any(job.resources().threads_per_core()).text());
}

Value task_layout(Job job) {
  return fmt::format("{}:0:{}:{}", job.resources().tasks_per_node(),
                     count_or_any(job.resources().tasks_per_socket()).text(),
                     count_or_any(job.resources().tasks_per_core()).text());
}

Value switches_wanted(Job job) {
  const std::chrono::seconds wait{job.request().switch_wait_seconds()};
  if (job.resources().switches() == 0) return {};
  if (!job.request().has_switch_wait_seconds()) return job.resources().switches();
  return fmt::format("{}@{}", job.resources().switches(), format_long_duration(wait));
}

bool memory_is_per_cpu(Job job) { return job.submission().sizing().has_memory_per_cpu_mib(); }

Value kill_on_invalid_dependency(Job job) {
  const pb::JobRequest& request = job.request();
  return only_if(request.has_kill_on_invalid_dependency(),
                 request.kill_on_invalid_dependency() ? "Yes" : "No");
}

Value mail_events(Job job) {
  std::vector<std::string_view> names;
  for (const auto& [name, event] : model::kMailEvents) {
    if (std::has_single_bit(event) && (job.request().mail_events() & event) != 0) names.push_back(name);
  }
  return unless_empty(join(names));
}

Value mail_user(Job job) {
  return only_if(job.request().mail_events() != 0,
                 view::or_else(job.request().mail_user(), job.submission().user().c_str()));
}

Value overlap(Job job) {
  return only_if(job.record().may_overlap(),
                 "Yes (an earlier attempt, on a node that fell silent, was never seen to end)");
}

Value all_gres(Job job) {
  if (!job.placed()) return std::nullopt;
  std::map<std::pair<std::string, std::string>, pb::GresShare> totals;
  for (const pb::NodeShare& share : job.record().allocation().shares()) {
    for (const pb::GresShare& gres : share.gres()) {
      const auto [total, fresh] = totals.try_emplace({gres.name(), gres.type()}, gres);
      if (!fresh) total->second.set_count(total->second.count() + gres.count());
      total->second.clear_indexes();
    }
  }
  std::vector<std::string> words;
  words.reserve(totals.size());
  for (const auto& [kind, total] : totals) words.push_back(view::gres_text(total));
  return or_null(join(words));
}

constexpr Key<view::JobView> kJobKeys[] = {
    {new_line, "JobId", [](Job j) { return j.record().id(); }},
    {same_line, "ArrayJobId", [](Job j) { return only_if(j.record().has_array_id(), j.array_id()); }},
    {same_line, "ArrayTaskId", [](Job j) { return unless_empty(j.task_label()); }},
    {same_line, "ArrayTaskThrottle",
     [](Job j) { return only_if(j.record().array_throttle() > 0, j.record().array_throttle()); }},
    {same_line, "HetJobId", [](Job j) { return only_if(j.record().has_het_id(), j.record().het_id()); }},
    {same_line, "HetJobOffset",
     [](Job j) { return only_if(j.record().has_het_id(), j.record().component()); }},
    {same_line, "JobName", [](Job j) { return j.request().name(); }},
    {new_line, "HetJobIdSet", [](Job j) { return unless_empty(j.het_ids()); }},
    {new_line, "UserId",
     [](Job j) { return fmt::format("{}({})", j.submission().user(), j.submission().uid()); }},
    {same_line, "GroupId",
     [](Job j) { return fmt::format("{}({})", j.submission().group(), j.submission().gid()); }},
    {same_line, "MCS_label", "N/A"},
    {new_line, "Priority", [](Job j) { return j.record().priority(); }},
    {same_line, "Nice", [](Job j) { return j.request().nice(); }},
    {same_line, "SiteFactor",
     [](Job j) { return only_if(j.request().site_factor() != 0, j.request().site_factor()); }},
    {same_line, "Account", [](Job j) { return or_null(j.request().account()); }},
    {same_line, "QOS", [](Job j) { return or_null(j.request().qos()); }},
    {same_line, "WCKey", [](Job j) { return unless_empty(j.wckey()); }},
    {new_line, "JobState", [](Job j) { return j.state_name(); }},
    {same_line, "Reason", reason_word},
    {same_line, "Dependency",
     [](Job j) { return or_null(model::describe_dependencies(j.record().dependencies())); }},
    {sentence, "Explanation", [](Job j) { return unless_empty(model::reason_detail(j.record().reason())); }},
    {sentence, "MayOverlap", overlap},
    {new_line, "Requeue", [](Job j) { return j.request().requeue(); }},
    {same_line, "Restarts", [](Job j) { return j.record().attempt(); }},
    {same_line, "BatchFlag", [](Job j) { return j.is_batch() ? "1" : "0"; }},
    {same_line, "Reboot", "0"},
    {same_line, "ExitCode", [](Job j) { return j.exit_code(); }},
    {detail_line, "DerivedExitCode", [](Job j) { return j.derived_exit_code(); }},
    {new_line, "RunTime", [](Job j) { return format_long_duration(j.run_time()); }},
    {same_line, "TimeLimit", [](Job j) { return view::long_limit(j.record().time_limit_minutes()); }},
    {same_line, "TimeMin",
     [](Job j) {
       return j.request().time_min_minutes() > 0 ? view::long_limit(j.request().time_min_minutes()) : "N/A";
     }},
    {new_line, "SubmitTime", [](Job j) { return timestamp(from_ms(j.record().submit_ms())); }},
    {same_line, "EligibleTime", [](Job j) { return timestamp(j.eligible_time(), "Unknown"); }},
    {new_line, "AccrueTime", [](Job j) { return timestamp(j.accrue_time(), "Unknown"); }},
    {new_line, "StartTime", [](Job j) { return timestamp(j.start_time(), "Unknown"); }},
    {same_line, "EndTime", [](Job j) { return timestamp(j.end_time(), "Unknown"); }},
    {same_line, "Deadline", [](Job j) { return timestamp(j.deadline()); }},
    {new_line, "PreemptEligibleTime", preemptible_time},
    {same_line, "PreemptTime",
     [](Job j) { return only_if(shows_preemption(j), timestamp(j.preempt_time(), "None")); }},
    {new_line, "SuspendTime",
     [](Job j) {
       return timestamp(time_if(j.record().has_suspend_changed_ms(), j.record().suspend_changed_ms()),
                        "None");
     }},
    {same_line, "SecsPreSuspend", [](Job j) { return j.run_time_before_suspension().count(); }},
    {same_line, "LastSchedEval", [](Job j) { return timestamp(j.last_considered()); }},
    {same_line, "Scheduler", "Main"},
    {new_line, "Partition", [](Job j) { return j.partition(); }},
    {same_line, "AllocNode:Sid",
     [](Job j) {
       return fmt::format("{}:{}", or_null(j.invocation().submit_host()), j.invocation().submit_session());
     }},
    {new_line, "ReqNodeList", [](Job j) { return or_null(j.resources().required_nodes()); }},
    {same_line, "ExcNodeList", [](Job j) { return or_null(j.resources().excluded_nodes()); }},
    {new_line, "NodeList", [](Job j) { return j.node_list(); }},
    {same_line, "SchedNodeList", [](Job j) { return unless_empty(j.record().planned_nodes()); }},
    {new_line, "BatchHost", [](Job j) { return unless_empty(j.batch_host()); }},
    {new_line, "FailedNode", [](Job j) { return unless_empty(j.record().failed_node()); }},
    {new_line, "NumNodes", node_range},
    {same_line, "NumCPUs", [](Job j) { return j.cpu_count(); }},
    {same_line, "NumTasks", [](Job j) { return j.task_count(); }},
    {same_line, "CPUs/Task", [](Job j) { return j.cpus_per_task(); }},
    {same_line, "ReqB:S:C:T", hardware_request},
    {new_line, "TRES", [](Job j) { return j.tres(); }},
    {new_line, "ReqTRES", [](Job j) { return j.requested_tres(); }},
    {new_line, "AllocTRES", [](Job j) { return or_null(j.allocated_tres()); }},
    {new_line, "Socks/Node", [](Job j) { return count_or_any(j.resources().min_sockets_per_node()); }},
    {same_line, "NtasksPerN:B:S:C", task_layout},
    {same_line, "CoreSpec", "*"},
    {detail_line, "JOB_GRES", all_gres},
};

// With --details, the job's share of each node comes between those keys and these.
constexpr Key<view::JobView> kLaterJobKeys[] = {
    {new_line, "MinCPUsNode", [](Job j) { return j.submission().sizing().cpus_per_node(); }},
    {same_line, "MinMemoryCPU", [](Job j) { return only_if(memory_is_per_cpu(j), j.least_memory()); }},
    {same_line, "MinMemoryNode",
     [](Job j) {
       return only_if(!memory_is_per_cpu(j), j.size(j.submission().sizing().memory_per_node_mib()));
     }},
    {same_line, "MinTmpDiskNode", [](Job j) { return j.size(j.resources().tmp_disk_mib()); }},
    {new_line, "Features", [](Job j) { return or_null(j.resources().constraint()); }},
    {same_line, "DelayBoot", "00:00:00"},
    {new_line, "Prefer", [](Job j) { return unless_empty(j.resources().prefer()); }},
    {new_line, "Reservation", [](Job j) { return unless_empty(j.reservation()); }},
    {new_line, "OverSubscribe", [](Job j) { return j.oversubscribe(); }},
    {same_line, "Exclusive", [](Job j) { return j.exclusive(); }},
    {same_line, "Contiguous", [](Job j) { return j.resources().contiguous() ? "1" : "0"; }},
    {same_line, "Licenses", [](Job j) { return or_null(j.resources().licenses()); }},
    {same_line, "Network", "(null)"},
    {new_line, "Command", [](Job j) { return or_null(j.command_line()); }},
    {new_line, "WorkDir", [](Job j) { return j.invocation().work_dir(); }},
    {new_line, "AdminComment", [](Job j) { return unless_empty(j.request().admin_comment()); }},
    {new_line, "Comment", [](Job j) { return unless_empty(j.request().comment()); }},
    {new_line, "Extra", [](Job j) { return unless_empty(j.request().extra()); }},
    {new_line, "StdErr", [](Job j) { return unless_empty(j.stream_path(Stream::error)); }},
    {new_line, "StdIn", [](Job j) { return unless_empty(j.stream_path(Stream::input)); }},
    {new_line, "StdOut", [](Job j) { return unless_empty(j.stream_path(Stream::output)); }},
    {new_line, "Switches", switches_wanted},
    {new_line, "SegmentSize",
     [](Job j) { return only_if(j.resources().has_segment_nodes(), j.resources().segment_nodes()); }},
    {new_line, "KillOInInvalidDependent", kill_on_invalid_dependency},
    {new_line, "CpusPerTres", [](Job j) { return unless_empty(j.cpus_per_tres()); }},
    {new_line, "MemPerTres", [](Job j) { return unless_empty(j.memory_per_tres()); }},
    {new_line, "TresPerJob", [](Job j) { return unless_empty(j.tres_per_job()); }},
    {new_line, "TresPerNode", [](Job j) { return unless_empty(j.tres_per_node()); }},
    {new_line, "TresPerSocket", [](Job j) { return unless_empty(j.tres_per_socket()); }},
    {new_line, "TresPerTask", [](Job j) { return unless_empty(j.tres_per_task()); }},
    {new_line, "MailUser", mail_user},
    {same_line, "MailType", mail_events},
};

std::string share_text(const pb::NodeShare& share) {
  std::vector<std::string> gres;
  for (const pb::GresShare& kind : share.gres()) gres.push_back(view::gres_text(kind));
  std::vector<std::string> ids;
  for (int at = 0; at + 1 < share.cpu_ranges_size(); at += 2) {
    const std::uint32_t first = share.cpu_ranges(at);
    const std::uint32_t last = share.cpu_ranges(at + 1);
    ids.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return fmt::format("CPU_IDs={} Mem={} GRES={}", join(ids), share.memory_mib(), join(gres));
}

// A line for each run of nodes on which the job holds the same.
void add_shares(Record& record, const pb::Allocation& allocation) {
  for (int next = 0; next < allocation.shares_size();) {
    const std::string held = share_text(allocation.shares(next));
    std::vector<std::string> nodes;
    while (next < allocation.shares_size() && share_text(allocation.shares(next)) == held) {
      nodes.push_back(allocation.shares(next++).node());
    }
    record.break_line();
    record.add("  Nodes", fmt::format("{} {}", fold_hostlist(nodes), held));
  }
}

}  // namespace

std::string describe_job(Job job, const Style& style) {
  Record record(style);
  record.add(kJobKeys, job);
  if (style.details) add_shares(record, job.record().allocation());
  return record.add(kLaterJobKeys, job).text();
}

Result<> load_jobs(const Query& query, pb::JobQuery wanted, view::JobList& list) {
  if (query.name) {
    ALLOT_ASSIGN(*wanted.mutable_filter()->add_jobs(), model::parse_selector(*query.name));
  }
  wanted.set_with_hidden(query.style.all || query.name);
  ALLOT_TRY(list.load(query.client, wanted));
  if (query.name && !list.any_selected()) return fail(Fault::invalid_job_id);
  return {};
}

int report_load_failure(const Query& query, std::string_view call, const Error& error) {
  return query.style.quiet && error.fault == Fault::invalid_job_id ? 1
                                                                   : listing::report_failed_call(call, error);
}

int show_jobs(const Query& query) {
  if (query.name && !model::parse_selector(*query.name))
    return report_load_failure(query, "scontrol_print_job", fail(Fault::invalid_job_id).value());
  pb::JobQuery wanted;
  wanted.set_with_invocation(true);
  wanted.set_with_expected_start(true);
  view::JobList list;
  list.context().expand_patterns = true;
  if (const auto loaded = load_jobs(query, std::move(wanted), list); !loaded)
    return report_load_failure(query, "slurm_load_jobs", loaded.error());
  if (list.jobs().empty())
    return query.name ? report_not_found(query, "Job", *query.name) : report_none(query, "jobs");
  for (Job job : list.jobs()) print(describe_job(job, query.style));
  return 0;
}

}  // namespace allot::cli::show
