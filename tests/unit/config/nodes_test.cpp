#include "site.h"

namespace allot::config {
namespace {

TEST_F(Site, ProcessorCountsAreSettledAsSlurmSettlesThem) {
  const std::tuple<std::string, std::string, bool> cases[] = {
      {"", "1 1:1:1", false},
      {"CPUs=8", "8 8:1:1", false},
      {"CPUs=8 Sockets=2", "2 2:1:1", true},
      {"CPUs=8 CoresPerSocket=2 ThreadsPerCore=2", "8 2:2:2", false},
      {"Procs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", "8 2:4:2", false},
      {"CPUs=7 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", "16 2:4:2", true},
      {"CPUs=16 Procs=8", "16 16:1:1", true},
      {"Boards=2 SocketsPerBoard=2 CoresPerSocket=2", "8 4:2:1", false},
      {"Boards=2 Sockets=4 CoresPerSocket=2", "16 8:2:1", false},
      {"CPUs=7 ThreadsPerCore=2", "6 3:1:2", true},
  };
  for (const auto& [keys, expected, doubtful] : cases) {
    const pb::NodeSpec& node = read("PartitionName=p Nodes=ALL\nNodeName=n " + keys).nodes.at(0);
    EXPECT_EQ(fmt::format("{} {}:{}:{}", node.cpus(), node.sockets(), node.cores_per_socket(),
                          node.threads_per_core()),
              expected)
        << keys;
    EXPECT_EQ(found(Kind::doubt).size(), doubtful ? 1 : 0) << keys;
  }
}

TEST_F(Site, NodesAreSortedAndPairedWithTheirAddresses) {
  const auto& nodes =
      read("NodeName=n[10,9] NodeHostname=h[1-2]\nNodeName=r[1-2]n1 NodeAddr=127.0.0.1").nodes;
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const auto& node : nodes) names.push_back(node.name() + " " + node.hostname() + " " + node.address());
  EXPECT_THAT(names, ElementsAre("n9 h2 h2", "n10 h1 h1", "r1n1 r1n1 127.0.0.1", "r2n1 r2n1 127.0.0.1"));
}

TEST_F(Site, ImpossibleNodesAreMistakes) {
  read(
      "NodeName=a[1-3] NodeAddr=x[1-2]\nNodeName=a[3-4]\nNodeName=../b\nNodeName=c MemSpecLimit=9 "
      "RealMemory=9\n"
      "NodeName=d[1-9999999]\nNodeName=e Gres=gpu:1,gpu:a:1\nNodeName=f Sockets=999 CoresPerSocket=999\n"
      "DownNodes=zz\nNodeSet=c Nodes=e\n");
  EXPECT_THAT(
      found(Kind::mistake),
      ElementsAre("slurm.conf:1: NodeAddr has 2 names, but NodeName has 3",
                  "slurm.conf:2: a3 is already declared at slurm.conf:1", HasSubstr("letters, digits"),
                  HasSubstr("MemSpecLimit=9"), HasSubstr("limit of 1000000"),
                  HasSubstr("with and without a type"), HasSubstr("limit of 65533"), HasSubstr("declares zz"),
                  HasSubstr("the name c is taken")));
}

TEST_F(Site, AHundredThousandNodesLoad) {
  const auto& config = read("NodeName=n[1-100000] CPUs=4\nPartitionName=p Nodes=ALL\n");
  EXPECT_EQ(config.nodes.back().name(), "n100000");
  EXPECT_EQ(config.partitions.at(0).nodes(), "n[1-100000]");
}

std::vector<std::string> resources(const pb::NodeSpec& node) {
  std::vector<std::string> kinds;
  for (const auto& gres : node.gres()) {
    std::string& kind = kinds.emplace_back(fmt::format("{}:{}:{}", gres.name(), gres.type(), gres.count()));
    for (const std::string& file : gres.files()) kind += " " + file;
  }
  return kinds;
}

TEST_F(Site, DevicesAreDealtToTypesInTheOrderOfTheirFiles) {
  write("gres.conf", "Name=gpu Type=v100 File=/d[0-1]\nName=gpu Type=t4 File=/d2\n");
  const auto& nodes =
      read(
          "NodeName=a Gres=gpu:t4:1,gpu:v100:2,bw:lustre:no_consume:4K\nNodeName=b Gres=gpu:3\n"
          "NodeName=c\nPartitionName=p Nodes=ALL")
          .nodes;
  EXPECT_THAT(resources(nodes.at(0)), ElementsAre("gpu:v100:2 /d0 /d1", "gpu:t4:1 /d2", "bw:lustre:4096"));
  EXPECT_TRUE(nodes.at(0).gres(2).no_consume());
  EXPECT_THAT(resources(nodes.at(1)), ElementsAre("gpu:v100:2 /d0 /d1", "gpu:t4:1 /d2"));
  EXPECT_THAT(resources(nodes.at(2)), IsEmpty());
  EXPECT_THAT(found(Kind::doubt), IsEmpty());
}

TEST_F(Site, CountsThatDisagreeGiveTheSmaller) {
  write("gres.conf", "NodeName=n[1-5] Name=gpu File=/d[0-1]\n");
  const auto& nodes =
      read(
          "NodeName=n[1-2] Gres=gpu:4\nNodeName=n3 Gres=gpu\nNodeName=n4\nNodeName=x Gres=gpu:2\n"
          "PartitionName=p Nodes=ALL")
          .nodes;
  EXPECT_THAT(resources(nodes.at(0)), ElementsAre("gpu::2 /d0 /d1"));
  EXPECT_THAT(resources(nodes.at(2)), ElementsAre("gpu::1 /d0"));
  EXPECT_THAT(resources(nodes.at(4)), ElementsAre("gpu::2"));
  EXPECT_THAT(found(Kind::doubt),
              testing::UnorderedElementsAre(
                  StartsWith("slurm.conf: on x, GPUs are only counted"),
                  "gres.conf:1: slurm.conf does not declare n5",
                  "gres.conf:1: on n[1-2], slurm.conf counts 4 of gpu but gres.conf 2; using 2",
                  "gres.conf:1: on n3, slurm.conf counts 1 of gpu but gres.conf 2; using 1",
                  StartsWith("gres.conf:1: on n4, this line is ignored")));
}

TEST_F(Site, FlagsNarrowAGpusVariables) {
  write("gres.conf",
        "Name=gpu File=/d0\nNodeName=b Name=gpu Flags=amd_gpu_env\nNodeName=c Name=gpu Flags=no_gpu_env\n");
  const auto& nodes = read("NodeName=a,b,c Gres=gpu:1,nic:1").nodes;
  EXPECT_THAT(nodes.at(0).gres(0).variables(), ElementsAre("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                                           "ZE_AFFINITY_MASK", "GPU_DEVICE_ORDINAL"));
  EXPECT_THAT(nodes.at(0).gres(1).variables(), IsEmpty());
  EXPECT_THAT(nodes.at(1).gres(0).variables(), ElementsAre("ROCR_VISIBLE_DEVICES"));
  EXPECT_THAT(nodes.at(2).gres(0).variables(), IsEmpty());
}

}  // namespace
}  // namespace allot::config
