#include "unit/config/site.h"

namespace allot::config {
namespace {

std::string with_plugin(const std::string& name) {
  return "TopologyPlugin=topology/" + name + "\nNodeName=n[1-8]\nPartitionName=p Nodes=ALL\n";
}

TEST_F(Site, SwitchesGetTheirLevelsAndNodesInAnyOrder) {
  write("topology.conf",
        "SwitchName=top Switches=mid,s2\nswitchname=mid switches=s[0-1]\nSwitchName=s0 Nodes=n[1,3]\n"
        "SwitchName=s1 Nodes=n[2,4]\nSwitchName=s2 Nodes=n[5-8] LinkSpeed=40\n");
  const auto& config = read(with_plugin("tree") + "PartitionName=near Nodes=switch{mid}\n");
  EXPECT_THAT(found(Kind::doubt), IsEmpty());
  ASSERT_EQ(config.topology.switches_size(), 5);
  EXPECT_EQ(config.topology.switches(0).level(), 2);
  EXPECT_EQ(config.topology.switches(0).nodes(), "n[1-8]");
  EXPECT_EQ(config.partitions.at(1).nodes(), "n[1-4]");
  EXPECT_EQ(shown(config, "TopologyPlugin"), "topology/tree");
}

TEST_F(Site, BlockSizesDefaultToDoublingsOfTheSmallestBlock) {
  write("topology.conf", "BlockName=a Nodes=n[1-3]\nBlockName=b Nodes=n[4-5]\nBlockName=c Nodes=n[6-8]\n");
  EXPECT_THAT(read(with_plugin("block")).topology.block_sizes(), ElementsAre(2, 4, 8));
}

TEST_F(Site, FaultsInTheTopologyAreNamed) {
  const std::tuple<const char*, const char*, Kind, const char*> cases[] = {
      {"tree", "SwitchName=a Switches=b\nSwitchName=b Switches=a", Kind::mistake, "is below itself"},
      {"tree", "SwitchName=a Switches=b", Kind::mistake, "topology.conf:1: no SwitchName line declares b"},
      {"tree", "SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2", Kind::mistake, "already declared at"},
      {"tree", "SwitchName=a Nodes=n1 Switches=b", Kind::mistake, "either Nodes or Switches"},
      {"tree", "SwitchName=a Nodes=n1 SwitchName=b Nodes=n2", Kind::mistake, "a line of its own"},
      {"tree", "SwitchName=a\nNodes=n1", Kind::mistake, "topology.conf:2: SwitchName is missing"},
      {"tree", "SwitchName=a Node=n1", Kind::mistake, "did you mean Nodes?"},
      {"tree", "SwitchName=a Nodes=n[1-9]", Kind::doubt, "slurm.conf does not declare n9"},
      {"tree", "SwitchName=a Nodes=n[1-6]", Kind::doubt, "no switch has n[7-8]"},
      {"tree", "BlockName=a Nodes=n[1-8]", Kind::doubt, "taken to be flat"},
      {"block", "BlockName=a Nodes=n[1-5]\nBlockName=b Nodes=n[5-8]", Kind::mistake,
       "an earlier block has n5"},
      {"block", "BlockName=a Nodes=n[1-8]\nBlockSizes=2,6", Kind::mistake, "6 is not 2 times"},
      {"block", "BlockName=a Nodes=n[1-8]\nBlockSizes=9", Kind::doubt, "block a has 8 nodes"},
      {"ring", "RingName=a Nodes=n[1-8]", Kind::unsupported, "RingName"},
  };
  for (const auto& [plugin, text, kind, words] : cases) {
    write("topology.conf", text);
    read(with_plugin(plugin));
    EXPECT_THAT(found(kind), Contains(HasSubstr(words))) << text;
  }
}

TEST_F(Site, DevicesAreNearTheSocketsOfTheirCores) {
  write("gres.conf",
        "Name=gpu File=/dev/g0 Cores=4-7\nName=gpu File=/dev/g1\nName=gpu File=/dev/g2 Cores=8\n");
  const auto& config = read("NodeName=n1 Sockets=2 CoresPerSocket=4 Gres=gpu:3\nPartitionName=p Nodes=n1\n");
  EXPECT_THAT(config.nodes.at(0).gres(0).near_sockets(), ElementsAre(0b10, 0b11, 0b11));
  EXPECT_THAT(found(Kind::doubt), ElementsAre(HasSubstr("there is no core 8")));
}

}  // namespace
}  // namespace allot::config
