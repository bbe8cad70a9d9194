#pragma once

#include <string>
#include <string_view>

#include "sched/admission.h"
#include "sched/placement.h"

namespace allot::sched {

// A cluster without a queue: a job starts at once or not at all. Jobs are given as sbatch's options.
class Yard {
 public:
  // One partition holds all nodes, and has the keys in `partition`.
  struct Files {
    std::string slurm_conf;
    std::string partition;
    std::string gres_conf;
    std::string topology_conf;
  };
  explicit Yard(const Files& files);

  const Inventory& inventory() const { return inventory_; }
  const Usage& usage() const { return usage_; }

  // Fails with the refusal, or with the limit that the job would wait for.
  Result<Demand> admit(std::string_view options) const;
  std::string refusal(std::string_view options) const;

  // Without shares if the job would have to wait.
  pb::Allocation start(const Demand& demand);
  pb::Allocation start(std::string_view options) { return start(admit(options).value()); }
  void take(const pb::Allocation& allocation, Portion portion);
  void give_back(const pb::Allocation& allocation, Portion portion);
  void end(const pb::Allocation& allocation);

  // Both start the job. The first gives `n[1-2]`, the second `n1 cpus=0-1,4 gpu=0,1`, or else `waits`.
  std::string nodes(std::string_view options);
  std::string shares(std::string_view options);

  // The nodes that it would get, without starting it.
  std::string would_get(std::string_view options);

 private:
  model::Config config_;
  Inventory inventory_;
  Partition partition_;
  Usage usage_;
};

std::string describe(const pb::Allocation& allocation);
std::vector<std::uint32_t> cpu_ids(const pb::NodeShare& share);

}  // namespace allot::sched
