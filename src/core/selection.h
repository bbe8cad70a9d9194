#pragma once

#include <functional>
#include <span>
#include <unordered_set>

#include "client.pb.h"
#include "core/state.h"

// Finds the jobs that a request names.
namespace allot::core {

// All of a filter but its selectors.
class JobMatcher {
 public:
  enum class Names { exact, any_case };  // Slurm lists by the second and acts by the first.

  static Result<JobMatcher> make(const pb::JobFilter& filter, Names names = Names::exact);
  bool matches(const Job& job) const;
  bool may_match(const Job& job) const;  // As far as can be told without decoding it.

 private:
  JobMatcher(const pb::JobFilter& filter, Names names);

  const pb::JobFilter* filter_;
  Names names_;
  std::array<bool, 4> admits_phase_{};
  std::unordered_set<std::string> nodes_;
};

struct Selected {
  JobKey key{};
  TaskSet tasks;  // Those of the job's tasks that are meant.
};

// What one selector names, leaving out keys below `from` and stopping once `most` are found.
Result<std::vector<Selected>> select(State& state, const pb::JobSelector& selector, JobKey from = {},
                                     std::size_t most = SIZE_MAX);

// Visits jobs in the order of their keys, from `from` on, until `visit` returns false. If any owners are
// given, only their jobs, at no cost for the others.
void visit_jobs(const State& state, std::span<const std::uint32_t> owners, JobKey from,
                const std::function<bool(const Job&)>& visit);

// The same, newest first from `from` down, for the jobs that may match. A filter for one owner, for
// waiting jobs, or for running and suspended ones, costs nothing for the others.
void visit_newest_jobs(const State& state, const pb::JobFilter& filter, JobKey from,
                       const std::function<bool(const Job&)>& visit);

// Does something to one job. Having checked that it can, it calls `isolate` for the record to change, which
// sets the selected tasks apart from the others.
using Isolate = std::function<Job&()>;
using JobOperation = std::function<Result<>(const Job& job, const Isolate& isolate)>;
using StepOperation = std::function<Result<>(Job& job, std::uint32_t step)>;

// Applies an operation to each job that the filter selects. Without selectors those are the unfinished jobs
// that the actor may control, and any others that the filter names by owner.
Result<pb::Outcomes> for_each_selected(State& state, const Actor& actor, const pb::JobFilter& filter,
                                       const JobOperation& operation,
                                       const StepOperation& step_operation = {});

// Whether the filter has no selector or names one whole array that the actor may control, and leaves too many
// jobs to look at in one slice.
bool selects_many(State& state, const Actor& actor, const pb::JobFilter& filter);

// One slice of for_each_selected() for such a filter, from a key on, among the jobs up to a rank. Returns
// the key from which to go on, if any is left.
std::optional<JobKey> for_some_selected(State& state, const Actor& actor, const pb::JobFilter& filter,
                                        const JobOperation& operation, JobKey from, std::uint64_t last_rank,
                                        pb::Outcomes& outcomes);

}  // namespace allot::core
