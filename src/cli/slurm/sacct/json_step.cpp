#include "base/hostlist.h"
#include "cli/slurm/sacct/json_fields.h"
#include "cli/slurm/sacct/measures.h"

namespace allot::cli::sacct {
namespace shapes {
namespace {

// In Slurm's units: milliseconds, bytes and joules. Empty if nothing was measured.
void write_usage(S it, Statistic statistic, bool is_input, Out out) {
  const pb::StepUsage& usage = step_of(it).usage();
  model::TresTotals used;
  if (usage.tasks() > 0)
    used["fs/disk"] = amount_of(usage, is_input ? Measure::read : Measure::written, statistic);
  if (usage.tasks() > 0 && is_input) {
    used["cpu"] = amount_of(usage, Measure::cpu, statistic) / 1000;
    used["mem"] = amount_of(usage, Measure::memory, statistic) * 1024;
  }
  if (is_input && statistic == Statistic::total && usage.devices().has_energy_millijoules())
    used["energy"] = joules(usage.devices().energy_millijoules());
  it.tres.write(used, out);
}

constexpr Field<Shown> kStepFields[] = {
    kElapsed,
    kSuspended,
    kCpuTimes[0],
    kCpuTimes[1],
    kCpuTimes[2],
    kCpuTimes[3],
    kCpuTimes[4],
    kCpuTimes[5],
    {"time/start", kLimit, "When it began", [](S it, Out out) { out(it.line.start()); }},
    {"time/end", kLimit, "Unset while it runs", [](S it, Out out) { out(it.line.end()); }},
    {"time/limit", kLimit, "Its own, in minutes",
     [](S it, Out out) { out.minutes(it.line.step->time_limit()); }},
    {"exit_code", kExitCode, "The worst of its tasks'", write_exit},
    {"nodes/count", kInteger, "How many it ran on", [](S it, Out out) { out(it.line.nodes()); }},
    {"nodes/range", kText, "A host list of them", [](S it, Out out) { out(it.line.node_list()); }},
    {"nodes/list", kTexts, "Each of them",
     [](S it, Out out) {
       out.each(expand_hostlist(it.line.node_list()).value_or(std::vector<std::string>()));
     }},
    {"tasks/count", kInteger, "How many it had", [](S it, Out out) { out(it.line.step->tasks()); }},
    {"pid", kText, "Empty: see sstat", blank},
    {"CPU/requested_frequency/min", kLimit, kLacking, blank},
    {"CPU/requested_frequency/max", kLimit, kLacking, blank},
    {"CPU/governor", kText, kLacking, blank},
    {"kill_request_user", kText, "Who cancelled it", write_canceller},
    {"state", kJobStates, "One word", [](S it, Out out) { out(model::state_name(it.line.step->state())); }},
    {"statistics/energy/consumed", kLimit, "In joules, if that was measured",
     [](S it, Out out) {
       const pb::DeviceUsage& devices = step_of(it).usage().devices();
       write_if(devices.has_energy_millijoules(), joules(devices.energy_millijoules()), out);
     }},
    {"step/id", kText, "12.0 or 12.batch", [](S it, Out out) { out(it.line.raw_id()); }},
    {"step/name", kText, "Its name", [](S it, Out out) { out(it.line.step->name()); }},
    {"step/stderr", kText, "Of the batch step",
     [](S it, Out out) { write_path(it, model::Stream::error, false, out); }},
    {"step/stdin", kText, "Of the batch step",
     [](S it, Out out) { write_path(it, model::Stream::input, false, out); }},
    {"step/stdout", kText, "Of the batch step",
     [](S it, Out out) { write_path(it, model::Stream::output, false, out); }},
    {"step/stderr_expanded", kText, "As a path",
     [](S it, Out out) { write_path(it, model::Stream::error, true, out); }},
    {"step/stdin_expanded", kText, "As a path",
     [](S it, Out out) { write_path(it, model::Stream::input, true, out); }},
    {"step/stdout_expanded", kText, "As a path",
     [](S it, Out out) { write_path(it, model::Stream::output, true, out); }},
    {"task/distribution", kText, "How tasks were laid out",
     [](S it, Out out) { out(it.line.step->layout()); }},
    {"tres/requested/max", kTresList, "TRESUsageInMax, in milliseconds and bytes",
     [](S it, Out out) { write_usage(it, Statistic::most, true, out); }},
    {"tres/requested/min", kTresList, "TRESUsageInMin",
     [](S it, Out out) { write_usage(it, Statistic::least, true, out); }},
    {"tres/requested/average", kTresList, "TRESUsageInAve",
     [](S it, Out out) { write_usage(it, Statistic::mean, true, out); }},
    {"tres/requested/total", kTresList, "TRESUsageInTot",
     [](S it, Out out) { write_usage(it, Statistic::total, true, out); }},
    {"tres/consumed/max", kTresList, "TRESUsageOutMax",
     [](S it, Out out) { write_usage(it, Statistic::most, false, out); }},
    {"tres/consumed/min", kTresList, "TRESUsageOutMin",
     [](S it, Out out) { write_usage(it, Statistic::least, false, out); }},
    {"tres/consumed/average", kTresList, "TRESUsageOutAve",
     [](S it, Out out) { write_usage(it, Statistic::mean, false, out); }},
    {"tres/consumed/total", kTresList, "TRESUsageOutTot",
     [](S it, Out out) { write_usage(it, Statistic::total, false, out); }},
    {"tres/allocated", kTresList, "What it held",
     [](S it, Out out) { it.tres.write(it.line.step->tres(), out); }},
};

}  // namespace
}  // namespace shapes

constinit const api::Shape<Shown> kPastStep{"step", shapes::kStepFields};

}  // namespace allot::cli::sacct
