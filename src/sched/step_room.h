#pragma once

#include <optional>
#include <vector>

#include "sched/demand.h"

namespace allot::sched {

// What a step asks of each of its nodes, with what follows from its job filled in.
struct StepNeed {
  std::uint32_t cpus_per_task = 1;
  std::uint32_t cpus_per_gpu = 0;
  std::uint32_t threads_per_core = 0;
  std::uint32_t tasks_per_core = 0;
  bool is_exact = false;  // Otherwise it takes all of the job's CPUs on a node.
  bool overcommits = false;
  bool holds_gres = false;                    // It only sees those that came unasked with a whole node.
  std::optional<MemoryNeed> memory;           // None: the job's, which it shares with other steps.
  std::optional<std::vector<GresNeed>> gres;  // None: all of the job's.

  const GresNeed* gpus_in_all() const;  // The one that is counted for the whole step, if any.
};

// What one node is to give a step.
struct StepPart {
  std::uint32_t tasks = 1;
  std::uint64_t gpus = 1;  // Its part of StepNeed::gpus_in_all().
};

// What other steps leave of a job's share of one node.
class StepRoom {
 public:
  // The share must outlive this.
  StepRoom(const pb::NodeShare& job_share, std::uint32_t threads_in_a_core);

  const pb::NodeShare& job_share() const { return *job_share_; }
  void take(const pb::NodeShare& step_share, bool with_memory, bool with_gres);

  // The failure gives what is wanted and what there is.
  Result<> check(const StepNeed& need, StepPart part) const;
  std::uint32_t most_tasks(const StepNeed& need, std::uint32_t limit) const;
  std::uint64_t count_of(const GresNeed& need) const;

  // The part must have passed check().
  pb::NodeShare carve(const StepNeed& need, StepPart part) const;

 private:
  std::uint64_t threads_for(const StepNeed& need, StepPart part) const;
  std::uint64_t memory_for(const StepNeed& need, StepPart part) const;
  std::uint64_t gpus_for(const StepNeed& need, StepPart part) const;
  Result<> check_gres(const StepNeed& need, StepPart part) const;

  const pb::NodeShare* job_share_;
  std::uint32_t threads_in_a_core_;
  std::vector<std::uint32_t> cpus_;
  std::uint64_t memory_mib_;
  std::vector<pb::GresShare> gres_;
  bool has_cpus_taken_ = false;
  bool has_gres_taken_ = false;
};

}  // namespace allot::sched
