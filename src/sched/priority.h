#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "job.pb.h"
#include "model/config.h"
#include "sched/demand.h"

namespace allot::sched {

// Multifactor priority: each factor is a share from 0 to 1, times its weight. Make it anew when the
// nodes or the partitions change.
class Priorities {
 public:
  Priorities(const model::PriorityPolicy& policy, const Inventory& inventory,
             std::span<const Partition> partitions);

  // The factors that waiting does not change: size, partition and TRES. The partition must be one of those
  // given to the constructor.
  pb::PriorityFactors of_shape(const pb::Sizing& sizing, std::uint32_t time_limit_minutes,
                               const Partition& partition) const;

  double age_points(std::chrono::milliseconds waited) const;

 private:
  double size_factor(const pb::Sizing& sizing, std::uint32_t time_limit_minutes) const;

  model::PriorityPolicy policy_;
  double nodes_ = 1;  // These three are divisors, so at least 1.
  double cpus_ = 1;
  double top_job_factor_ = 1;
  // By partition: how much it has of each of policy_.tres_weights.
  std::map<std::string, std::vector<std::uint64_t>, std::less<>> tres_totals_;
};

// The sum of the factors that are filled in, less nice.
double points_of(const pb::PriorityFactors& factors);

// Rounded down, and at least 1, because 0 means held.
std::uint32_t priority_from(double points);

}  // namespace allot::sched
