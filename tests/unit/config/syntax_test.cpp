#include "base/limits.h"
#include "site.h"

namespace allot::config {
namespace {

// The settings are compared as they are shown.
std::vector<std::string> contents(const model::Config& config) {
  std::vector<std::string> parts;
  parts.reserve(config.shown.size() + config.nodes.size() + config.partitions.size());
  for (const auto& setting : config.shown) parts.push_back(setting.key() + "=" + setting.value());
  for (const auto& node : config.nodes) parts.push_back(node.SerializeAsString());
  for (const auto& partition : config.partitions) parts.push_back(partition.SerializeAsString());
  return parts;
}

TEST(Syntax, TidyAndUntidyFilesGiveTheSameCluster) {
  const auto tidy = load(TEST_SOURCE_DIR "/tidy/slurm.conf");
  const auto untidy = load(TEST_SOURCE_DIR "/untidy/slurm.conf");
  ASSERT_TRUE(tidy) << tidy.error().message;
  ASSERT_TRUE(untidy) << untidy.error().message;
  EXPECT_THAT(tidy->warnings, IsEmpty());
  EXPECT_EQ(tidy->config.nodes.size(), 7);
  EXPECT_EQ(untidy->config.settings.mail_program, "/opt/mail#1");
  EXPECT_THAT(contents(untidy->config), testing::ElementsAreArray(contents(tidy->config)));
}

TEST(Syntax, EveryMistakeIsReportedWithItsLine) {
  const auto loaded = load_text(
      "KilWait=3\n"
      "MinJobAge=soon\n"
      "NodeName=n1 \\\n"
      "  RealMemory=lots\n"
      "CPUs=4\n"
      "NodeName=n2 Reason=bad disk\n"
      "MailProg=\"/bin/mail\n"
      "KillWait\u00a0=3\n"
      "PartitionName=p Nodes=n[1-4]\n"
      "PartitonName=q Nodes=n1\n"
      "CPUs=4 NodeName=n9\n");
  ASSERT_FALSE(loaded);
  EXPECT_EQ(
      loaded.error().message,
      "slurm.conf:1: unknown key KilWait; did you mean KillWait?\n"
      "slurm.conf:2: MinJobAge=soon: expected a whole number from 0 to 4294967294\n"
      "slurm.conf:4: RealMemory=lots: expected a whole number of mebibytes, or one with a unit such as 64G\n"
      "slurm.conf:5: CPUs belongs on a line that starts with NodeName; is a \\ missing above?\n"
      "slurm.conf:6: the word after Reason's value is not Key=Value; quote a value that has blanks\n"
      "slurm.conf:7: a quote is not closed\n"
      "slurm.conf:8: a no-break space must be retyped in plain ASCII\n"
      "slurm.conf:9: Nodes=n[1-4]: Invalid node name specified: no NodeName line declares n[3-4]\n"
      "slurm.conf:10: unknown key PartitonName; did you mean PartitionName?\n"
      "slurm.conf:11: NodeName must start a line of its own");
}

TEST_F(Site, AnEmptyValueDoesNotSwallowTheNextKey) {
  const auto& config = read("NodeName=DEFAULT Features=a\nNodeName=n1 Features= Weight=2\n");
  EXPECT_THAT(config.nodes.at(0).features(), IsEmpty());
  EXPECT_EQ(config.nodes.at(0).weight(), 2);
}

TEST_F(Site, Utf16IsNamed) {
  read(std::string("\xff\xfeK\0i\0", 6));
  EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("UTF-16")));
}

TEST_F(Site, AnEmptyFileIsNotAnEmptyCluster) {
  read("# Written by a template that failed.\n");
  EXPECT_THAT(found(Kind::mistake), ElementsAre("slurm.conf: the file holds no settings"));
}

TEST_F(Site, FaultyIncludesAreBlamedOnTheirLines) {
  write("a.conf", "Include b.conf\n");
  write("b.conf", "\nInclude ./a.conf\n");
  read("Include a.conf\nInclude gone.conf\nInclude %c.conf\nInclude none/*.conf\n" + kSmallCluster);
  EXPECT_THAT(found(Kind::mistake),
              ElementsAre("slurm.conf:2: Include: gone.conf: No such file or directory",
                          "slurm.conf:3: Include: %c needs a ClusterName on an earlier line",
                          "b.conf:2: Include: ./a.conf would include itself"));
  EXPECT_THAT(found(Kind::doubt), ElementsAre("slurm.conf:4: Include: no file matches none/*.conf"));
}

TEST_F(Site, IncludesNestUpToTheLimit) {
  for (std::size_t i = 0; i < limits::kIncludeDepth; ++i) {
    write(fmt::format("d/{}.conf", i), fmt::format("Include {}.conf\n", i + 1));
  }
  write(fmt::format("d/{}.conf", limits::kIncludeDepth), kSmallCluster);
  EXPECT_EQ(read("Include d/1.conf").nodes.size(), 1);
  read("Include d/0.conf");
  EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("limit of 16 files")));
}

TEST_F(Site, IncludesThatMultiplyAreCutShort) {
  for (int i = 0; i < 15; ++i)
    write(fmt::format("{}.conf", i), fmt::format("Include {0}.conf\nInclude {0}.conf\n", i + 1));
  write("15.conf", "");
  read("Include 0.conf");
  EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("limit of 10000 files")));
}

}  // namespace
}  // namespace allot::config
