#pragma once

#include <map>
#include <set>

#include "shares.pb.h"
#include "simulation/site.h"
#include "simulation/world.h"

namespace allot::simulation {

// Holds the cluster to its promises. It reads each commit as history would, and sees what really happens on
// the machines. It asks no controller anything, and shares no books with one.
class Referee {
 public:
  Referee(World& world, bool is_fenced) : world_(world), is_fenced_(is_fenced) {}

  // In referee_records.cpp.
  void committed(const pb::Commit& commit);

  void submitted(const std::string& name, std::uint32_t tasks) { submissions_[name].tasks = tasks; }
  void submission_acknowledged(const std::string& name, std::uint32_t job_id);
  void cancel_acknowledged(std::uint32_t job_id);

  // These concern the processes of a script or an extern step.
  void started(const pb::Launch& launch);
  void exited(const pb::StepRef& ref, std::uint32_t exit_code);  // A script, of its own accord.
  void stopped(const std::string& node, const pb::StepRef& ref);
  void forgotten(const pb::StepRef& ref);  // Its claim is removed.
  void fenced(const std::string& node);    // The program takes it down now.

  std::vector<const pb::JobRecord*> unfinished_jobs() const;
  Time end_of_pauses() const;  // That requeued jobs were given.
  const std::map<std::string, pb::NodeRecord>& nodes() const { return nodes_; }

 private:
  using Attempt = std::pair<std::uint64_t, std::uint32_t>;  // The job's key, and the attempt.
  using Run = std::tuple<Attempt, bool, std::string>;       // Whether it is an extern step, and the node.

  struct Submission {
    std::uint32_t tasks = 0;
    std::uint32_t job_id = 0;  // Once it is stored.
  };
  struct Job {
    std::uint32_t attempt = 0;  // The present one.
    std::uint32_t tasks = 1;
    Submission* submission = nullptr;
    std::uint32_t association = 0;
    bool may_shrink = false;  // With --no-kill.
  };

  static Attempt attempt_of(const pb::StepRef& ref) { return {ref.job_key(), ref.attempt()}; }
  const pb::JobRecord* stored(const Attempt& attempt) const;
  void check_overlap(const pb::Launch& launch);
  void check_room(const std::string& node);

  void take_change(const pb::Change& change);
  void take_job(pb::JobRecord record);
  void check_progress(const pb::JobRecord& before, const pb::JobRecord& after);
  void check_tasks();
  void check_allocations();
  void check_usage(Time now);

  World& world_;
  bool is_fenced_;

  std::map<std::string, Submission> submissions_;  // By the job's name, which is unique.
  std::map<std::uint64_t, pb::Submission> stored_submissions_;
  std::map<std::uint64_t, Job> jobs_;
  std::map<Attempt, pb::JobRecord> attempts_;
  std::map<std::string, pb::NodeRecord> nodes_;
  std::map<std::uint64_t, pb::UsageRecord> usage_;

  std::set<Run> ever_started_;  // A script counts for no node in particular.
  std::map<Run, pb::NodeShare> alive_;
  std::map<Attempt, std::uint32_t> exit_codes_;
};

bool is_underway(const pb::JobRecord& job);
bool has_ended(const pb::JobRecord& job);

}  // namespace allot::simulation
