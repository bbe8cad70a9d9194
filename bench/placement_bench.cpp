// What a request that has not been seen before costs on a large cluster, and what finding its nodes costs.
//
//   placement_bench

#include <algorithm>
#include <chrono>
#include <functional>

#include "config/load.h"
#include "sched/search.h"

namespace allot::sched {
namespace {

constexpr int kRacks = 1000;
constexpr int kNodesInARack = 100;
constexpr int kRuns = 21;

// Every tenth rack has GPUs. Each rack has a feature of its own, and so is a bucket of its own.
model::Config cluster(const std::string& plugin) {
  std::string nodes =
      fmt::format("TopologyPlugin=topology/{}\nDefMemPerCPU=1000\nPartitionName=p Nodes=ALL\n", plugin);
  std::string network;
  for (int rack = 0; rack < kRacks; ++rack) {
    const std::string names = fmt::format("n[{}-{}]", rack * kNodesInARack, (rack + 1) * kNodesInARack - 1);
    nodes += fmt::format("NodeName={} Sockets=2 CoresPerSocket=32 RealMemory=256000 Features=rack{} {}\n",
                         names, rack, rack % 10 == 0 ? "Gres=gpu:4" : "");
    network += fmt::format("{}Name=r{} Nodes={}\n", plugin == "tree" ? "Switch" : "Block", rack, names);
  }
  if (plugin == "tree") network += fmt::format("SwitchName=top Switches=r[0-{}]\n", kRacks - 1);
  const char* const devices = "Name=gpu File=/dev/g[0-1] Cores=0-31\nName=gpu File=/dev/g[2-3] Cores=32-63";
  return config::load_text(nodes, devices, network).value().config;
}

struct Request {
  const char* options;
  std::uint32_t nodes = 0;
  std::uint32_t tasks = 0;
  const char* gpus = "";
  const char* constraint = "";
  std::uint64_t memory_mib = 1000;

  pb::Resources resources() const {
    pb::Resources asked;
    if (nodes > 0) asked.set_min_nodes(nodes);
    if (nodes > 0) asked.set_max_nodes(nodes);
    if (tasks > 0) asked.set_tasks(tasks);
    asked.set_gpus(gpus);
    asked.set_constraint(constraint);
    asked.set_memory_per_node_mib(memory_mib);
    return asked;
  }
};

constexpr Request kRequests[] = {
    {.options = "-n1", .tasks = 1},
    {.options = "-n32", .tasks = 32},
    {.options = "-n64 -G16", .tasks = 64, .gpus = "16"},
    {.options = "-N64", .nodes = 64},
    {.options = "-N1024", .nodes = 1024},
    {.options = "-N8 -C [rack998|rack999]", .nodes = 8, .constraint = "[rack998|rack999]"},
    {.options = "-N8 -C rack999*2", .nodes = 8, .constraint = "rack999*2"},
    {.options = "--mem=1T (refused)", .memory_mib = 1 << 20},
    {.options = "-N2 -n200 (refused)", .nodes = 2, .tasks = 200},
};

double median_microseconds(const std::function<void()>& work) {
  std::vector<double> times;
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[kRuns / 2];
}

// One node is down, so that a shape must also be checked against the nodes that are left.
void measure(const std::string& plugin) {
  const model::Config config = cluster(plugin);
  Timeline timeline(Inventory(config.nodes, config.licenses, config.topology), config.partitions);
  for (NodeIndex node = 1; node < config.nodes.size(); ++node) timeline.set_usable(node, true);
  const Partition& partition = timeline.partitions()[0];
  for (const Request& request : kRequests) {
    const pb::Resources resources = request.resources();
    std::optional<Need> need;
    const double shape = median_microseconds([&] {
      const Need& made = need.emplace(resources, partition, timeline.inventory(), config.settings);
      if (!made.obstacle())
        ALLOT_ASSERT(!made.scope(timeline).prospects.empty() && made.fits_usable_nodes(timeline));
    });
    std::uint64_t steps = 0;
    const auto search = [&] {
      ALLOT_ASSERT(Search(timeline, *need, View{.partition = &partition}, steps).find_now());
    };
    fmt::print("{:<6} {:<26} {:>10.0f} {:>10.0f}\n", plugin, request.options, shape,
               need->obstacle() ? 0 : median_microseconds(search));
  }
}

}  // namespace
}  // namespace allot::sched

int main() {
  fmt::print("{:<33} {:>10} {:>10}\n", "100,000 idle nodes, median µs", "new shape", "search");
  for (const char* plugin : {"flat", "tree", "block"}) allot::sched::measure(plugin);
}
