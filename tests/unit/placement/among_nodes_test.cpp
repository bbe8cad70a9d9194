#include <gmock/gmock.h>

#include "unit/placement/yard.h"

namespace allot::sched {
namespace {

Yard mixed_yard() {
  return Yard(
      {"GresTypes=gpu\nNodeName=a1 CPUs=4 Gres=gpu:2 Features=intel\nNodeName=b1 CPUs=4 RealMemory=9000 "
       "Features=amd\n"
       "NodeName=c[1-2] CPUs=4 Features=intel,rack1\nNodeName=c[3-4] CPUs=4 Features=amd,rack2"});
}

Yard tree_yard(const std::string& settings = "") {
  return Yard({.slurm_conf = "TopologyPlugin=topology/tree\nNodeName=n[1-8] CPUs=2\n" + settings,
               .topology_conf =
                   "SwitchName=a Nodes=n[1,4,7]\nSwitchName=b Nodes=n[2,5,8]\nSwitchName=c Nodes=n[3,6]\n"
                   "SwitchName=top Switches=a,b,c"});
}

Yard block_yard() {
  return Yard({.slurm_conf = "TopologyPlugin=topology/block\nNodeName=n[01-16]",
               .topology_conf =
                   "BlockName=b1 Nodes=n[01-04]\nBlockName=b2 Nodes=n[05-08]\nBlockName=b3 Nodes=n[09-12]\n"
                   "BlockName=b4 Nodes=n[13-16]\nBlockSizes=4,8"});
}

TEST(Nodes, ScarceOnesAreUsedLast) {
  Yard yard = mixed_yard();
  for (const char* expected : {"c1", "c2", "c3", "c4", "b1", "a1"}) EXPECT_EQ(yard.nodes("-c4"), expected);
}

TEST(Nodes, SmallJobsArePackedUnlessTheLeastLoadedComeFirst) {
  Yard packed({"NodeName=n[1-2] CPUs=4"});
  for (const char* expected : {"n1", "n1", "n1"}) EXPECT_EQ(packed.nodes("-n1"), expected);
  Yard loose({"NodeName=n[1-2] CPUs=4", "LLN=YES"});
  for (const char* expected : {"n1", "n2", "n1"}) EXPECT_EQ(loose.nodes("-n1"), expected);
}

TEST(Nodes, FollowCountsAndLayoutOptions) {
  Yard yard({"NodeName=n[1-6] CPUs=4"});
  EXPECT_EQ(yard.nodes("-w n3 --exclusive"), "n3");
  EXPECT_EQ(yard.would_get("-N3 --contiguous"), "n[4-6]");
  EXPECT_EQ(yard.would_get("-N4 --contiguous"), "waits");
  EXPECT_EQ(yard.would_get("-N2-6:2"), "n[1-2,4-5]");
  EXPECT_EQ(yard.would_get("-N1,3,6 --use-min-nodes"), "n1");
  EXPECT_EQ(yard.would_get("-n4 --spread-job"), "n[1-2,4-5]");
  EXPECT_EQ(yard.would_get("-N1 -w n[3-4]"), "n4");
}

TEST(Refusals, NameThePartThatRulesTheJobOut) {
  const Yard yard = mixed_yard();
  const std::pair<const char*, const char*> cases[] = {
      {"--mem=9001", "9001M of memory on a node, and the most on a node in partition p is 9000M"},
      {"--mem=2000 -G1", "that has the rest is 1000M"},
      {"-c5", "5 CPUs on a node"},
      {"--gres=gpu:h100", "1 of gpu:h100"},
      {"-G3", "3 GPUs"},
      {"-N2 -n9", "9 tasks"},
      {"-C intel&amd", "no node in partition p with the features \"intel&amd\""},
      {"-N3 -C rack1", "3 nodes, and only 2"},
      {"-N3 -C [rack1|rack2]", "no one of the choices in brackets"},
      {"-N4 -C rack1*3", "3 nodes with \"rack1\""},
      {"-N4 -C [intel*3&rack1*1]", "cannot all be met at once"},
      {"-w c1 -C amd", "node c1 is not one with the features"},
      {"--tmp=5", "5M of temporary disk"},
      {"-N2 -C amd --contiguous -x c4", "--contiguous"},
      {"-C (amd", "parenthesis is not closed"},
      {"-C amd&", "name is missing"},
      {"-C [amd*1|intel]", "brackets hold either"},
  };
  for (const auto& [options, words] : cases)
    EXPECT_THAT(yard.refusal(options), testing::HasSubstr(words)) << options;
}

TEST(Tree, JobsTakeTheSwitchThatTheyFillBest) {
  Yard yard = tree_yard();
  EXPECT_EQ(yard.would_get("--exclusive"), "n3");
  EXPECT_EQ(yard.would_get("-N2"), "n[3,6]");
  EXPECT_EQ(yard.would_get("-N5"), "n[1,3-4,6-7]");
  EXPECT_EQ(yard.would_get("-N3 -w n5"), "n[2,5,8]");
  EXPECT_EQ(yard.would_get("-w switchwith{n4}"), "n[1,4,7]");
  EXPECT_EQ(yard.would_get("-N4 --switches=1"), "waits");
  EXPECT_EQ(yard.would_get("-n3 --spread-job"), "n[1-3]");
  EXPECT_EQ(tree_yard("TopologyParam=TopoOptional").would_get("-N2"), "n[1-2]");
  EXPECT_EQ(tree_yard("TopologyParam=TopoOptional").would_get("-N2 --switches=1"), "n[3,6]");
  EXPECT_EQ(yard.inventory().topology().address_of(4, "n5").path, "top.b.n5");
}

TEST(Tree, NoJobSpansSeparateFabrics) {
  const Yard yard({.slurm_conf = "TopologyPlugin=topology/tree\nNodeName=n[1-4]",
                   .topology_conf = "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]"});
  EXPECT_THAT(yard.refusal("-N3"), testing::HasSubstr("no switch has enough nodes"));
}

TEST(Blocks, JobsWaitForTheSmallestBlockThatHoldsThem) {
  Yard yard = block_yard();
  EXPECT_EQ(yard.nodes("-w n05"), "n05");
  EXPECT_EQ(yard.would_get("-N3"), "n[06-08]");
  EXPECT_EQ(yard.would_get("-N8"), "n[09-16]");
  for (const char* node : {"n01", "n09", "n13"}) EXPECT_EQ(yard.nodes(fmt::format("-w {}", node)), node);
  EXPECT_EQ(yard.would_get("-N4"), "waits");
  EXPECT_EQ(yard.would_get("-N4 --segment=2"), "n[02-03,06-07]");
  EXPECT_EQ(yard.would_get("-N10 --segment=2"), "waits");
  EXPECT_EQ(yard.would_get("-N9 --segment=3"), "n[02-04,06-08,10-12]");
  EXPECT_THAT(yard.refusal("-N5 --segment=2"), testing::HasSubstr("not a multiple of --segment=2"));
  EXPECT_EQ(yard.inventory().topology().address_of(4, "n05").pattern, "block.node");
}

}  // namespace
}  // namespace allot::sched
