#include "cli/slurm/show/entities.h"
#include "cli/slurm/show/record.h"
#include "model/selector.h"

namespace allot::cli::show {
namespace {

using enum Place;
using Job = const view::JobView&;

Value step_tres(Job job) {
  if (!job.step().is_numbered()) return "(null)";
  return view::tres_text(job.step().tres(), job.context().tracked_tres);
}

Value step_client(Job job) {
  const pb::StepRequest& request = job.step().request();
  return fmt::format("{}:{}", view::or_null(request.submit_host()), request.submit_pid());
}

constexpr Key<view::JobView> kStepKeys[] = {
    {new_line, "StepId", [](Job j) { return j.step_label(); }},
    {same_line, "UserId", [](Job j) { return j.submission().uid(); }},
    {same_line, "StartTime", [](Job j) { return view::timestamp(from_ms(j.step().record().start_ms())); }},
    {same_line, "TimeLimit", [](Job j) { return view::long_limit(j.step().time_limit()); }},
    {new_line, "State", [](Job j) { return model::state_name(j.step().state()); }},
    {same_line, "Partition", [](Job j) { return j.partition(); }},
    {same_line, "NodeList", [](Job j) { return j.step().node_list(); }},
    {new_line, "Nodes", [](Job j) { return j.step().nodes(); }},
    {same_line, "CPUs", [](Job j) { return j.step().cpus(); }},
    {same_line, "Tasks", [](Job j) { return j.step().tasks(); }},
    {same_line, "Name", [](Job j) { return j.step().name(); }},
    {same_line, "Network", "(null)"},
    {new_line, "TRES", step_tres},
    {new_line, "ResvPorts", "(null)"},
    {new_line, "CPUFreqReq", "Default"},
    {same_line, "Dist", [](Job j) { return only_if(j.step().is_numbered(), j.step().layout()); }},
    {new_line, "SrunHost:Pid", step_client},
    {new_line, "CpusPerTres", [](Job j) { return unless_empty(j.cpus_per_tres()); }},
    {new_line, "MemPerTres", [](Job j) { return unless_empty(j.memory_per_tres()); }},
    {new_line, "TresPerStep", [](Job j) { return unless_empty(j.tres_per_job()); }},
    {new_line, "TresPerNode", [](Job j) { return unless_empty(j.tres_per_node()); }},
    {new_line, "TresPerSocket", [](Job j) { return unless_empty(j.tres_per_socket()); }},
    {new_line, "TresPerTask", [](Job j) { return unless_empty(j.tres_per_task()); }},
};

}  // namespace

std::string describe_step(Job step, const Style& style) { return Record(style).add(kStepKeys, step).text(); }

int show_steps(const Query& query) {
  pb::JobQuery wanted;
  wanted.set_with_steps(true);
  view::JobList list;
  if (const auto loaded = load_jobs(query, std::move(wanted), list); !loaded)
    return report_load_failure(query, "slurm_get_job_steps", loaded.error());
  std::vector<pb::JobSelector> named;
  if (query.name) named.push_back(model::parse_selector(*query.name).value());
  const std::vector<view::JobView> steps = list.steps(named);
  if (steps.empty())
    return query.name ? report_not_found(query, "Job step", *query.name) : report_none(query, "job steps");
  for (Job step : steps) print(describe_step(step, query.style));
  return 0;
}

}  // namespace allot::cli::show
