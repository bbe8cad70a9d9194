#pragma once

#include "api/slurm/common.h"
#include "api/slurm/job_parts.h"
#include "cli/slurm/sacct/json_shapes.h"

// What the shapes of a job and of a step have in common.
namespace allot::cli::sacct::shapes {

using api::blank, api::Field, api::flags, api::Items, api::list_of, api::Out, api::Schema;
using api::kBoolean, api::kInteger, api::kLimit, api::kText, api::kTexts;
using api::accounts::kTresList;
using api::slurm::as_bits, api::slurm::kExitCode, api::slurm::kJobStates, api::slurm::kLacking;
using S = const Shown&;

inline constexpr std::uint64_t kMillion = 1'000'000;

std::uint64_t total_us(S it);
const pb::StepRecord& step_of(S it);

void write_if(bool is_known, std::uint64_t number, Out out);
void write_date(std::optional<Time> time, Out out);  // 0 if there is none, as in Slurm.
void write_exit(S it, Out out);
void write_canceller(S it, Out out);
void write_path(S it, model::Stream stream, bool is_expanded, Out out);

inline constexpr Field<Shown> kElapsed{"time/elapsed", kInteger, "Seconds of running",
                                       [](S it, Out out) { out(it.line.elapsed().count()); }};
inline constexpr Field<Shown> kSuspended{"time/suspended", kInteger, "In seconds",
                                         [](S it, Out out) { out(it.line.suspended().count()); }};
inline constexpr Field<Shown> kCpuTimes[] = {
    {"time/system/seconds", kInteger, "CPU time in the kernel",
     [](S it, Out out) { out(it.line.cpu_time().system_us / kMillion); }},
    {"time/system/microseconds", kInteger, "Its fraction",
     [](S it, Out out) { out(it.line.cpu_time().system_us % kMillion); }},
    {"time/total/seconds", kInteger, "All CPU time", [](S it, Out out) { out(total_us(it) / kMillion); }},
    {"time/total/microseconds", kInteger, "Its fraction",
     [](S it, Out out) { out(total_us(it) % kMillion); }},
    {"time/user/seconds", kInteger, "CPU time outside the kernel",
     [](S it, Out out) { out(it.line.cpu_time().user_us / kMillion); }},
    {"time/user/microseconds", kInteger, "Its fraction",
     [](S it, Out out) { out(it.line.cpu_time().user_us % kMillion); }},
};

}  // namespace allot::cli::sacct::shapes
