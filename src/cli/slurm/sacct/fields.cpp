#include "cli/slurm/sacct/fields.h"

#include "base/timestamp.h"
#include "model/job_facts.h"
#include "model/reservation.h"

namespace allot::cli::sacct {
namespace {

using L = const Line&;
using std::to_string;
using enum Scope;
using enum Overflow;

std::string date(std::optional<Time> time) { return time ? format_timestamp(*time) : "Unknown"; }
std::string size(L line, std::uint64_t count, Unit unit) {
  return scaled(count, unit, line.context.settings.scaling);
}

std::string node_count(L line, std::uint32_t count) {
  return scaled(count, Unit::one, {.convert = line.context.settings.scaling.convert});
}

std::string start_date(L line) { return !line.start() && line.end() ? "None" : date(line.start()); }

std::string reason_text(L line) {
  const pb::Reason reason = line.reason();
  const std::string name = model::reason_name(reason);
  const bool explained = reason.code() == pb::Reason::LAUNCH_FAILURE && !reason.subject().empty();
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
  if (line.context.settings.expand_patterns) return model::stream_path(kStream, line.job, line.submission);
  const pb::Invocation& how = line.request().invocation();
  if (kStream == model::Stream::error) return how.error_pattern();
  if (kStream == model::Stream::input) return how.input_pattern().empty() ? "/dev/null" : how.input_pattern();
  if (!how.output_pattern().empty()) return how.output_pattern();
  return line.job.has_array_id() ? "slurm-%A_%a.out" : "slurm-%j.out";
}

std::string cpu_count(L line) { return to_string(line.cpus()); }
std::string frequency(L line) { return line.is_step ? "0" : "Unknown"; }
std::string energy(L line) { return line.is_step || !line.placed() ? "0" : ""; }
std::string qos_name(L line) { return line.request().qos().empty() ? "normal" : line.request().qos(); }
std::string planned_time(L line) { return format_long_duration(line.planned()); }
std::string planned_cpu(L line) {
  return format_long_duration(line.planned() * line.submission.sizing().cpus());
}
std::string planned_cpu_raw(L line) {
  return to_string(line.planned().count() * line.submission.sizing().cpus());
}

// A batch step is one task, so its least, average, greatest and total use are the same.
std::uint64_t cpu_us(L line) { return line.result().user_cpu_us() + line.result().system_cpu_us(); }
std::string cpu_used(L line) { return format_long_duration(std::chrono::seconds{cpu_us(line) / 1'000'000}); }
std::string rss(L line) { return size(line, line.result().max_rss_kib() * 1024, Unit::one); }
std::string its_node(L line) { return line.node_list(); }

std::string disk(L line, std::uint64_t bytes) {
  return scaled(bytes, Unit::one, {.forced = line.context.settings.scaling.forced.value_or(Unit::mega)});
}
std::string disk_read(L line) { return disk(line, line.result().read_bytes()); }
std::string disk_written(L line) { return disk(line, line.result().written_bytes()); }

std::string usage_in(L line) {
  return fmt::format("cpu={},energy=0,fs/disk={},mem={},pages=0,vmem=0", cpu_used(line),
                     size(line, line.result().read_bytes(), Unit::one), rss(line));
}
std::string usage_out(L line) {
  return fmt::format("energy=0,fs/disk={}", size(line, line.result().written_bytes(), Unit::one));
}
std::string usage_in_node(L line) {
  return fmt::format("cpu={0},energy={0},fs/disk={0},mem={0},pages={0},vmem={0}", line.node_list());
}
std::string usage_out_node(L line) { return fmt::format("energy={0},fs/disk={0}", line.node_list()); }
constexpr const char* kUsageInTask = "cpu=0,fs/disk=0,mem=0,pages=0,vmem=0";
constexpr const char* kUsageOutTask = "fs/disk=0";

constexpr Field kFields[] = {
    {"Account", 10, both, [](L l) { return l.account(); }},
    {"AdminComment", 15, job, [](L l) { return l.request().admin_comment(); }},
    {"AllocCPUS", 10, both, cpu_count, spill},
    {"AllocNodes", 10, both, [](L l) { return node_count(l, l.placed() ? l.nodes() : 0); }},
    {"AllocTRES", 10, both, [](L l) { return l.allocated_tres(); }},
    {"AssocID", 7, both, "0"},
    {"AveCPU", 10, measured_step, cpu_used},
    {"AveCPUFreq", 10, step, "0"},
    {"AveDiskRead", 14, measured_step, disk_read},
    {"AveDiskWrite", 14, measured_step, disk_written},
    {"AvePages", 10, measured_step, "0"},
    {"AveRSS", 10, measured_step, rss},
    {"AveVMSize", 10, measured_step, "0"},
    {"BlockID", 16, job, ""},
    {"Cluster", 10, both, [](L l) { return l.context.cluster; }},
    {"Comment", 14, job, [](L l) { return l.request().comment(); }},
    {"Constraints", 19, job, [](L l) { return l.request().resources().constraint(); }},
    {"ConsumedEnergy", 14, both, energy},
    {"ConsumedEnergyRaw", 17, both, energy},
    {"Container", 19, both, ""},
    {"CPUTime", 10, both, [](L l) { return format_long_duration(l.elapsed() * l.cpus()); }, spill},
    {"CPUTimeRAW", 10, both, [](L l) { return to_string(l.elapsed().count() * l.cpus()); }, spill},
    {"DBIndex", -10, both, [](L l) { return to_string(l.job.key()); }, spill},
    {"DerivedExitCode", 15, job, "0:0"},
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
    {"JobName", 10, both, [](L l) { return l.is_step ? "batch" : l.request().name(); }},
    {"Layout", 9, step, "Unknown"},
    {"Licenses", 10, job, [](L l) { return l.request().resources().licenses(); }},
    {"MaxDiskRead", 12, measured_step, disk_read},
    {"MaxDiskReadNode", 15, measured_step, its_node},
    {"MaxDiskReadTask", 15, measured_step, "0"},
    {"MaxDiskWrite", 12, measured_step, disk_written},
    {"MaxDiskWriteNode", 16, measured_step, its_node},
    {"MaxDiskWriteTask", 16, measured_step, "0"},
    {"MaxPages", 8, measured_step, "0"},
    {"MaxPagesNode", 12, measured_step, its_node},
    {"MaxPagesTask", 14, measured_step, "0"},
    {"MaxRSS", 10, measured_step, rss},
    {"MaxRSSNode", 10, measured_step, its_node},
    {"MaxRSSTask", 10, measured_step, "0"},
    {"MaxVMSize", 10, measured_step, "0"},
    {"MaxVMSizeNode", 14, measured_step, its_node},
    {"MaxVMSizeTask", 14, measured_step, "0"},
    {"McsLabel", 12, job, ""},
    {"MinCPU", 10, measured_step, cpu_used},
    {"MinCPUNode", 10, measured_step, its_node},
    {"MinCPUTask", 10, measured_step, "0"},
    {"NCPUS", 10, both, cpu_count, spill},
    {"NNodes", 8, both, [](L l) { return node_count(l, l.nodes()); }},
    {"NodeList", 15, both, [](L l) { return l.node_list(); }},
    {"NTasks", 8, step, "1"},
    {"OriginalSLUID", 14, job, ""},
    {"OverSubscribe", 13, job, [](L l) { return l.request().resources().oversubscribe() ? "YES" : "NO"; }},
    {"Partition", 10, job, [](L l) { return model::partition_of(l.job, l.submission); }},
    {"Planned", 10, job, planned_time, spill},
    {"PlannedCPU", 10, job, planned_cpu, spill},
    {"PlannedCPURAW", 13, job, planned_cpu_raw, spill},
    {"Priority", 10, job, [](L l) { return to_string(l.job.priority()); }, spill},
    {"QOS", 10, job, qos_name},
    {"QOSRAW", 6, job, [](L l) { return qos_name(l) == "normal" ? "1" : "0"; }},
    {"QOSREQ", 10, job, [](L l) { return l.request().qos(); }},
    {"Reason", 22, job, reason_text},
    {"ReqCPUFreq", 10, both, frequency},
    {"ReqCPUFreqGov", 13, both, frequency},
    {"ReqCPUFreqMax", 13, both, frequency},
    {"ReqCPUFreqMin", 13, both, frequency},
    {"ReqCPUS", 8, both, [](L l) { return to_string(l.is_step ? l.cpus() : l.submission.sizing().cpus()); },
     spill},
    {"ReqMem", 10, job, [](L l) { return l.requested_memory(); }},
    {"ReqNodes", 8, both, [](L l) { return node_count(l, l.is_step ? 1 : l.submission.sizing().nodes()); }},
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
    {"SubmitLine", 20, job, [](L l) { return l.request().invocation().submit_line(); }},
    {"Suspended", 10, both, [](L l) { return format_long_duration(l.suspended()); }, spill},
    {"SystemComment", 15, job, ""},
    {"SystemCPU", 10, both, [](L l) { return cpu_time_text(l.result().system_cpu_us()); }},
    {"Timelimit", 10, job, limit_text<false>},
    {"TimelimitRaw", 10, job, limit_text<true>},
    {"TotalCPU", 10, both, [](L l) { return cpu_time_text(cpu_us(l)); }},
    {"TRESUsageInAve", 14, measured_step, usage_in},
    {"TRESUsageInMax", 14, measured_step, usage_in},
    {"TRESUsageInMaxNode", 18, measured_step, usage_in_node},
    {"TRESUsageInMaxTask", 18, measured_step, kUsageInTask},
    {"TRESUsageInMin", 14, measured_step, usage_in},
    {"TRESUsageInMinNode", 18, measured_step, usage_in_node},
    {"TRESUsageInMinTask", 18, measured_step, kUsageInTask},
    {"TRESUsageInTot", 14, measured_step, usage_in},
    {"TRESUsageOutAve", 15, measured_step, usage_out},
    {"TRESUsageOutMax", 15, measured_step, usage_out},
    {"TRESUsageOutMaxNode", 19, measured_step, usage_out_node},
    {"TRESUsageOutMaxTask", 19, measured_step, kUsageOutTask},
    {"TRESUsageOutMin", 15, measured_step, usage_out},
    {"TRESUsageOutMinNode", 19, measured_step, usage_out_node},
    {"TRESUsageOutMinTask", 19, measured_step, kUsageOutTask},
    {"TRESUsageOutTot", 15, measured_step, usage_out},
    {"UID", 6, job, [](L l) { return to_string(l.uid()); }, spill},
    {"User", 9, job, [](L l) { return l.submission.user(); }},
    {"UserCPU", 10, both, [](L l) { return cpu_time_text(l.result().user_cpu_us()); }},
    {"WCKey", 10, job, [](L l) { return l.request().wckey(); }},
    {"WCKeyID", 10, job, "0"},
    {"WorkDir", 20, job, [](L l) { return l.request().invocation().work_dir(); }},
};

constexpr Field kFormerFields[] = {
    {"Reserved", 10, job, planned_time, spill},
    {"ResvCPU", 10, job, planned_cpu, spill},
    {"ResvCPURAW", 10, job, planned_cpu_raw, spill},
};

bool applies(Scope scope, L line) {
  if (scope == both || scope == job) return scope == both || !line.is_step;
  return line.is_step && (scope == step || line.result().has_max_rss_kib());
}

}  // namespace

std::string Field::text(const Line& line) const { return applies(scope, line) ? value(line) : ""; }

std::span<const Field> all_fields() { return kFields; }

std::span<const Field> former_fields() { return kFormerFields; }

}  // namespace allot::cli::sacct
