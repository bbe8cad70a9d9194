// Plays each file in scenarios/: a slurm.conf, and then `> command` lines, each followed by what it prints.

#include "unit/core/scenario.h"

#include <filesystem>

#include <gtest/gtest.h>

#include "base/file.h"
#include "base/text.h"

namespace allot::core {
namespace {

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(TEST_SOURCE_DIR "/scenarios"))
    names.push_back(file.path().stem());
  return names;
}

// The transcript that the scenario's commands really give.
std::string replay(const std::string& scenario, bool restart_after_each) {
  const std::size_t first_command = scenario.find("\n> ") + 1;
  std::string transcript = scenario.substr(0, first_command);
  ModelCluster cluster(transcript);
  for (const std::string_view line : split(trim(std::string_view(scenario).substr(first_command)), '\n')) {
    const bool is_command = line.starts_with("> ");
    if (is_command || line.empty() || line.starts_with('#')) transcript += std::string(line) + "\n";
    if (is_command) transcript += play(cluster, line.substr(2));
    if (is_command && restart_after_each) cluster.restart();
  }
  return transcript;
}

class Scenario : public testing::TestWithParam<std::string> {
 protected:
  std::string text_ = read_file(TEST_SOURCE_DIR "/scenarios/" + GetParam() + ".txt", 100'000).value();
};

TEST_P(Scenario, PlaysAsWritten) { EXPECT_EQ(replay(text_, false), text_); }

TEST_P(Scenario, PlaysTheSameThroughRestarts) { EXPECT_EQ(replay(text_, true), text_); }

INSTANTIATE_TEST_SUITE_P(Core, Scenario, testing::ValuesIn(scenario_names()),
                         [](const auto& each) { return each.param; });

TEST(Restart, KeepsAReservationWhoseNodesAndLicencesComeAndGo) {
  const auto site = [](std::string_view nodes, std::string_view licenses) {
    return fmt::format("Licenses={}\nNodeName={} CPUs=1\nPartitionName=main Nodes=ALL Default=YES\n",
                       licenses, nodes);
  };
  ModelCluster cluster(site("n[1-3]", "solver:4"));
  ASSERT_EQ(play(cluster, "reservation create a in=0 Duration=60 Nodes=n[1-2] Licenses=solver:3 Users=root"),
            "");
  ASSERT_EQ(play(cluster, "submit reservation=a nodes=2 hold"), "");
  cluster.restart(site("n[2-3]", "mesher"));
  play(cluster, "release 1");
  play(cluster, "submit nodelist=n2");
  EXPECT_EQ(play(cluster, "queue"),
            "1 PD BadConstraints\n2 PD ReqNodeNotAvail, May be reserved for other job\n");
  cluster.restart(site("n[0-3]", "solver:4"));
  play(cluster, "cancel 2");
  play(cluster, "submit licenses=solver:2");
  EXPECT_EQ(play(cluster, "queue"), "1 R n1:1 n2:1\n2 CA\n3 PD Licenses\n");
}

TEST(Restart, KeepsJobsWhosePartitionAndNodesAreGone) {
  const std::string kept = "NodeName=a CPUs=1\nPartitionName=main Nodes=a Default=YES\n";
  ModelCluster cluster(kept + "NodeName=b CPUs=1\nPartitionName=old Nodes=b\n");
  for (const char* line : {"submit partition=old", "finish 1", "submit partition=old", "submit partition=old",
                           "submit partition=old,main nodelist=b"}) {
    ASSERT_EQ(play(cluster, line), "");
  }
  cluster.restart(kept);
  EXPECT_EQ(play(cluster, "queue"), "1 CD\n2 R b:1\n3 PD PartitionConfig\n4 PD BadConstraints\n");
  EXPECT_EQ(cluster.queue().jobs(2).reason().subject(), "partition old no longer exists");
  play(cluster, "finish 2 7");
  play(cluster, "update 3 partition=main");
  EXPECT_EQ(play(cluster, "queue"), "1 CD\n2 F exit=7\n3 R a:1\n4 PD BadConstraints\n");
}

}  // namespace
}  // namespace allot::core
