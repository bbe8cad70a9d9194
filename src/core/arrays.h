#pragma once

#include <functional>

#include "core/state.h"

// An array is one folded record until something sets tasks apart. As in Slurm, a task that is split off gets
// a new id, and the last one left has the array's.
namespace allot::core {

struct ArraySpec {
  TaskSet tasks;
  std::uint32_t throttle = 0;
};

// `0-99:3%10`.
Result<ArraySpec> parse_array(std::string_view text, std::uint32_t max_array_size);

// Takes in a stored or a new array.
Result<> add_array(State& state, const pb::ArrayRecord& record);

// Sets the tasks of a job that is not being tracked.
void assign_tasks(Job& job, TaskSet tasks);
void list_in_array(const Job& job);  // For one that is restored with its tasks.

// The record that holds just these of the job's tasks: the job itself, or a new one.
Job& split_off(State& state, Job& job, const TaskSet& tasks);

// A copy of a folded job's record with a new id, for add_job() to give some of its tasks.
pb::JobRecord offshoot_of(State& state, const Job& job);

// The members that hold any of these tasks.
std::vector<Job*> members_holding(const State& state, const Array& array, const TaskSet& tasks);

// For track(), untrack() and purge().
void enter_array(State& state, const Job& job);
void leave_array(const Job& job);
void note_purged_task(State& state, const Job& job, bool has_succeeded);

// Queues as many throttled members as now have room.
void ease_throttle(State& state, Array& array);

// What `sbatch --wait` exits with: 0 only if the job COMPLETED, and for an array the highest of its tasks'.
std::uint32_t exit_status_of(const pb::JobRecord& job);
std::uint32_t exit_status_of(const State& state, const Array& array);

}  // namespace allot::core
