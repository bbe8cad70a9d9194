// The jobs that hold resources, and those among them that preemption has suspended.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

// Calls `visit` for each holding on each of the occupant's nodes.
void visit_neighbours(const Timeline& timeline, const Occupant& occupant, const auto& visit) {
  for (const Claim& claim : occupant.claims) {
    if (claim.calendar >= timeline.usable().size()) continue;
    for (const Calendar::Edge& edge : timeline.node(claim.calendar).edges()) {
      if (edge.begins && edge.claim->occupant->holding) visit(*edge.claim->occupant);
    }
  }
}

bool has_cpus_for(const Claim& claim, const Timeline& timeline) {
  const Calendar& calendar = timeline.node(claim.calendar);
  const Amounts& used = timeline.usage().nodes[claim.calendar].amounts;
  const std::int64_t wanted = claim.amounts.cpus + claim.amounts.shared_cpus;
  const std::int64_t sharable = calendar.size() - used.cpus;
  const bool is_being_cleared = std::ranges::any_of(
      calendar.edges(), [](const Calendar::Edge& edge) { return edge.claim->occupant->is_preempting; });
  return !is_being_cleared && wanted <= sharable &&
         used.shared_cpus + wanted <= sharable * claim.occupant->holding->allocation().jobs_per_cpu();
}

}  // namespace

// Holding more frees nothing. A start tells the walk itself, and any other holding follows a release.
void Scheduler::hold(JobKey job, Holding holding) {
  const Terms terms = preemption_.terms_for(holding);
  const Occupant& occupant = timeline_.hold(job, std::move(holding), terms);
  note_terms(occupant, terms);
  for (const JobKey paused : paused_beside(occupant)) reckon_end(paused);
}

void Scheduler::note_terms(const Occupant& occupant, const Terms& terms) {
  const Time exemption_ends = occupant.holding->since + terms.exemption;
  if (terms.mode != pb::PREEMPT_OFF && exemption_ends > now_) exemptions_end_.insert(exemption_ends);
  if (occupant.holding->is_paused) paused_.emplace(-terms.level, occupant.job);
}

void Scheduler::review_preemption() {
  if (!preemption_.reread(policy_.registry)) return;
  paused_.clear();
  timeline_.revise_terms([&](const Occupant& occupant) {
    const Terms terms = preemption_.terms_for(*occupant.holding);
    note_terms(occupant, terms);
    return terms;
  });
  for (const auto& [level, job] : paused_) reckon_end(job);
}

// Those on its nodes, itself included, with the highest level first.
std::vector<JobKey> Scheduler::paused_beside(const Occupant& occupant) const {
  if (paused_.empty()) return {};
  std::set<std::pair<std::int64_t, JobKey>> found;
  visit_neighbours(timeline_, occupant, [&](const Occupant& other) {
    if (other.holding->is_paused) found.emplace(-other.terms.level, other.job);
  });
  std::vector<JobKey> jobs;
  jobs.reserve(found.size());
  for (const auto& [level, job] : found) jobs.push_back(job);
  return jobs;
}

// A paused job resumes, at the latest, when the higher jobs that have come to its nodes since have ended.
void Scheduler::reckon_end(JobKey paused) {
  const Occupant& occupant = *timeline_.find(paused);
  Time resume = now_;
  visit_neighbours(timeline_, occupant, [&](const Occupant& other) {
    const Contender rival{other.partition, other.holding->qos, other.holding->priority};
    if (preemption_.outranks(rival, occupant) && other.holding->since >= occupant.holding->paused_at)
      resume = std::max(resume, other.time.until);
  });
  timeline_.expect_resume(paused, resume);
  note_change(kAheadOfAll, true);
}

void Scheduler::release(JobKey job) {
  const Occupant& occupant = *timeline_.find(job);
  if (occupant.holding->is_paused) paused_.erase({-occupant.terms.level, job});
  note_freed(occupant);
  const std::vector<JobKey> neighbours = paused_beside(occupant);
  timeline_.release(job);
  for (const JobKey paused : neighbours) {
    if (paused != job) reckon_end(paused);
  }
  note_change(kAheadOfAll, true);
}

std::optional<Decision> Scheduler::resume_one() {
  for (auto paused = paused_.lower_bound(*resume_from_); paused != paused_.end(); ++paused) {
    const bool has_room =
        std::ranges::all_of(timeline_.find(paused->second)->claims, [&](const Claim& claim) {
          return claim.calendar >= inventory().nodes().size() || has_cpus_for(claim, timeline_);
        });
    if (!has_room) continue;
    resume_from_ = *paused;
    return Resume{paused->second};
  }
  resume_from_.reset();
  return std::nullopt;
}

}  // namespace allot::sched
