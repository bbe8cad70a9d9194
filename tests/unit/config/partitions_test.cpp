#include "config/partition_edit.h"
#include "site.h"

namespace allot::config {
namespace {

TEST_F(Site, PartitionsInheritDefaultsAndOnlyOneIsTheDefault) {
  const auto& partitions =
      read(
          "NodeName=n[1-2]\nNodeName=n3 Features=ssd\nPartitionName=DEFAULT Nodes=n1 DefMemPerCPU=9 "
          "MaxTime=10\n"
          "PartitionName=a Default=YES DefaultTime=20\nPartitionName=a Nodes=n2\n"
          "PartitionName=b Default=YES Nodes=feature{ssd},n2 DefMemPerNode=7 OverSubscribe=FORCE:4\n")
          .partitions;
  ASSERT_EQ(partitions.size(), 2);
  EXPECT_EQ(partitions[0].nodes(), "n1");
  EXPECT_FALSE(partitions[0].is_default());
  EXPECT_FALSE(partitions[0].has_default_time_minutes());
  EXPECT_EQ(partitions[1].nodes(), "n[2-3]");
  EXPECT_FALSE(partitions[1].memory().has_default_per_cpu_mib());
  EXPECT_THAT(found(Kind::doubt), ElementsAre(HasSubstr("above MaxTime"), HasSubstr("already declared"),
                                              HasSubstr("b replaces a")));
  EXPECT_TRUE(partitions[1].force_sharing());
  EXPECT_EQ(partitions[1].jobs_per_cpu(), 4);
}

TEST_F(Site, APartitionIsEditedWithTheSameKeys) {
  const auto& config = read("NodeName=n[1-4]\nPartitionName=p Nodes=n1 OverSubscribe=EXCLUSIVE");
  pb::Partition partition = config.partitions.at(0);
  const auto edit = [&](const std::string& key, const std::string& value) {
    pb::Setting setting;
    setting.set_key(key);
    setting.set_value(value);
    return edit_partition(partition, setting, config.nodes);
  };
  EXPECT_TRUE(edit("nodes+", "n[3-4]"));
  EXPECT_TRUE(edit("Nodes-", "n4"));
  EXPECT_TRUE(edit("maxtime", "1:00:01"));
  EXPECT_EQ(partition.nodes(), "n[1,3]");
  EXPECT_EQ(partition.max_time_minutes(), 61);

  const std::string before = partition.SerializeAsString();
  EXPECT_EQ(edit("Nodes", "n9").error().fault, Fault::invalid_node_name);
  EXPECT_EQ(edit("Exclusive", "TOPO").error().fault, Fault::not_supported);
  EXPECT_THAT(edit("MaxTiem", "1").error().message, HasSubstr("did you mean MaxTime?"));
  EXPECT_EQ(partition.SerializeAsString(), before);
}

}  // namespace
}  // namespace allot::config
