#include "core/shapes.h"

#include <algorithm>

#include "base/text.h"
#include "core/accrual.h"
#include "core/parties.h"
#include "core/reserved_jobs.h"

namespace allot::core {
namespace {

sched::Credentials credentials_of(const State& state, const Job& job, const pb::Submission& submission) {
  const pb::JobRequest& request = submission.request();
  const pb::JobRecord& record = job.record();
  const sched::Party party = party_of(state, submission);
  return {.job = job.key(),
          .rank = record.rank(),
          .task = job.tasks.empty() ? 0 : job.tasks.first(),
          .set_priority = request.priority(),
          .nice = request.nice(),
          .aging_since = aging_since(state, job),
          .party = party,
          .site_factor = request.site_factor(),
          .earned = job.earned && job.earned->party == party ? job.earned->points : 0};
}

}  // namespace

sched::Reading read_as(const State& state, const pb::Submission& submission, sched::Reading reading) {
  reading.party = party_of(state, submission);
  reading.grants = {.time = submission.has_granted_time(), .qos = submission.has_granted_qos()};
  return reading;
}

Shapes shapes_for(State& state, const pb::Submission& submission, sched::Reading reading) {
  const pb::JobRequest& request = submission.request();
  sched::Scheduler& scheduler = *state.scheduler;
  reading = read_as(state, submission, reading);
  sched::Reading wish = reading;
  wish.takes_preference = true;
  wish.only_for = {};
  Shapes shapes;
  for (const std::string& reservation : reservations_for(state, submission)) {
    for (const std::string_view partition : split_list(request.partitions())) {
      if (scheduler.find_partition(partition) == nullptr) continue;
      if (!may_use_in(state, reservation, Uid{submission.uid()}, partition)) continue;
      shapes.push_back(scheduler.shape_for(request, partition, reservation, reading));
      if (request.resources().prefer().empty() || shapes.back()->obstacle) continue;
      shapes.push_back(scheduler.shape_for(request, partition, reservation, wish));
    }
  }
  if (shapes.size() > 1) std::ranges::stable_sort(shapes, std::greater{}, likelihood);
  return shapes;
}

int likelihood(const std::shared_ptr<sched::Shape>& shape) {
  if (shape->is_wish) return -1;
  return shape->obstacle ? static_cast<int>(shape->obstacle->kind) : INT_MAX;
}

const Shapes& shapes_of(State& state, Submission& submission) {
  const std::uint64_t generation = state.parties.generation;
  if (std::exchange(submission.shapes_generation, generation) != generation || submission.shapes.empty())
    submission.shapes = shapes_for(state, submission.record());
  return submission.shapes;
}

Time insists_until(const State& state, const Job& job) {
  const pb::JobRequest& request = job.request();
  if (request.resources().switches() == 0 || !job.record().has_eligible_ms()) return Time{};
  const std::chrono::seconds most = state.settings().max_switch_wait;
  const std::chrono::seconds asked{request.switch_wait_seconds()};
  return from_ms(job.record().eligible_ms()) +
         (request.has_switch_wait_seconds() ? std::min(asked, most) : most);
}

sched::Candidate candidate_for(State& state, const Job& job) {
  if (insists_until(state, job) > state.now) return candidate_for(state, job, job.submission->record());
  return {credentials_of(state, job, job.submission->record()), shapes_of(state, *job.submission)};
}

sched::Candidate candidate_for(State& state, const Job& job, const pb::Submission& revision) {
  return {credentials_of(state, job, revision),
          shapes_for(state, revision, {insists_until(state, job) > state.now})};
}

std::uint32_t priority_of(State& state, const Job& job) {
  if (job.record().hold() != pb::NOT_HELD) return 0;
  if (job.request().priority() > 0) return job.request().priority();
  const bool is_recalculated = state.settings().priority.calculate_running && job.is_underway();
  if (job.record().has_priority() && !is_recalculated) return job.record().priority();
  const sched::Credentials credentials = credentials_of(state, job, job.submission->record());
  std::uint32_t highest =
      is_recalculated && state.settings().priority.increase_only ? job.record().priority() : 1;
  for (const auto& shape : shapes_of(state, *job.submission)) {
    if (!is_recalculated || shape->partition().spec.name() == job.record().partition())
      highest = std::max(highest, state.scheduler->priority_of(credentials, *shape));
  }
  return highest;
}

std::vector<pb::PriorityFactors> priority_factors_of(const State& state, const Job& job) {
  std::vector<pb::PriorityFactors> all;
  if (!job.entries.queued) return all;
  for (const auto& shape : job.entries.queued->shapes) {
    if (std::ranges::count(all, shape->partition().spec.name(), &pb::PriorityFactors::partition_name) == 0)
      all.push_back(state.scheduler->factors_of(job.entries.queued->credentials, *shape));
  }
  return all;
}

}  // namespace allot::core
