// Times the core on a full cluster with a long queue, at a tenth of the size and then at the whole.
//
//   scheduler_bench [NODES [COMPLETIONS]]    ten jobs wait for each node, in 1,000 shapes

#include "loaded_cluster.h"

namespace allot::bench {
namespace {

// Returns the figures of the busy spell.
Figures measure(std::uint32_t nodes, std::uint32_t completions) {
  LoadedCluster cluster(nodes);
  cluster.fill();
  const std::vector<double> queueing = cluster.queue_up(std::size_t{10} * nodes);
  fmt::print("{} nodes, {} jobs running, {} waiting\n", nodes, cluster.running(), queueing.size());
  fmt::print("  filling the queue\n");
  show("submission", queueing, 1, "us");
  Figures busy = cluster.turn_over(completions, 1ms);
  show("an event every millisecond", busy);
  show("an event every second, so each follows a replanning", cluster.turn_over(completions / 20 + 1, 1s));
  std::vector<double> explanations;
  for (std::size_t back = queueing.size(); back >= nodes / 10; back -= nodes / 10)
    explanations.push_back(cluster.explain(back));
  fmt::print("  explaining\n");
  show("a job", explanations, 1000, "ms");
  show("idle nodes", {cluster.explain(std::nullopt)}, 1000, "ms");
  return busy;
}

}  // namespace
}  // namespace allot::bench

int main(int argc, char** argv) {
  using namespace allot;
  const auto nodes = argc > 1 ? parse_number<std::uint32_t>(argv[1]) : 100'000;
  const auto completions = argc > 2 ? parse_number<std::uint32_t>(argv[2]) : 2000;
  if (argc > 3 || !nodes || *nodes < 1000 || !completions || *completions == 0) {
    fmt::print(stderr, "usage: scheduler_bench [NODES [COMPLETIONS]], with at least 1000 nodes\n");
    return 2;
  }
  const bench::Figures small = bench::measure(*nodes / 10, *completions);
  const bench::Figures large = bench::measure(*nodes, *completions);
  fmt::print("growth of the median: submission {:.2f}, completion {:.2f}\n",
             bench::quantile(large.submissions, 0.5) / bench::quantile(small.submissions, 0.5),
             bench::quantile(large.completions, 0.5) / bench::quantile(small.completions, 0.5));
}
