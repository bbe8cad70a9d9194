#include "sched/priority.h"

#include <gtest/gtest.h>

#include "base/time.h"
#include "config/load.h"

namespace allot::sched {
namespace {

// The first two tests expect the figures that Slurm 22.05 gives on this cluster.
constexpr std::string_view kUnevenCluster = R"(
PriorityWeightAge=1000
PriorityWeightJobSize=100000
PriorityWeightPartition=1000
PriorityWeightTRES=CPU=1000,Mem=2000,node=300
NodeName=n[1-3] CPUs=4 RealMemory=1000
NodeName=n4 CPUs=8 RealMemory=4000 Gres=gpu:big:1,gpu:small:3
PartitionName=a Nodes=n[1-3]
PartitionName=b Nodes=n[1-4] PriorityJobFactor=3
Licenses=Solver:10
)";

class Weighing {
 public:
  explicit Weighing(const std::string& keys = {})
      : config_(config::load_text(std::string(kUnevenCluster) + keys).value().config),
        inventory_(config_.nodes, config_.licenses),
        partitions_{{.spec = config_.partitions[0], .nodes = NodeSet(4, 0b0111)},
                    {.spec = config_.partitions[1], .nodes = NodeSet(4, 0b1111)}},
        priorities_(config_.settings.priority, inventory_, partitions_) {}

  // With 100M for each CPU.
  std::uint32_t priority(char partition, std::uint32_t nodes, std::uint32_t cpus, std::uint32_t minutes,
                         std::map<std::string, std::uint64_t> tres = {}) const {
    pb::Sizing sizing;
    sizing.set_nodes(nodes);
    sizing.set_cpus(cpus);
    tres.insert({{"cpu", cpus}, {"mem", cpus * 100}, {"node", nodes}});
    for (const auto& [name, count] : tres) {
      pb::Tres& entry = *sizing.add_tres();
      entry.set_name(name);
      entry.set_count(count);
    }
    return priority_from(points_of(priorities_.of_shape(sizing, minutes, partitions_.at(partition - 'a'))));
  }

  double age(Duration waited) const { return priorities_.age_points(waited); }

 private:
  model::Config config_;
  Inventory inventory_;
  std::vector<Partition> partitions_;
  Priorities priorities_;
};

TEST(Priority, GrowsWithSizeAndWithTheShareOfThePartition) {
  const Weighing site;
  EXPECT_EQ(site.priority('a', 1, 1, 100), 15583);
  EXPECT_EQ(site.priority('a', 2, 2, 10), 30833);
  EXPECT_EQ(site.priority('b', 1, 3, 100), 21310);
  EXPECT_EQ(site.priority('b', 4, 20, kUnlimited), 102871);
}

TEST(Priority, FollowsItsFlags) {
  EXPECT_EQ(Weighing("PriorityFavorSmall=YES").priority('a', 2, 2, 10), 70833);
  EXPECT_EQ(Weighing("PriorityFlags=SMALL_RELATIVE_TO_TIME").priority('a', 2, 2, 10), 5833);
  const Weighing raw("PriorityFavorSmall=YES\nPriorityFlags=SMALL_RELATIVE_TO_TIME,NO_NORMAL_ALL");
  EXPECT_EQ(raw.priority('a', 1, 1, 100), 302050);
  EXPECT_EQ(raw.priority('b', 4, 20, kUnlimited), 4124199);
}

TEST(Priority, WeighsDevicesByPartitionAndLicencesByCluster) {
  const Weighing site(
      "PriorityWeightJobSize=0\nPriorityWeightPartition=0\n"
      "PriorityWeightTRES=gres/gpu=400,gres/gpu:big=-30,license/solver=50");
  EXPECT_EQ(site.priority('b', 1, 1, 1, {{"gres/gpu", 1}, {"gres/gpu:big", 1}}), 70);
  EXPECT_EQ(site.priority('a', 1, 1, 1, {{"gres/gpu", 1}, {"license/Solver", 2}}), 10);
}

TEST(Priority, AgeStopsAtItsLimit) {
  using namespace std::chrono_literals;
  const Weighing site("PriorityMaxAge=60");
  EXPECT_EQ(site.age(-1s), 0);
  EXPECT_EQ(site.age(15min), 250);
  EXPECT_EQ(site.age(2h), 1000);
  EXPECT_EQ(Weighing("PriorityMaxAge=0").age(0s), 1000);
}

TEST(Priority, IsNeverThatOfAHeldJob) {
  pb::PriorityFactors factors;
  factors.set_age(5.9);
  EXPECT_EQ(priority_from(points_of(factors)), 5);
  factors.set_nice(100);
  EXPECT_EQ(priority_from(points_of(factors)), 1);
  EXPECT_EQ(priority_from(1e18), UINT32_MAX);
}

}  // namespace
}  // namespace allot::sched
