// What the dashboard asks of the core: the plan, and the newest jobs.

#include <gmock/gmock.h>

#include "base/text.h"
#include "plan.pb.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kPlannedCluster = R"(
DefMemPerCPU=1
NodeName=n[1-40] CPUs=4 RealMemory=100
PartitionName=pair Nodes=n[1-2] Default=YES
PartitionName=all Nodes=ALL
)";

pb::Plan plan_of(ModelCluster& cluster, const pb::PlanQuery& query, Uid uid = kRoot) {
  pb::Request request;
  request.set_plan_query(query.SerializeAsString());
  const pb::Reply reply = cluster.ask(request, uid);
  pb::Plan plan;
  EXPECT_TRUE(reply.has_plan() && plan.ParseFromString(reply.plan())) << reply.failure().message();
  return plan;
}

// `job:CPUs@from-until`, in minutes from now.
std::vector<std::string> claims_on(const ModelCluster& cluster, const pb::Plan& plan, int node) {
  const auto minutes = [&](std::int64_t ms) { return (ms - to_ms(cluster.now())) / 60'000; };
  std::vector<std::string> claims;
  for (const pb::Plan::Claim& claim : plan.nodes(node).claims()) {
    const pb::Plan::Stay& stay = plan.stays(static_cast<int>(claim.stay()));
    claims.push_back(fmt::format("{}:{}@{}-{}", stay.has_job() ? stay.job() : stay.name(), claim.cpus(),
                                 minutes(stay.from_ms()), minutes(stay.until_ms())));
  }
  return claims;
}

void submit_as(ModelCluster& cluster, std::uint32_t uid, std::string_view words) {
  ASSERT_TRUE(cluster.ask(submit_request(cluster, words), Uid{uid}).has_submitted());
}

TEST(Plan, HasWhatRunsAndWhatIsBookedOnEachNode) {
  ModelCluster cluster(kPlannedCluster);
  submit_as(cluster, 5, "cpus=3 time=10");
  submit_as(cluster, 5, "cpus=4 nodes=2 tasks=2 time=20");
  pb::PlanQuery query;
  query.set_partition("pair");
  const pb::Plan plan = plan_of(cluster, query);
  ASSERT_EQ(plan.nodes_size(), 2);
  EXPECT_THAT(claims_on(cluster, plan, 0), ElementsAre("1:3@0-10", "2:4@10-30"));
  EXPECT_THAT(claims_on(cluster, plan, 1), ElementsAre("2:4@10-30"));
  ASSERT_EQ(plan.starts_size(), 1);
  EXPECT_EQ(plan.starts(0).job(), "2");
  EXPECT_EQ(plan.starts(0).node_count(), 2);

  query.set_until_ms(to_ms(cluster.now() + std::chrono::minutes{5}));
  EXPECT_THAT(claims_on(cluster, plan_of(cluster, query), 1), IsEmpty());
}

TEST(Plan, ComesAFewNodesAtATime) {
  ModelCluster cluster(kPlannedCluster);
  pb::PlanQuery query;
  const pb::Plan first = plan_of(cluster, query);
  EXPECT_EQ(first.node_count(), 40);
  EXPECT_EQ(first.next_node(), "n33");
  query.set_from_node(first.next_node());
  const pb::Plan second = plan_of(cluster, query);
  EXPECT_EQ(first.nodes_size() + second.nodes_size(), 40);
  EXPECT_FALSE(second.has_next_node());
}

TEST(Plan, LeavesOnlyTheTimesOfWhatIsPrivate) {
  ModelCluster cluster(std::string(kPlannedCluster) + "PrivateData=jobs,reservations\n");
  play(cluster, "reservation create course in=60 Duration=30 Nodes=n1 Users=root");
  submit_as(cluster, 5, "cpus=3 time=10");
  submit_as(cluster, 6, "cpus=4 nodes=2 tasks=2 time=20");
  EXPECT_THAT(claims_on(cluster, plan_of(cluster, {}), 0),
              ElementsAre("course:4@60-90", "1:3@0-10", "2:4@10-30"));
  const pb::Plan seen = plan_of(cluster, {}, Uid{5});
  EXPECT_THAT(claims_on(cluster, seen, 0), ElementsAre(":4@60-90", "1:3@0-10", ":4@10-30"));
  EXPECT_THAT(seen.starts(), IsEmpty());
  EXPECT_THAT(seen.reservations(), IsEmpty());
}

// The ids on each page.
std::vector<std::string> pages_of_newest(ModelCluster& cluster, const pb::JobFilter& filter) {
  pb::Request request;
  pb::JobQuery& query = *request.mutable_job_query();
  *query.mutable_filter() = filter;
  query.set_newest_first(true);
  query.set_most_jobs(2);
  std::vector<std::string> pages;
  for (bool more = true; more;) {
    const pb::JobPage page = cluster.ask(request).job_page();
    std::vector<std::string> ids;
    for (const pb::JobRecord& job : page.jobs()) ids.push_back(std::to_string(job.id()));
    pages.push_back(join(ids));
    more = page.has_cursor();
    query.set_cursor(page.cursor());
  }
  return pages;
}

TEST(NewestJobs, ComeInPagesThatPassOverWhatTheFilterRulesOut) {
  ModelCluster cluster(kPlannedCluster);
  for (const std::uint32_t uid : {5, 6, 5, 7, 5}) submit_as(cluster, uid, "cpus=4");
  pb::JobFilter filter;
  EXPECT_THAT(pages_of_newest(cluster, filter), ElementsAre("5,4", "3,2", "1"));
  filter.add_states(pb::PENDING);
  EXPECT_THAT(pages_of_newest(cluster, filter), ElementsAre("5,4", "3"));
  filter.set_states(0, pb::RUNNING);
  EXPECT_THAT(pages_of_newest(cluster, filter), ElementsAre("2,1"));
  filter.add_uids(5);
  EXPECT_THAT(pages_of_newest(cluster, filter), ElementsAre("1"));
  filter.clear_states();
  EXPECT_THAT(pages_of_newest(cluster, filter), ElementsAre("5,3", "1"));
  filter.add_uids(6);
  EXPECT_THAT(pages_of_newest(cluster, filter), ElementsAre("5,3", "2,1"));
}

}  // namespace
}  // namespace allot::core
