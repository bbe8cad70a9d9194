#include "cli/slurm/sstat/readings.h"

#include <algorithm>

#include "cli/slurm/session/measure.h"

namespace allot::cli::sstat {

Result<std::vector<view::JobView>> find_steps(Client& client, const pb::JobFilter& filter,
                                              view::JobList& list) {
  pb::JobQuery query;
  *query.mutable_filter() = filter;
  query.set_with_hidden(true);
  query.set_with_steps(true);
  ALLOT_TRY(list.load(client, query));
  std::vector<view::JobView> steps = list.steps(std::vector(filter.jobs().begin(), filter.jobs().end()));
  std::ranges::sort(steps, {}, [](const view::JobView& job) {
    return std::pair(job.record().id(), view::step_order(job.step().number()));
  });
  return steps;
}

Result<std::vector<Reading>> take_readings(Client& client, const view::JobView& step) {
  ALLOT_ASSIGN(session::Measured measured,
               session::measure_step(client, step.record().id(), step.step().number()));
  std::vector<Reading> readings;
  for (int at = 0; at < measured.grant.slots_size(); ++at) {
    const pb::Grant::Slot& slot = measured.grant.slots(at);
    if (slot.ref().job_key() == step.record().key() && !slot.is_gone())
      readings.push_back({slot.share().node(), std::move(measured.slots[static_cast<std::size_t>(at)])});
  }
  return readings;
}

}  // namespace allot::cli::sstat
