#pragma once

#include <optional>
#include <unordered_set>

#include "core/state.h"
#include "sched/findings.h"
#include "why.pb.h"

// The parts of an explanation. None of them changes any record, and each bounds its own work.
namespace allot::core {

// Who asks, which decides what may be named.
struct Inquiry {
  State& state;
  const Actor& actor;

  pb::Mention mention(const Job& job) const;
  pb::Mention mention(const sched::Claimant& claimant) const;
};

// Counts each claimant once, and keeps the first few.
class Claimants {
 public:
  void add(const std::vector<sched::Claimant>& claimants);
  bool empty() const { return first_.empty(); }
  pb::Mentions mentions(const Inquiry& inquiry) const;

 private:
  std::unordered_set<const void*> seen_;
  std::vector<sched::Claimant> first_;
};

inline constexpr int kMostMentioned = 3;

// The waiting job to be explained, or one task of it.
struct Waiter {
  const Job& job;
  std::uint32_t task = 0;

  bool is_first_task() const { return job.tasks.empty() || job.tasks.first() == task; }

  // Its place in the queue with this submission, were nothing to keep it from the scheduler.
  sched::Candidate candidate(State& state, const pb::Submission& submission) const;
};

void explain_dependencies(const Inquiry& inquiry, const Job& job, pb::Explanation& explanation);
void explain_priority(const Inquiry& inquiry, const sched::Candidate& candidate, const sched::Shape& shape,
                      pb::Prospect& prospect);

// Every limit that holds a start back. `named` is the one that the scheduler gives as the reason.
void explain_limits(const Inquiry& inquiry, const Job& job, const sched::Ask& ask,
                    const pb::BindingLimit& named, pb::Prospect& prospect);

// When the limits of one of the prospects all have room, if the ends of jobs bring that about.
std::optional<Time> end_of_limits(const pb::Explanation& explanation);

// Whether the job is the scheduler's to start. A task may stay queued for a while after its array has filled.
inline bool is_ready(const Job& job) {
  return job.entries.queued && (job.array == nullptr || !job.array->is_full());
}

// Whether the shape has no obstacle, and no reservation that has yet to begin or is gone.
bool is_open_now(const sched::Shape& shape, Time now);

Result<pb::Idleness> explain_idleness(const Inquiry& inquiry);

}  // namespace allot::core
