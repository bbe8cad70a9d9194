#include "cli/clusters.h"

#include <map>

#include <gmock/gmock.h>

#include "base/text.h"
#include "cli/controllers.h"
#include "cli/slurm/sbatch/destination.h"

namespace allot::cli {
namespace {

// This cluster is `lab`, and `west` has no leader.
Result<pb::Reply> three_clusters(const pb::Request& /*request*/) {
  pb::Reply reply;
  reply.set_cluster("lab");
  pb::Sibling& east = *reply.mutable_cluster_view()->add_siblings();
  east.set_name("east");
  east.set_leader("e1");
  reply.mutable_cluster_view()->add_siblings()->set_name("west");
  return reply;
}

std::string clusters_for(std::string_view choice) {
  const auto clusters = choose_clusters(three_clusters, choice);
  if (!clusters) return clusters.error().message;
  std::vector<std::string> names;
  for (const ChosenCluster& cluster : *clusters) names.push_back(cluster.is_own ? "here" : cluster.sibling());
  return join(names);
}

TEST(ClusterChoice, NamesEachClusterOnce) {
  EXPECT_EQ(clusters_for("LAB"), "here");
  EXPECT_EQ(clusters_for("west,East,west"), "west,east");
  EXPECT_EQ(clusters_for("all"), "east,here,west");
  EXPECT_EQ(clusters_for("west,ALL,far"), "west,east,here");
  EXPECT_THAT(clusters_for("far"), testing::HasSubstr("No cluster 'far' known by database"));
  EXPECT_THAT(clusters_for("far"), testing::EndsWith("also has 'east', 'west'"));
}

TEST(ClusterChoice, NoneCostsNoRequest) {
  const Ask refuse = [](const pb::Request&) -> Result<pb::Reply> { return fail("it was asked"); };
  for (const char* choice : {"", ","}) EXPECT_TRUE(choose_clusters(refuse, choice).value().at(0).is_own);
}

TEST(ClusterChoice, OneOfSeveralWithNoLeaderIsNotWaitedFor) {
  const auto visit = [](std::string_view choice) {
    Client client;
    std::string visited;
    const int status = for_each_cluster(client, choose_clusters(three_clusters, choice).value(), [&] {
      visited += client.sibling() + ";";
      return 0;
    });
    return visited + std::to_string(status);
  };
  EXPECT_EQ(visit("west,east,lab"), "east;;1");
  EXPECT_EQ(visit("west"), "west;0");
}

// A cluster that has no wait refuses the job. Their clocks are hours apart.
std::string destination_for(std::string_view choice, const std::map<std::string, int>& waits_ms) {
  const auto foresee = [&](const ChosenCluster& cluster) -> Result<pb::Reply> {
    if (!waits_ms.contains(cluster.name)) return fail(Fault::invalid_partition);
    pb::Reply reply;
    reply.set_now_ms(cluster.is_own ? 90'000'000 : 10'000'000);
    reply.mutable_submitted()->set_start_ms(reply.now_ms() + waits_ms.at(cluster.name));
    return reply;
  };
  const auto found = sbatch::choose_destination(choose_clusters(three_clusters, choice).value(), foresee);
  return found ? fmt::format("{} {}", found->cluster.name, found->refusals.size()) : found.error().message;
}

TEST(Destination, IsTheClusterWithTheEarliestStart) {
  EXPECT_EQ(destination_for("lab,east", {{"lab", 5000}, {"east", 0}}), "east 0");
  EXPECT_EQ(destination_for("east,lab", {{"lab", 0}, {"east", 5000}}), "lab 0");
  EXPECT_EQ(destination_for("east,lab", {{"lab", 900}, {"east", -5000}}), "lab 0");
  EXPECT_EQ(destination_for("all", {{"east", 5000}, {"west", 0}}), "east 2");
  EXPECT_EQ(destination_for("west", {}), "west 0");
  EXPECT_THAT(destination_for("lab,west", {}),
              testing::ContainsRegex("any of the specified clusters.*lab: .*partition.*west: .*no leader"));
}

TEST(Ping, HasSlurmsLineForEachController) {
  pb::ClusterView view;
  view.set_controller_host("a");
  const auto add = [&](const char* name, bool is_up, bool leads) {
    pb::ControllerView& controller = *view.add_controllers();
    controller.set_name(name);
    controller.set_is_up(is_up);
    controller.set_leads(leads);
    return describe_controllers(view);
  };
  EXPECT_EQ(describe_controllers(view), "Slurmctld(primary) at a is UP\n");
  EXPECT_EQ(add("a", true, true), "Slurmctld(primary) at a is UP\n");
  view.clear_controllers();
  add("a", false, false);
  EXPECT_EQ(add("b", true, true),
            "Slurmctld(primary) at a is DOWN\nSlurmctld(backup) at b is UP\nLeader: b\n");
  EXPECT_EQ(add("c", true, false),
            "Slurmctld(primary) at a is DOWN\nSlurmctld(backup1) at b is UP\nSlurmctld(backup2) at c is UP\n"
            "Leader: b\n");
}

}  // namespace
}  // namespace allot::cli
