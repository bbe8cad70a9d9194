#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "job.pb.h"

namespace allot::model {

std::uint64_t total_gpus(const pb::Allocation& allocation);
std::uint64_t total_memory_mib(const pb::Allocation& allocation);

// What steps add to their job's figure for GPUs or energy.
struct Metered {
  std::optional<std::uint64_t> amount;  // Absent if none of them counted for the job.
  double had_ms = 0;                    // Of GPUs or nodes...
  double watched_ms = 0;                // ...and how much of that was watched.

  Metered& operator+=(const Metered& more);
  std::optional<std::uint64_t> figure() const;  // Absent unless nine tenths were watched.
};

Metered energy_of_script(const pb::JobRecord& job);  // In millijoules.
Metered energy_of_step(const pb::StepRecord& step);

// Whether an attempt is over, and none of its steps has been purged.
bool has_whole_record(const pb::JobRecord& job, std::uint32_t numbered_steps);

// What one attempt used, over all its steps. A figure is absent until the attempt has ended, and if a part of
// it was not measured.
class JobUse {
 public:
  // The job must outlast it.
  JobUse(const pb::JobRecord& job, const pb::Submission& submission);

  void add(const pb::StepRecord& step);  // Each of the attempt's, in the order of their numbers.

  std::optional<std::uint64_t> cpu_us() const { return if_whole(cpu_us_); }

  // The sampled peaks of tasks and steps that ran together are added up.
  std::optional<std::uint64_t> memory_kib() const { return if_whole(memory_.peak()); }
  std::optional<std::uint64_t> node_memory_kib() const;  // On any one node.

  std::optional<std::uint64_t> gpu_busy_ms() const;
  std::optional<std::uint64_t> gpu_memory_kib() const;
  std::optional<std::uint64_t> energy_millijoules() const;

  bool ran_tasks() const { return numbered_steps_ > 0; }

 private:
  // The greatest sum of amounts that overlap in time.
  class Peak {
   public:
    void add_throughout(std::uint64_t amount) { base_ += amount; }
    void add(std::int64_t from, std::int64_t until, std::uint64_t amount);  // In the order of `from`.
    std::uint64_t peak() const { return base_ + most_; }

   private:
    std::multimap<std::int64_t, std::uint64_t> live_;  // By their ends.
    std::uint64_t base_ = 0, present_ = 0, most_ = 0;
  };

  void add_memory(const pb::StepRecord& step);
  void add_gpus(const pb::DeviceUsage& devices, std::int64_t ms, std::uint64_t gpus);
  std::optional<std::uint64_t> if_whole(std::optional<std::uint64_t> figure) const;

  const pb::JobRecord& job_;
  bool has_any_ = false;
  bool lacks_any_ = false;
  std::uint32_t numbered_steps_ = 0;
  std::uint64_t cpu_us_ = 0;
  Peak memory_;
  std::map<std::string, Peak> node_memory_;  // Only for a job of several nodes.
  std::optional<std::uint64_t> gpu_memory_kib_;
  Metered gpus_, energy_;
};

}  // namespace allot::model
