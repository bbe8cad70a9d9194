#pragma once

#include <optional>
#include <vector>

#include "step/errand.h"
#include "step/gauges/integral.h"
#include "step/run.h"

namespace allot::step {

// What a step draws from its GPUs, and its share of the node's energy. An errand asks the hardware, once the
// step is under way, and is never waited for. A step with neither to measure has none. No call waits.
class DeviceMeter {
 public:
  DeviceMeter(const pb::StepOrder& order, const Spool& spool);  // Both must outlast it.

  // As in Run. A suspended step is charged no energy, since others may have its CPUs.
  void watch(Poller& poller, bool is_suspended);
  void advance();

  void stop();  // Its figures stand from now on.
  void report(pb::StepResult& result) const;

 private:
  struct Gauge {
    std::optional<std::uint32_t> gpu;  // Its index on the node. Without one it is the node's energy.
    Integral own;
    std::optional<Integral> for_job;  // From when no other step of the job counts it.
  };

  void start();
  void take_readings(bool is_suspended);
  void claim_for_job(Gauge& gauge, Instant since);

  const pb::StepOrder& order_;
  const Spool& spool_;
  const Instant began_ = Clock::now();
  Instant start_at_ = kNoDeadline;
  Instant stopped_ = kNoDeadline;
  std::vector<Gauge> gauges_;
  std::optional<std::uint64_t> gpu_memory_kib_;
  std::optional<Errand> sampler_;
  Fd locks_;
};

}  // namespace allot::step
