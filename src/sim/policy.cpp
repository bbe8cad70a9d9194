#include "sim/policy.h"

#include "config/load.h"

namespace allot::sim {
namespace {

constexpr std::uint32_t kMostCpusOnANode = 65'533;

std::string describe_pool(std::uint32_t processors) {
  std::string slurm_conf =
      "SelectType=select/cons_tres\n"
      "SelectTypeParameters=CR_CPU\n"
      "PriorityType=priority/basic\n"
      "PartitionName=pool Nodes=ALL Default=YES\n";
  for (int node = 1; processors > 0; ++node) {
    const std::uint32_t cpus = std::min(processors, kMostCpusOnANode);
    slurm_conf += fmt::format("NodeName=pool{} Sockets=1 CoresPerSocket={}\n", node, cpus);
    processors -= cpus;
  }
  return slurm_conf;
}

}  // namespace

Setup setup_for(const Policy& policy, std::uint32_t processors) {
  auto loaded = config::load_text(describe_pool(processors));
  ALLOT_ASSERT(loaded.has_value());
  // The core's time limits are whole minutes, and a trace's are seconds.
  Setup setup{.name = std::string(policy.name),
              .config = std::move(loaded->config),
              .trace_second = std::chrono::minutes{1}};
  model::Settings& settings = setup.config.settings;
  settings.backfill = policy.backfill;
  settings.plan_depth = policy.plan_depth;
  settings.plan_window = std::chrono::minutes{kLongestReplay.count()};
  settings.max_job_count = kMostJobs;
  return setup;
}

}  // namespace allot::sim
