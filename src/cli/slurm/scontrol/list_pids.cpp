// listpids: the tasks that steps have on one node.

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "cli/slurm/scontrol/verbs.h"
#include "cli/slurm/sstat/readings.h"
#include "cli/terminal.h"
#include "model/selector.h"

namespace allot::cli::scontrol {
namespace {

std::string own_node() {
  const char* name = std::getenv("SLURMD_NODENAME");
  return name != nullptr ? name : short_hostname();
}

std::string pid_line(const auto&... cells) {
  return fmt::format("{:<8} {:<8} {:<8} {:<7} {:<8}\n", cells...);
}

std::string pid_lines(const view::JobView& job, const pb::StepResult& usage) {
  std::string text;
  for (int place = 0; place < usage.tasks_size(); ++place) {
    const pb::TaskUsage& task = usage.tasks(place);
    if (task.pid() > 0)
      text +=
          pid_line(task.pid(), job.record().id(), model::step_name(job.step().number()), place, task.rank());
  }
  return text;
}

}  // namespace

Result<> list_pids(Session& session, Arguments words) {
  if (!session.client.sibling().empty()) return fail(Fault::not_supported, "listpids on another cluster");
  const bool names_job = !words.empty() && words[0] != "*";
  const std::string node = words.size() > 1 ? words[1] : own_node();
  pb::JobFilter filter;
  filter.set_nodes(node);
  if (names_job) {
    ALLOT_ASSIGN(*filter.add_jobs(), model::parse_selector(words[0]));
  }
  view::JobList list;
  ALLOT_ASSIGN(const auto steps, sstat::find_steps(session.client, filter, list));
  std::string text;
  for (const view::JobView& step : steps) {
    const auto readings = sstat::take_readings(session.client, step);
    if (!readings) {
      const Fault fault = readings.error().fault;
      if (fault == Fault::invalid_job_id || (fault == Fault::access_denied && !names_job)) continue;
      return fail("StepId={}: {}", step.step_label(), readings.error().message);
    }
    const auto here = std::ranges::find(*readings, node, &sstat::Reading::node);
    if (here == readings->end()) continue;
    if (!here->usage)
      return fail("StepId={} on node {}: {}", step.step_label(), node, here->usage.error().message);
    text += pid_lines(step, *here->usage);
  }
  if (text.empty() && names_job) return fail("There are no steps for job {} on node {}.", words[0], node);
  if (text.empty()) return fail("No job steps exist on node {}.", node);
  print(pid_line("PID", "JOBID", "STEPID", "LOCALID", "GLOBALID") + text);
  return {};
}

}  // namespace allot::cli::scontrol
