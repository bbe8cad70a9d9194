// The checks on what users are told, and on what runs.

#include "simulation/referee.h"

#include <algorithm>

namespace allot::simulation {

bool is_underway(const pb::JobRecord& job) {
  return job.state() == pb::RUNNING || job.state() == pb::SUSPENDED;
}

bool has_ended(const pb::JobRecord& job) {
  return job.state() != pb::PENDING && !is_underway(job) && !job.completing();
}

const pb::JobRecord* Referee::stored(const Attempt& attempt) const {
  const auto found = attempts_.find(attempt);
  return found == attempts_.end() ? nullptr : &found->second;
}

void Referee::submission_acknowledged(const std::string& name, std::uint32_t job_id) {
  world_.count("submissions acknowledged");
  const std::uint32_t stored_id = submissions_.at(name).job_id;
  world_.require(stored_id == job_id, "lost", "{} was acknowledged as job {}, and the store has {}", name,
                 job_id, stored_id == 0 ? "none" : std::to_string(stored_id));
}

void Referee::cancel_acknowledged(std::uint32_t job_id) {
  const bool is_stored = std::ranges::any_of(attempts_, [&](const auto& entry) {
    const pb::JobRecord& job = entry.second;
    return (job.id() == job_id || job.array_id() == job_id || job.het_id() == job_id) &&
           job.has_cancelled_by();
  });
  world_.require(is_stored, "lost", "the cancelling of job {} was acknowledged, and is not stored", job_id);
}

void Referee::started(const pb::Launch& launch) {
  const pb::StepRef& ref = launch.ref();
  const std::string label = label_of(ref);
  world_.count(ref.has_step() ? "extern steps started" : "scripts started");
  const bool is_first =
      ever_started_.emplace(attempt_of(ref), ref.has_step(), ref.has_step() ? launch.node() : "").second;
  world_.require(is_first, "twice", "{} starts for the second time", label);
  const pb::JobRecord* job = stored(attempt_of(ref));
  world_.require(job != nullptr && job->has_start_ms(), "lost", "{} starts, and the store does not know",
                 label);
  world_.require(ref.has_step() || job == nullptr || !job->has_batch_result(), "overlap",
                 "{} starts after its end has been stored", label);
  check_overlap(launch);
  alive_[{attempt_of(ref), ref.has_step(), launch.node()}] = launch.job_share();
  check_room(launch.node());
}

// Without fencing, two scripts of a job may run at once only if a record says that they may.
void Referee::check_overlap(const pb::Launch& launch) {
  const Attempt own = attempt_of(launch.ref());
  for (const auto& [run, share] : alive_) {
    const auto& [other, is_extern, node] = run;
    if (other.first != own.first || other == own) continue;
    bool is_excused = is_extern || launch.ref().has_step();
    for (Attempt later = std::max(own, other); later > std::min(own, other); --later.second)
      is_excused |= stored(later) != nullptr && stored(later)->may_overlap();
    world_.count("overlaps without fencing");
    world_.require(is_excused && !is_fenced_, "overlap", "{} starts while attempt {} runs on {}",
                   label_of(launch.ref()), other.second, node);
  }
}

// A suspended job lends its CPUs, but each CPU comes with its part of the memory.
void Referee::check_room(const std::string& node) {
  std::set<Attempt> counted;
  std::uint64_t memory = 0;
  std::uint64_t gpus = 0;
  for (const auto& [run, share] : alive_) {
    if (std::get<std::string>(run) != node || !counted.insert(std::get<Attempt>(run)).second) continue;
    memory += share.memory_mib();
    for (const pb::GresShare& gres : share.gres()) gpus += gres.count();
  }
  world_.require(memory <= kMemoryOfANode && gpus <= kGpusOfANode, "allocation",
                 "what runs on {} was given {} MiB and {} GPUs", node, memory, gpus);
}

void Referee::exited(const pb::StepRef& ref, std::uint32_t exit_code) {
  exit_codes_[attempt_of(ref)] = exit_code;
}

void Referee::stopped(const std::string& node, const pb::StepRef& ref) {
  alive_.erase({attempt_of(ref), ref.has_step(), node});
}

void Referee::forgotten(const pb::StepRef& ref) {
  const pb::JobRecord* job = stored(attempt_of(ref));
  world_.require(ref.has_step() || (job != nullptr && !is_underway(*job)), "lost",
                 "the result of {} is forgotten before it is stored", label_of(ref));
}

void Referee::fenced(const std::string& node) {
  for (const pb::JobRecord* job : unfinished_jobs()) {
    const bool is_there = std::ranges::count(job->allocation().shares(), node, &pb::NodeShare::node) > 0;
    world_.require(!is_there || !is_underway(*job), "fenced", "{} is fenced under {}.{}", node, job->key(),
                   job->attempt());
  }
}

std::vector<const pb::JobRecord*> Referee::unfinished_jobs() const {
  std::vector<const pb::JobRecord*> unfinished;
  for (const auto& [key, job] : jobs_) {
    if (const pb::JobRecord* record = stored({key, job.attempt}); !has_ended(*record))
      unfinished.push_back(record);
  }
  return unfinished;
}

Time Referee::end_of_pauses() const {
  Time end{};
  for (const pb::JobRecord* job : unfinished_jobs())
    end = std::max(end, from_ms(stored_submissions_.at(job->submission_key()).request().begin_ms()));
  return end;
}

}  // namespace allot::simulation
