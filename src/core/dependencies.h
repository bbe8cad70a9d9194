#pragma once

#include "core/state.h"

// A term's outcome is written into the dependent job when it becomes known, so it outlasts the job it names.
namespace allot::core {

// Reads --dependency. `dependent` is the job that is to have them, if it exists yet.
Result<pb::Dependencies> parse_dependencies(State& state, std::string_view text, const Job* dependent);

pb::DependencyTerm::Status overall_status(const pb::Dependencies& dependencies);

// For track() and untrack().
void watch_dependencies(State& state, const Job& job);
void unwatch_dependencies(State& state, const Job& job);

// Has a job's new dependencies compared with all that has happened so far.
void review_new_dependencies(State& state, const Job& job);

// Has the `singleton` jobs that may have waited for one of this name reviewed.
void review_singletons(State& state, Uid owner, const std::string& name);

// For follow-ups: a job has started or ended, and a dependent's terms are to be brought up to date.
void inform_dependents(State& state, const Job& job);
void review_dependencies(State& state, Job& job);

}  // namespace allot::core
