#include "cli/slurm/sacct/fields.h"

#include "base/timestamp.h"
#include "cli/slurm/sacct/measures.h"
#include "model/job_facts.h"
#include "model/recorded.h"
#include "model/reservation.h"

namespace allot::cli::sacct {
namespace {

using L = const Line&;
using std::to_string;
using enum Scope;
using enum Overflow;
using enum Measure;
using enum Statistic;
using enum Aspect;

std::string date(std::optional<Time> time) { return time ? format_timestamp(*time) : "Unknown"; }

std::string node_count(L line, std::uint32_t count) {
  return scaled(count, Unit::one, {.convert = line.context.settings.scaling.convert});
}

std::string start_date(L line) { return !line.start() && line.end() ? "None" : date(line.start()); }

std::string reason_text(L line) {
  const pb::Reason reason = line.reason();
  const std::string name = model::reason_name(reason);
  const bool has_cause = reason.code() == pb::Reason::LAUNCH_FAILURE ||
                         reason.code() == pb::Reason::OUT_OF_MEMORY ||
                         reason.code() == pb::Reason::CLIENT_GONE;
  const bool explained = has_cause && !reason.subject().empty();
  return explained ? fmt::format("{}: {}", name, model::reason_detail(reason)) : name;
}

template <bool kRaw>
std::string limit_text(L line) {
  const auto minutes = line.time_limit();
  if (!minutes) return "Partition_Limit";
  return kRaw && minutes != kUnlimited ? to_string(*minutes) : view::long_limit(*minutes);
}

template <model::Stream kStream>
std::string stream_text(L line) {
  return line.stream(kStream, line.context.settings.expand_patterns);
}

std::string cpu_count(L line) { return to_string(line.cpus()); }
std::string frequency(L line) { return line.is_step() && !line.step->is_numbered() ? "0" : "Unknown"; }
std::string qos_name(L line) { return model::recorded_qos(line.job, line.submission); }

// Before there was a registry, only the first QOS had a number.
std::string qos_id(L line) {
  if (line.submission.has_qos_id()) return to_string(line.submission.qos_id());
  return qos_name(line) == "normal" ? "1" : "0";
}

std::string planned_time(L line) { return format_long_duration(line.planned()); }
std::string planned_cpu(L line) {
  return format_long_duration(line.planned() * line.submission.sizing().cpus());
}
std::string planned_cpu_raw(L line) {
  return to_string(line.planned().count() * line.submission.sizing().cpus());
}

std::string submit_line(L line) {
  return line.is_step() ? line.step->request().submit_line() : line.request().invocation().submit_line();
}

std::string derived_status(L line) {
  return fmt::format("{}:{}", line.job.derived_exit_code(), line.job.derived_signal());
}

std::string total_cpu(L line) { return cpu_time_text(line.cpu_time().user_us + line.cpu_time().system_us); }
std::string first_node(L line) { return line.step->first_node(); }

template <Measure kMeasure, Statistic kStatistic, Aspect kAspect = amount>
std::string used(L line) {
  return measure_text(line, kMeasure, kStatistic, kAspect);
}

template <Statistic kStatistic, Aspect kAspect = amount>
std::string usage_in(L line) {
  return usage_in_text(line, kStatistic, kAspect);
}

template <Statistic kStatistic, Aspect kAspect = amount>
std::string usage_out(L line) {
  return usage_out_text(line, kStatistic, kAspect);
}

constexpr Field kFields[] = {
    {"Account", 10, both, [](L l) { return l.account(); }},
    {"AdminComment", 15, job, [](L l) { return l.request().admin_comment(); }},
    {"AllocCPUS", 10, both, cpu_count, spill},
    {"AllocNodes", 10, both, [](L l) { return node_count(l, l.placed() ? l.nodes() : 0); }},
    {"AllocTRES", 10, both, [](L l) { return l.allocated_tres(); }},
    {"AssocID", 7, both, [](L l) { return to_string(l.submission.association_id()); }, spill},
    {"AveCPU", 10, measured_step, used<cpu, mean>},
    {"AveCPUFreq", 10, step, "0"},
    {"AveDiskRead", 14, measured_step, used<Measure::read, mean>},
    {"AveDiskWrite", 14, measured_step, used<written, mean>},
    {"AvePages", 10, measured_step, "0"},
    {"AveRSS", 10, measured_step, used<memory, mean>},
    {"AveVMSize", 10, measured_step, "0"},
    {"BlockID", 16, job, ""},
    {"Cluster", 10, both, [](L l) { return l.context.cluster; }},
    {"Comment", 14, job, [](L l) { return l.request().comment(); }},
    {"Constraints", 19, job, [](L l) { return l.request().resources().constraint(); }},
    {"ConsumedEnergy", 14, summed, [](L l) { return energy_text(l, l.context.settings.scaling.convert); }},
    {"ConsumedEnergyRaw", 17, summed, [](L l) { return energy_text(l, false); }},
    {"Container", 19, both, ""},
    {"CPUTime", 10, both, [](L l) { return format_long_duration(l.elapsed() * l.cpus()); }, spill},
    {"CPUTimeRAW", 10, both, [](L l) { return to_string(l.elapsed().count() * l.cpus()); }, spill},
    {"DBIndex", -10, both, [](L l) { return to_string(l.job.key()); }, spill},
    {"DerivedExitCode", 15, job, derived_status},
    {"Elapsed", 10, both, [](L l) { return format_long_duration(l.elapsed()); }, spill},
    {"ElapsedRaw", 10, both, [](L l) { return to_string(l.elapsed().count()); }, spill},
    {"Eligible", 19, both, [](L l) { return date(l.eligible()); }, cut},
    {"End", 19, both, [](L l) { return date(l.end()); }, cut},
    {"Exclusive", 9, job, [](L l) { return l.request().resources().exclusive() ? "NODE" : "NO"; }},
    {"ExitCode", 8, both, [](L l) { return l.exit_code(); }},
    {"Extra", 14, job, [](L l) { return l.request().extra(); }},
    {"FailedNode", 10, job, [](L l) { return l.job.failed_node(); }},
    {"Flags", 19, job, [](L l) { return l.flags(); }},
    {"GID", 6, job, [](L l) { return to_string(l.submission.gid()); }, spill},
    {"Group", 9, job, [](L l) { return l.submission.group(); }},
    {"JobID", -12, both, [](L l) { return l.id(); }},
    {"JobIDRaw", -12, both, [](L l) { return l.raw_id(); }},
    {"JobName", 10, both, [](L l) { return l.is_step() ? l.step->name() : l.request().name(); }},
    {"Layout", 9, step, [](L l) { return std::string(l.step->layout()); }},
    {"Licenses", 10, job, [](L l) { return l.request().resources().licenses(); }},
    {"MaxDiskRead", 12, measured_step, used<Measure::read, most>},
    {"MaxDiskReadNode", 15, measured_step, used<Measure::read, most, node>},
    {"MaxDiskReadTask", 15, measured_step, used<Measure::read, most, task>},
    {"MaxDiskWrite", 12, measured_step, used<written, most>},
    {"MaxDiskWriteNode", 16, measured_step, used<written, most, node>},
    {"MaxDiskWriteTask", 16, measured_step, used<written, most, task>},
    {"MaxPages", 8, measured_step, "0"},
    {"MaxPagesNode", 12, measured_step, first_node},
    {"MaxPagesTask", 14, measured_step, "0"},
    {"MaxRSS", 10, measured_step, used<memory, most>},
    {"MaxRSSNode", 10, measured_step, used<memory, most, node>},
    {"MaxRSSTask", 10, measured_step, used<memory, most, task>},
    {"MaxVMSize", 10, measured_step, "0"},
    {"MaxVMSizeNode", 14, measured_step, first_node},
    {"MaxVMSizeTask", 14, measured_step, "0"},
    {"McsLabel", 12, job, ""},
    {"MinCPU", 10, measured_step, used<cpu, least>},
    {"MinCPUNode", 10, measured_step, used<cpu, least, node>},
    {"MinCPUTask", 10, measured_step, used<cpu, least, task>},
    {"NCPUS", 10, both, cpu_count, spill},
    {"NNodes", 8, both, [](L l) { return node_count(l, l.nodes()); }},
    {"NodeList", 15, both, [](L l) { return l.node_list(); }},
    {"NTasks", 8, step, [](L l) { return to_string(l.step->tasks()); }},
    {"OriginalSLUID", 14, job, ""},
    {"OverSubscribe", 13, job, [](L l) { return l.request().resources().oversubscribe() ? "YES" : "NO"; }},
    {"Partition", 10, job, [](L l) { return model::partition_of(l.job, l.submission); }},
    {"Planned", 10, job, planned_time, spill},
    {"PlannedCPU", 10, job, planned_cpu, spill},
    {"PlannedCPURAW", 13, job, planned_cpu_raw, spill},
    {"Priority", 10, job, [](L l) { return to_string(l.job.priority()); }, spill},
    {"QOS", 10, job, qos_name},
    {"QOSRAW", 6, job, qos_id},
    {"QOSREQ", 10, job, [](L l) { return l.request().qos(); }},
    {"Reason", 22, job, reason_text},
    {"ReqCPUFreq", 10, both, frequency},
    {"ReqCPUFreqGov", 13, both, frequency},
    {"ReqCPUFreqMax", 13, both, frequency},
    {"ReqCPUFreqMin", 13, both, frequency},
    {"ReqCPUS", 8, both, [](L l) { return to_string(l.is_step() ? l.cpus() : l.submission.sizing().cpus()); },
     spill},
    {"ReqMem", 10, job, [](L l) { return l.requested_memory(); }},
    {"ReqNodes", 8, both,
     [](L l) { return node_count(l, l.is_step() ? l.nodes() : l.submission.sizing().nodes()); }},
    {"ReqReservation", 20, job, [](L l) { return l.request().reservation(); }},
    {"ReqTRES", 10, job, [](L l) { return l.requested_tres(); }},
    {"Reservation", 20, job,
     [](L l) { return std::string(split(model::reservation_of(l.job, l.request()), ',')[0]); }},
    {"ReservationId", 8, job, ""},
    {"Restarts", 8, job, [](L l) { return to_string(l.job.attempt()); }, spill},
    {"SegmentSize", 11, job,
     [](L l) {
       const std::uint32_t nodes = l.request().resources().segment_nodes();
       return nodes == 0 ? "" : std::to_string(nodes);
     }},
    {"SLUID", 14, job, ""},
    {"Start", 19, both, start_date, cut},
    {"State", 10, both, [](L l) { return l.state(); }},
    {"StdErr", 20, job, stream_text<model::Stream::error>},
    {"StdIn", 20, job, stream_text<model::Stream::input>},
    {"StdOut", 20, job, stream_text<model::Stream::output>},
    {"Submit", 19, both, [](L l) { return date(l.submitted()); }, cut},
    {"SubmitLine", 20, both, submit_line},
    {"Suspended", 10, both, [](L l) { return format_long_duration(l.suspended()); }, spill},
    {"SystemComment", 15, job, ""},
    {"SystemCPU", 10, summed, [](L l) { return cpu_time_text(l.cpu_time().system_us); }},
    {"Timelimit", 10, job, limit_text<false>},
    {"TimelimitRaw", 10, job, limit_text<true>},
    {"TotalCPU", 10, summed, total_cpu},
    {"TRESUsageInAve", 14, measured_step, usage_in<mean>},
    {"TRESUsageInMax", 14, measured_step, usage_in<most>},
    {"TRESUsageInMaxNode", 18, measured_step, usage_in<most, node>},
    {"TRESUsageInMaxTask", 18, measured_step, usage_in<most, task>},
    {"TRESUsageInMin", 14, measured_step, usage_in<least>},
    {"TRESUsageInMinNode", 18, measured_step, usage_in<least, node>},
    {"TRESUsageInMinTask", 18, measured_step, usage_in<least, task>},
    {"TRESUsageInTot", 14, measured_step, usage_in<total>},
    {"TRESUsageOutAve", 15, measured_step, usage_out<mean>},
    {"TRESUsageOutMax", 15, measured_step, usage_out<most>},
    {"TRESUsageOutMaxNode", 19, measured_step, usage_out<most, node>},
    {"TRESUsageOutMaxTask", 19, measured_step, usage_out<most, task>},
    {"TRESUsageOutMin", 15, measured_step, usage_out<least>},
    {"TRESUsageOutMinNode", 19, measured_step, usage_out<least, node>},
    {"TRESUsageOutMinTask", 19, measured_step, usage_out<least, task>},
    {"TRESUsageOutTot", 15, measured_step, usage_out<total>},
    {"UID", 6, job, [](L l) { return to_string(l.uid()); }, spill},
    {"User", 9, job, [](L l) { return l.submission.user(); }},
    {"UserCPU", 10, summed, [](L l) { return cpu_time_text(l.cpu_time().user_us); }},
    {"WCKey", 10, job, [](L l) { return model::recorded_wckey(l.submission); }},
    {"WCKeyID", 10, job, "0"},
    {"WorkDir", 20, job, [](L l) { return l.request().invocation().work_dir(); }},
};

constexpr Field kFormerFields[] = {
    {"Reserved", 10, job, planned_time, spill},
    {"ResvCPU", 10, job, planned_cpu, spill},
    {"ResvCPURAW", 10, job, planned_cpu_raw, spill},
};

bool applies(Scope scope, L line) {
  switch (scope) {
    case job: return !line.is_step();
    case step: return line.is_step();
    case measured_step: return line.is_step() && line.step->record().usage().tasks() > 0;
    default: return true;
  }
}

}  // namespace

std::string Field::text(const Line& line) const { return applies(scope, line) ? value(line) : ""; }

std::span<const Field> all_fields() { return kFields; }

std::span<const Field> former_fields() { return kFormerFields; }

}  // namespace allot::cli::sacct
