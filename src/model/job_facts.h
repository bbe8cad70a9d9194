#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "job.pb.h"

// What follows from a job's record, worked out the same way wherever it is shown.
namespace allot::model {

std::string_view state_name(pb::JobState state);  // RUNNING
std::string_view state_code(pb::JobState state);  // R

// Takes a name or a code, in any letter case.
std::optional<pb::JobState> parse_job_state(std::string_view text);

// Pending, running or suspended.
bool is_active(pb::JobState state);

// The state in the queue: COMPLETING until a stopped job's processes are gone.
pb::JobState shown_state(const pb::JobRecord& job);

// Slurm's word for it: Resources, JobHeldUser, `ReqNodeNotAvail, UnavailableNodes:n1`.
std::string reason_name(const pb::Reason& reason);

// A sentence with the reason's numbers or cause; empty if the name says it all.
std::string reason_detail(const pb::Reason& reason);

// 12, 12_3, 12_[4-9%2] or 12+1.
std::string job_label(const pb::JobRecord& job);

// 3 or 4-9%2; empty outside an array.
std::string task_label(const pb::JobRecord& job);

// The terms not yet fulfilled: `afterok:12(unfulfilled),afterany:13_*(failed)`.
std::string describe_dependencies(const pb::Dependencies& dependencies);
std::string_view dependency_kind_name(pb::DependencyTerm::Kind kind);

// Whole seconds of running, suspensions and jumps of the clock left out.
std::chrono::seconds run_time(const pb::JobRecord& job, Time now);

// When it ended or, if it runs under a limit, when that falls.
std::optional<Time> end_time(const pb::JobRecord& job, Time now);

// The partition that it started in, or else those that it asks for.
const std::string& partition_of(const pb::JobRecord& job, const pb::Submission& submission);

std::string node_list(const pb::Allocation& allocation);
std::uint32_t total_cpus(const pb::Allocation& allocation);

using TresTotals = std::map<std::string, std::uint64_t>;

// billing, cpu, gres/*, gres/*:type, license/*, mem and node, except those that are zero.
TresTotals allocated_tres(const pb::Allocation& allocation);
TresTotals requested_tres(const pb::Submission& submission);

enum class Stream { input, output, error };

// The absolute path of a standard stream, with %j and its kin filled in as far as they are known.
std::string stream_path(Stream stream, const pb::JobRecord& job, const pb::Submission& submission);

}  // namespace allot::model
