#pragma once

#include <cstdint>
#include <optional>

#include "base/units.h"
#include "step.pb.h"
#include "step/cgroup.h"

namespace allot::step::cgroups {

// In bytes.
struct MemoryLimits {
  std::uint64_t hard = 0;
  std::uint64_t soft = 0;                  // What it keeps when the node runs short. At most `hard`.
  std::optional<std::uint64_t> with_swap;  // Memory and swap together. At least `hard`.
  std::optional<std::uint32_t> swappiness;

  bool operator==(const MemoryLimits&) const = default;
};

// What cgroup.conf allows the holder of `share`, which is 0 where memory is not allocated.
MemoryLimits memory_limits(const pb::CgroupPolicy& policy, Mebibytes share, Mebibytes node);

// RealMemory, or the machine's where that was left out.
Mebibytes node_memory(const pb::NodeSpec& node);

bool has_memory_limit(const Cgroup& cgroup);
Result<> limit_memory(const Cgroup& cgroup, const MemoryLimits& limits);

// Tells when the kernel kills a process of one step for want of memory. The cgroups must outlive it.
class MemoryWatch {
 public:
  static Result<MemoryWatch> start(const Cgroup& job, const Cgroup& step);

  int alarm() const { return poller_.get(); }
  std::optional<pb::MemoryOverrun> overrun();

 private:
  MemoryWatch(const Cgroup& job, const Cgroup& step) : job_(&job), step_(&step) {}

  Result<> listen(const Fd& source, std::uint32_t events) const;
  std::uint64_t count_kills();

  const Cgroup* job_;
  const Cgroup* step_;
  Fd poller_;
  Fd counters_;
  Fd notice_;  // This and the rest are for v1.
  Fd second_look_;
  int looks_left_ = 0;
};

}  // namespace allot::step::cgroups
