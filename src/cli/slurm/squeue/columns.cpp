#include "cli/slurm/squeue/columns.h"

#include <algorithm>

namespace allot::cli::squeue {
namespace {

using listing::Cell;
using listing::kOfEachRow;
using listing::kWholeHeading;
using model::Stream;
using view::count_or_any;
using view::or_else;
using view::or_null;
using view::timestamp;
using Job = const view::JobView&;

// By array, then by index, with the tasks that are still folded after the others.
std::int64_t id_rank(Job job) {
  return std::int64_t{job.array_id()} << 31U |
         job.task().value_or(job.record().has_array_tasks() ? INT32_MAX : 0);
}

Cell task_index(Job job) {
  return Cell::ranked(job.task().value_or(UINT32_MAX), or_else(job.task_label(), "N/A"));
}

Cell start_time(Job job) {
  constexpr std::int64_t kAfterAnyTime = Cell::kLast - UINT32_MAX;
  const auto start = job.start_time();
  return start ? timestamp(start) : Cell::ranked(kAfterAnyTime + job.id(), "N/A");
}

Cell end_time(Job job) {
  const auto end = job.end_time();
  return !end && job.start_time() ? Cell::ranked(Cell::kLast, "NONE") : timestamp(end);
}

Cell time_used(Job job) { return view::short_duration(job.run_time()).whole(); }

Cell time_limit(Job job) {
  const std::uint32_t limit = job.record().time_limit_minutes();
  return limit == kUnlimited ? view::short_limit(limit) : view::short_limit(limit).whole();
}

Cell time_left(Job job) {
  const std::uint32_t limit = job.record().time_limit_minutes();
  if (limit == kUnlimited) return view::short_limit(limit);
  const std::chrono::seconds left = std::chrono::minutes{limit} - job.run_time();
  return left.count() < 0 ? Cell::ranked(left.count(), "INVALID") : view::short_duration(left).whole();
}

Cell pending_time(Job job) {
  return (whole_seconds(job.last_considered()) - whole_seconds(from_ms(job.record().submit_ms()))).count();
}

Cell nodes_or_reason(Job job) {
  if (job.awaits_prolog()) return "(" + job.reason() + ")";
  switch (job.state()) {
    case pb::PENDING:
    case pb::FAILED:
    case pb::TIMEOUT:
    case pb::OUT_OF_MEMORY:
    case pb::DEADLINE: return "(" + job.reason() + ")";
    default: return Cell::hosts(job.node_list()).whole();
  }
}

Cell sockets_cores_threads(Job job) {
  const pb::Resources& wanted = job.resources();
  return fmt::format("{}:{}:{}", count_or_any(wanted.min_sockets_per_node()).text(),
                     count_or_any(wanted.min_cores_per_socket()).text(),
                     count_or_any(wanted.threads_per_core()).text());
}

Cell most_nodes(Job job) {
  return job.placed() ? job.node_count() : std::max(job.node_count(), job.resources().max_nodes());
}

Cell tasks_per_core(Job job) {
  return job.resources().has_tasks_per_core() ? Cell(job.resources().tasks_per_core()) : Cell("N/A");
}

Cell if_heterogeneous(Job job, Cell cell) {
  return job.record().has_het_id() ? std::move(cell) : Cell("N/A");
}

Cell cluster(Job job) { return job.context().cluster; }
Cell partition(Job job) { return job.partition(); }
Cell user_name(Job job) { return job.submission().user(); }
Cell user_id(Job job) { return job.submission().uid(); }

template <Stream kStream>
Cell path_of(Job job) {
  return job.stream_path(kStream);
}

constexpr listing::Column<view::JobView> kJobColumns[] = {
    {{'a', "Account", "ACCOUNT", kBrief}, [](Job j) { return or_null(j.request().account()); }},
    {{0, "AccrueTime", "ACCRUE_TIME"}, [](Job j) { return timestamp(j.accrue_time()); }},
    {{0, "admin_comment", "ADMIN_COMMENT"}, [](Job j) { return or_null(j.request().admin_comment()); }},
    {{0, "AllocNodes", "ALLOC_NODES", kInvocation},
     [](Job j) { return or_null(j.invocation().submit_host()); }},
    {{0, "AllocSID", "ALLOC_SID", kInvocation}, [](Job j) { return j.invocation().submit_session(); }},
    {{'F', "ArrayJobID", "ARRAY_JOB_ID", kBrief | kOfEachRow}, [](Job j) { return j.array_id(); }},
    {{'K', "ArrayTaskID", "ARRAY_TASK_ID", kBrief}, task_index},
    {{0, "AssocID", "ASSOC_ID"}, [](Job j) { return j.submission().association_id(); }},
    {{0, "BatchFlag", "BATCH_FLAG"}, [](Job j) { return j.is_batch() ? "1" : "0"; }},
    {{'B', "BatchHost", "EXEC_HOST", kBrief},
     [](Job j) { return j.placed() ? Cell::hosts(j.batch_host()) : Cell::ranked(-1, "n/a"); }},
    {{0, "BoardsPerNode", "BOARDS_PER_NODE"}, "0"},
    {{0, "BurstBuffer", "BURST_BUFFER"}, "(null)"},
    {{0, "BurstBufferState", "BURST_BUFFER_STATE"}, "(null)"},
    {{0, "Cluster", "CLUSTER"}, cluster},
    {{0, "ClusterFeature", "CLUSTER_FEATURES"}, "(null)"},
    {{'o', "Command", "COMMAND", kInvocation}, [](Job j) { return or_null(j.command_line()); }},
    {{'k', "Comment", "COMMENT"}, [](Job j) { return or_null(j.request().comment()); }},
    {{0, "Container", "CONTAINER"}, "(null)"},
    {{0, "ContainerID", "CONTAINER_ID"}, "(null)"},
    {{0, "ContainerType", "CONTAINER_TYPE"}, "(null)"},
    {{'O', "Contiguous", "CONTIGUOUS"}, [](Job j) { return j.resources().contiguous() ? "1" : "0"; }},
    {{'I', "Cores", "CORES_PER_SOCKET"},
     [](Job j) { return count_or_any(j.resources().min_cores_per_socket()); }},
    {{'X', "CoreSpec", "CORE_SPEC"}, "N/A"},
    {{0, "cpus-per-task", "CPUS_PER_TASK"}, [](Job j) { return j.cpus_per_task(); }},
    {{0, "cpus-per-tres", "CPUS_PER_TRES"}, [](Job j) { return or_else(j.cpus_per_tres(), "N/A"); }},
    {{0, "CronJob", "CRON_JOB"}, "No"},
    {{0, "Deadline", "DEADLINE"}, [](Job j) { return timestamp(j.deadline()); }},
    {{0, "DelayBoot", "DELAY_BOOT"}, "0:00"},
    {{'E', "Dependency", "DEPENDENCY"},
     [](Job j) { return or_null(model::describe_dependencies(j.record().dependencies())); }},
    {{0, "DerivedEC", "DERIVED_EC"}, [](Job j) { return j.derived_exit_code(); }},
    {{0, "EligibleTime", "ELIGIBLE_TIME"}, [](Job j) { return timestamp(j.eligible_time()); }},
    {{'e', "EndTime", "END_TIME", kBrief | kExpectedStart}, end_time},
    {{0, "Exclusive", "EXCLUSIVE"}, [](Job j) { return j.exclusive(); }},
    {{'x', "ExcNodes", "EXC_NODES"}, [](Job j) { return j.resources().excluded_nodes(); }},
    {{0, "exit_code", "EXIT_CODE"}, [](Job j) { return j.exit_code(); }},
    {{'f', "Feature", "FEATURES"}, [](Job j) { return or_null(j.resources().constraint()); }},
    {{'G', "GroupID", "GROUP"}, [](Job j) { return j.submission().gid(); }},
    {{'g', "GroupName", "GROUP"}, [](Job j) { return j.submission().group(); }},
    {{0, "HetJobID", "HET_JOB_ID"}, [](Job j) { return if_heterogeneous(j, j.record().het_id()); }},
    {{0, "HetJobIDSet", "HET_JOB_ID_SET"}, [](Job j) { return if_heterogeneous(j, j.het_ids()); }},
    {{0, "HetJobOffset", "HET_JOB_OFFSET"},
     [](Job j) { return if_heterogeneous(j, j.record().component()); }},
    {{'i', "JobArrayID", "JOBID", kBrief | kOfEachRow},
     [](Job j) { return Cell::ranked(id_rank(j), j.label()); }},
    {{'A', "JobID", "JOBID", kBrief | kOfEachRow}, [](Job j) { return j.id(); }},
    {{0, "LastSchedEval", "LAST_SCHED_EVAL"}, [](Job j) { return timestamp(j.last_considered()); }},
    {{'W', "Licenses", "LICENSES"}, [](Job j) { return or_null(j.resources().licenses()); }},
    {{0, "LicensesAlloc", "LICENSES_ALLOC"}, [](Job j) { return or_null(j.allocated_licenses()); }},
    {{0, "MaxCPUs", "MAX_CPUS"}, [](Job j) { return j.cpu_count(); }},
    {{0, "MaxNodes", "MAX_NODES"}, most_nodes},
    {{0, "MCSLabel", "MCSLABEL"}, "(null)"},
    {{0, "mem-per-tres", "MEM_PER_TRES"}, [](Job j) { return or_else(j.memory_per_tres(), "N/A"); }},
    {{'c', "MinCpus", "MIN_CPUS", kBrief}, [](Job j) { return j.submission().sizing().cpus_per_node(); }},
    {{'m', "MinMemory", "MIN_MEMORY", kBrief}, [](Job j) { return j.least_memory(); }},
    {{0, "MinTime", "TIME_MIN"}, [](Job j) { return view::short_limit(j.request().time_min_minutes()); }},
    {{'d', "MinTmpDisk", "MIN_TMP_DISK"}, [](Job j) { return j.size(j.resources().tmp_disk_mib()); }},
    {{'j', "Name", "NAME", kBrief}, [](Job j) { return j.request().name(); }},
    {{0, "Network", "NETWORK"}, "(null)"},
    {{'y', "Nice", "NICE"}, [](Job j) { return j.request().nice(); }},
    {{'N', "NodeList", "NODELIST", kBrief | kWholeHeading},
     [](Job j) { return Cell::hosts(j.node_list()).whole(); }},
    {{0, "NTPerBoard", "NTASKS_PER_BOARD"}, "0"},
    {{0, "NTPerCore", "NTASKS_PER_CORE"}, tasks_per_core},
    {{0, "NTPerNode", "NTASKS_PER_NODE"}, [](Job j) { return j.resources().tasks_per_node(); }},
    {{0, "NTPerSocket", "NTASKS_PER_SOCKET"},
     [](Job j) {
       return j.resources().has_tasks_per_socket() ? Cell(j.resources().tasks_per_socket()) : Cell("N/A");
     }},
    {{'C', "NumCPUs", "CPUS", kBrief}, [](Job j) { return j.cpu_count(); }},
    {{'D', "NumNodes", "NODES", kBrief}, [](Job j) { return j.node_count(); }},
    {{0, "NumTasks", "TASKS"}, [](Job j) { return j.task_count(); }},
    {{0, "Origin", "ORIGIN"}, "NA"},
    {{0, "OriginRaw", "ORIGIN_RAW"}, "NA"},
    {{'h', "OverSubscribe", "OVER_SUBSCRIBE"}, [](Job j) { return j.oversubscribe(); }},
    {{'P', "Partition", "PARTITION", kBrief}, partition},
    {{0, "PendingTime", "PENDING_TIME"}, pending_time},
    {{0, "PreemptTime", "PREEMPT_TIME"}, [](Job j) { return timestamp(j.preempt_time()); }},
    {{0, "Prefer", "PREFER"}, [](Job j) { return or_null(j.resources().prefer()); }},
    {{'p', "Priority", "PRIORITY", kBrief | kOfEachRow},
     [](Job j) { return view::priority_fraction(j.priority()); }},
    {{'Q', "PriorityLong", "PRIORITY", kBrief | kOfEachRow}, [](Job j) { return j.priority(); }},
    {{0, "Profile", "PROFILE"}, "NotSet"},
    {{'q', "QOS", "QOS", kBrief}, [](Job j) { return or_null(j.request().qos()); }},
    {{'r', "Reason", "REASON", kBrief}, [](Job j) { return j.reason(); }},
    {{'R', "ReasonList", "NODELIST(REASON)", kBrief | kWholeHeading}, nodes_or_reason},
    {{0, "Reboot", "REBOOT"}, "0"},
    {{'n', "ReqNodes", "REQ_NODES"}, [](Job j) { return j.resources().required_nodes(); }},
    {{0, "ReqSwitch", "REQ_SWITCH"}, [](Job j) { return j.resources().switches(); }},
    {{0, "Requeue", "REQUEUE"}, [](Job j) { return j.request().requeue(); }},
    {{'v', "Reservation", "RESERVATION"}, [](Job j) { return or_null(j.reservation()); }},
    {{0, "ResizeTime", "RESIZE_TIME"}, "N/A"},
    {{0, "RestartCnt", "RESTART_COUNT"}, [](Job j) { return j.record().attempt(); }},
    {{'Y', "SchedNodes", "SCHEDNODES", kBrief | kExpectedStart},
     [](Job j) { return or_null(j.record().planned_nodes()); }},
    {{'z', "SCT", "S:C:T"}, sockets_cores_threads},
    {{0, "SegmentSize", "SEGMENT_SIZE"}, [](Job j) { return j.resources().segment_nodes(); }},
    {{0, "SiblingsActive", "ACTIVE_SIBLINGS"}, "NA"},
    {{0, "SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW"}, "NA"},
    {{0, "SiblingsViable", "VIABLE_SIBLINGS"}, "NA"},
    {{0, "SiblingsViableRaw", "VIABLE_SIBLINGS_RAW"}, "NA"},
    {{'s', "Sluid", "SLUID"}, "N/A"},
    {{'H', "Sockets", "SOCKETS_PER_NODE"},
     [](Job j) { return count_or_any(j.resources().min_sockets_per_node()); }},
    {{0, "SPerBoard", "SOCKETS_PER_BOARD"}, "0"},
    {{'S', "StartTime", "START_TIME", kBrief | kOfEachRow | kExpectedStart}, start_time},
    {{'T', "State", "STATE", kBrief}, [](Job j) { return j.state_name(); }},
    {{'t', "StateCompact", "ST", kBrief}, [](Job j) { return j.state_code(); }},
    {{0, "StdErr", "STDERR", kInvocation}, path_of<Stream::error>},
    {{0, "StdIn", "STDIN", kInvocation}, path_of<Stream::input>},
    {{0, "StdOut", "STDOUT", kInvocation}, path_of<Stream::output>},
    {{'V', "SubmitTime", "SUBMIT_TIME"}, [](Job j) { return timestamp(from_ms(j.record().submit_ms())); }},
    {{0, "system_comment", "SYSTEM_COMMENT"}, "(null)"},
    {{'J', "Threads", "THREADS_PER_CORE"},
     [](Job j) { return count_or_any(j.resources().threads_per_core()); }},
    {{'L', "TimeLeft", "TIME_LEFT", kBrief}, time_left},
    {{'l', "TimeLimit", "TIME_LIMIT", kBrief}, time_limit},
    {{'M', "TimeUsed", "TIME", kBrief}, time_used},
    {{0, "tres-alloc|tres", "TRES_ALLOC"}, [](Job j) { return j.tres(); }},
    {{0, "tres-bind", "TRES_BIND"}, "N/A"},
    {{0, "tres-freq", "TRES_FREQ"}, "N/A"},
    {{0, "tres-per-job", "TRES_PER_JOB"}, [](Job j) { return or_else(j.tres_per_job(), "N/A"); }},
    {{'b', "tres-per-node|gres", "TRES_PER_NODE", kBrief},
     [](Job j) { return or_else(j.tres_per_node(), "N/A"); }},
    {{0, "tres-per-socket", "TRES_PER_SOCKET"}, [](Job j) { return or_else(j.tres_per_socket(), "N/A"); }},
    {{0, "tres-per-task", "TRES_PER_TASK"}, [](Job j) { return or_else(j.tres_per_task(), "N/A"); }},
    {{'U', "UserID", "UID", kBrief}, user_id},
    {{'u', "UserName", "USER", kBrief}, user_name},
    {{0, "Wait4Switch", "WAIT4SWITCH"},
     [](Job j) { return view::short_duration(std::chrono::seconds{j.request().switch_wait_seconds()}); }},
    {{'w', "WCKey", "WCKEY"}, [](Job j) { return or_null(j.wckey()); }},
    {{'Z', "WorkDir", "WORK_DIR", kInvocation}, [](Job j) { return j.invocation().work_dir(); }},
};

constexpr listing::Column<view::JobView> kStepColumns[] = {
    {{0, "ArrayJobID", "ARRAY_JOB_ID"}, [](Job j) { return j.record().array_id(); }},
    {{0, "ArrayTaskID", "ARRAY_TASK_ID"}, task_index},
    {{0, "Cluster", "CLUSTER"}, cluster},
    {{0, "Container", "CONTAINER"}, "(null)"},
    {{0, "ContainerID", "CONTAINER_ID"}, "(null)"},
    {{0, "ContainerType", "CONTAINER_TYPE"}, "(null)"},
    {{0, "CPUFreq", "CPU_FREQ"}, "0-0:0"},
    {{0, "cpus-per-tres", "CPUS_PER_TRES"}, [](Job j) { return or_null(j.cpus_per_tres()); }},
    {{0, "JobID", "JOB_ID"}, [](Job j) { return j.record().id(); }},
    {{0, "mem-per-tres", "MEM_PER_TRES"}, [](Job j) { return or_null(j.memory_per_tres()); }},
    {{0, "Network", "NETWORK"}, "(null)"},
    {{'N', "Nodes", "NODELIST", kWholeHeading}, [](Job j) { return Cell::hosts(j.step().node_list()); }},
    {{0, "NumCPUs", "NUM_CPUS"}, [](Job j) { return j.step().cpus(); }},
    {{'A', "NumTasks", "TASKS"}, [](Job j) { return j.step().tasks(); }},
    {{'P', "Partition", "PARTITION"}, partition},
    {{0, "ResvPort|ResvPorts", "RESERVED_PORTS"}, "(null)"},
    {{'S', "StartTime", "START_TIME"},
     [](Job j) { return timestamp(from_ms(j.step().record().start_ms())); }},
    {{0, "StdErr", "STDERR", kInvocation}, path_of<Stream::error>},
    {{0, "StdIn", "STDIN", kInvocation}, path_of<Stream::input>},
    {{0, "StdOut", "STDOUT", kInvocation}, path_of<Stream::output>},
    {{'i', "StepID", "STEPID"}, [](Job j) { return Cell::ranked(id_rank(j), j.step_label()).natural(); }},
    {{'j', "StepName|Name", "NAME"}, [](Job j) { return j.step().name(); }},
    {{0, "StepState", "STATE"}, [](Job j) { return model::state_name(j.step().state()); }},
    {{'l', "TimeLimit", "TIME_LIMIT"}, [](Job j) { return view::short_limit(j.step().time_limit()); }},
    {{'M', "TimeUsed", "TIME"},
     [](Job j) { return view::short_duration(j.step().run_time(j.context().now)).whole(); }},
    {{0, "tres-bind", "TRES_BIND"}, "(null)"},
    {{0, "tres-freq", "TRES_FREQ"}, "(null)"},
    {{'b', "tres-per-node|gres", "TRES_PER_NODE"}, [](Job j) { return or_null(j.tres_per_node()); }},
    {{0, "tres-per-socket", "TRES_PER_SOCKET"}, [](Job j) { return or_null(j.tres_per_socket()); }},
    {{0, "tres-per-step", "TRES_PER_STEP"}, [](Job j) { return or_null(j.tres_per_job()); }},
    {{0, "tres-per-task", "TRES_PER_TASK"}, [](Job j) { return or_null(j.tres_per_task()); }},
    {{'U', "UserID", "UID"}, user_id},
    {{'u', "UserName", "USER"}, user_name},
};

}  // namespace

std::span<const listing::Column<view::JobView>> job_columns() { return kJobColumns; }

std::span<const listing::Column<view::JobView>> step_columns() { return kStepColumns; }

}  // namespace allot::cli::squeue
