#include "unit/placement/yard.h"

#include "base/text.h"
#include "cli/slurm/job_options/job_options.h"
#include "config/load.h"
#include "model/job_facts.h"

namespace allot::sched {
namespace {

model::Config config_of(const Yard::Files& files) {
  const std::string slurm_conf =
      fmt::format("DefMemPerCPU=1\nNodeName=DEFAULT RealMemory=1000\n{}\nPartitionName=p Nodes=ALL {}\n",
                  files.slurm_conf, files.partition);
  return config::load_text(slurm_conf, files.gres_conf, files.topology_conf).value().config;
}

Result<pb::Resources> parse_options(std::string_view text) {
  namespace options = cli::job_options;
  options::Table table(options::node_rows());
  table.add(options::task_rows());
  table.add(options::device_rows());
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ' ')) words.emplace_back(word);
  ALLOT_ASSIGN(const ParsedArguments parsed, parse_arguments(table.specs(), words, Operands::anywhere));
  options::JobOptions job;
  ALLOT_TRY(table.apply(parsed.options, job));
  ALLOT_TRY(complete(job));
  return job.request.resources();
}

std::string nodes_or_waits(const pb::Allocation& allocation) {
  return allocation.shares().empty() ? "waits" : model::node_list(allocation);
}

}  // namespace

Yard::Yard(const Files& files)
    : config_(config_of(files)),
      inventory_(config_.nodes, config_.licenses, config_.topology),
      partition_{.spec = config_.partitions[0], .nodes = ~inventory_.no_nodes()},
      usage_(inventory_.nothing_used()) {
  for (const pb::NodeSpec& node : config_.nodes) {
    partition_.cpus += node.cpus();
    partition_.most_cpus_on_a_node = std::max(partition_.most_cpus_on_a_node, node.cpus());
  }
}

Result<Demand> Yard::admit(std::string_view options) const {
  ALLOT_ASSIGN(const pb::Resources resources, parse_options(options));
  ALLOT_ASSIGN(Demand demand, resolve_demand(resources, partition_, inventory_, config_.settings));
  if (auto obstacle = admit_size(demand, partition_, inventory_, config_.settings))
    return Failed(obstacle->refusal);
  return demand;
}

std::string Yard::refusal(std::string_view options) const {
  const Result<Demand> demand = admit(options);
  return demand ? "accepted" : demand.error().message;
}

pb::Allocation Yard::start(const Demand& demand) {
  const auto parts = place(demand, inventory_, usage_, partition_.nodes);
  if (!parts) return {};
  pb::Allocation allocation = allocate(demand, inventory_, usage_, *parts, {});
  for (const Portion portion : {Portion::cpus, Portion::all_but_cpus}) take(allocation, portion);
  return allocation;
}

void Yard::take(const pb::Allocation& allocation, Portion portion) {
  inventory_.take(usage_, allocation, "p", portion);
}

void Yard::give_back(const pb::Allocation& allocation, Portion portion) {
  inventory_.give_back(usage_, allocation, "p", portion);
}

void Yard::end(const pb::Allocation& allocation) {
  for (const Portion portion : {Portion::cpus, Portion::all_but_cpus}) give_back(allocation, portion);
}

std::string Yard::nodes(std::string_view options) { return nodes_or_waits(start(options)); }

std::string Yard::shares(std::string_view options) { return describe(start(options)); }

std::string Yard::would_get(std::string_view options) {
  const pb::Allocation allocation = start(options);
  end(allocation);
  return nodes_or_waits(allocation);
}

std::string describe(const pb::Allocation& allocation) {
  std::vector<std::string> shares;
  for (const pb::NodeShare& share : allocation.shares()) {
    std::vector<std::string> ranges;
    for (int at = 0; at < share.cpu_ranges_size(); at += 2) {
      ranges.push_back(std::to_string(share.cpu_ranges(at)));
      if (share.cpu_ranges(at + 1) > share.cpu_ranges(at))
        ranges.back() += fmt::format("-{}", share.cpu_ranges(at + 1));
    }
    std::string& text = shares.emplace_back(fmt::format("{} cpus={}", share.node(), join(ranges)));
    for (const pb::GresShare& gres : share.gres()) {
      std::vector<std::string> devices;
      for (const std::uint32_t index : gres.indexes()) devices.push_back(std::to_string(index));
      text += devices.empty() ? fmt::format(" {}:{}", gres.name(), gres.count())
                              : fmt::format(" {}={}", gres.name(), join(devices));
    }
  }
  return shares.empty() ? "waits" : join(shares, "; ");
}

std::vector<std::uint32_t> cpu_ids(const pb::NodeShare& share) {
  std::vector<std::uint32_t> ids;
  for (int at = 0; at < share.cpu_ranges_size(); at += 2) {
    for (std::uint32_t cpu = share.cpu_ranges(at); cpu <= share.cpu_ranges(at + 1); ++cpu) ids.push_back(cpu);
  }
  return ids;
}

}  // namespace allot::sched
