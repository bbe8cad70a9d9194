#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/asker.h"

// What one job used of what it held, as `seff` and its route both give it. What is not known is absent.
namespace allot::work {

struct Share {
  std::optional<double> held;
  std::optional<double> used;

  std::optional<double> efficiency() const {
    return used && held && *held > 0 ? std::optional(*used / *held) : std::nullopt;
  }
};

struct Efficiency {
  std::string cluster;
  pb::JobRecord job;
  pb::Submission submission;
  std::uint64_t cpus = 0;  // That it holds or, until it starts, the least that it needs.
  std::uint64_t gpus = 0;
  Share time;    // In seconds: its limit, and how long it ran.
  Share cpu;     // In seconds, like `gpu`.
  Share memory;  // In bytes: the peak.
  Share gpu;
  std::optional<std::uint64_t> node_memory_kib;  // The peak on any one node...
  std::optional<std::uint64_t> gpu_memory_kib;   // ...and on any one GPU.
  std::optional<std::uint64_t> energy_millijoules;
  bool ran_tasks = false;

  bool has_run() const {
    return job.has_start_ms() && job.has_end_ms() && !job.allocation().shares().empty();
  }
  std::optional<std::uint32_t> exit_code() const;
};

// The steps are the attempt's, in the order of their numbers.
Efficiency efficiency_of(const pb::JobRecord& job, const pb::Submission& submission,
                         std::span<const pb::StepRecord> steps, std::int64_t now_ms);

// Of the latest attempt at one job, task or component. The id of an array names the task that has it.
Result<Efficiency> ask_for_efficiency(model::Asker& controller, std::string_view id);

inline constexpr double kHeadroom = 0.25;

// The request that would have fitted. An amount is absent where the run gives no ground for one.
struct Fit {
  std::optional<std::uint64_t> cpus, memory_mib_per_node, time_minutes, gpus;
  std::vector<std::string> options;  // For sbatch.
  std::vector<std::string> notes;
};

// Nothing unless the job has run, and ended.
std::optional<Fit> fit_for(const Efficiency& run);

std::string to_json(const Efficiency& run);

}  // namespace allot::work
