#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "job.pb.h"

// A past workload, whatever file it came from.
namespace allot::sim {

// Both lengths of time and moments, which count from the trace's own origin.
using Seconds = std::chrono::seconds;

inline constexpr std::size_t kMostJobs = 10'000'000;
inline constexpr std::uint32_t kMostProcessors = 1U << 24;
inline constexpr Seconds kLatestMoment{4'000'000'000};        // Also the longest run time or time limit.
inline constexpr Seconds kLongestReplay{10'000'000'000'000};  // Bounds all run times together.
inline constexpr Seconds kNoTimeLimit = Seconds::max();

struct TraceJob {
  std::string id;  // As the trace has it.
  Seconds submit{};
  Seconds eligible{};  // When any hold, dependency or begin time was over. Its wait counts from here.
  Seconds run{};
  std::optional<Seconds> time_limit;     // None: the partition decides.
  std::optional<Seconds> recorded_wait;  // What it really waited.
  std::uint32_t user = 0;                // In Trace::users.
  std::uint32_t request = 0;             // In Trace::requests.
};

struct Trace {
  enum class Format { swf, sacct };

  Format format = Format::swf;
  std::optional<std::uint32_t> processors;  // Of the machine, if an SWF trace or the user says.
  std::vector<TraceJob> jobs;               // In order of submission, then of id. Never empty.
  std::vector<std::string> users;
  std::vector<pb::JobRequest> requests;  // Each distinct one, without its time limit.

  std::map<std::string_view, std::size_t> skipped;  // Rows, by cause.
  std::vector<std::string> warnings;                // Among them the first bad rows, as `file:line: ...`.
};

struct ReadOptions {
  std::optional<std::uint32_t> processors;  // In place of an SWF header's MaxProcs.
  bool as_allocated = false;                // A job of sacct's asks for what it was given.
};

// Reads the Standard Workload Format or the output of `sacct --parsable2`, gzipped or not. The path `-` is
// standard input. A bad row is skipped; a file with no usable job is an error.
Result<Trace> read_trace(const std::string& path, const ReadOptions& options = {});

// `job step (3), never started (1)`.
std::string describe_skipped(const Trace& trace);

}  // namespace allot::sim
