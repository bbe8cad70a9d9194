// sinfo by kind and squeue in brief print what they would print from whole records.

#include <random>

#include <gmock/gmock.h>

#include "base/text.h"
#include "brief.pb.h"
#include "cli/slurm/sinfo/group.h"
#include "cli/slurm/squeue/columns.h"
#include "cli/slurm/squeue/rows.h"
#include "model/selector.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

namespace listing = cli::listing;
namespace sinfo = cli::sinfo;
namespace squeue = cli::squeue;

constexpr const char* kListedCluster = R"(
DefMemPerCPU=100
SelectTypeParameters=CR_Core_Memory
SlurmdTimeout=60
PrivateData=reservations
Epilog=/etc/epilog
NodeName=n[8-11],n012 CPUs=2 RealMemory=1000
NodeName=g[098-101] CPUs=4 RealMemory=2000 Gres=gpu:2 Features=fast Weight=5
NodeName=login,r1n1-ib CPUs=2 RealMemory=500
NodeName=spare1 State=FUTURE
PartitionName=all Nodes=ALL Default=YES
PartitionName=some Nodes=n[9-10],g[099-100]
PartitionName=none
)";

constexpr const char* kMultifactor =
    "PriorityType=priority/multifactor\nPriorityWeightAge=1000\nPriorityMaxAge=5\nPriorityCalcPeriod=1\n";

template <typename Row>
std::string lines_of(const listing::Table<Row>& table, const listing::Layout& layout, std::vector<Row> rows,
                     const std::vector<listing::SortTerm>& order) {
  table.sort(rows, order);
  std::string text;
  table.write(layout, rows, false, [&](std::string_view line) { text += line; });
  return text;
}

sinfo::Roster load_roster(ModelCluster& cluster, const pb::NodeQuery& query, Uid uid = kRoot) {
  sinfo::Roster roster;
  pb::Request request;
  *request.mutable_node_query() = query;
  for (bool more = true; more;) {
    const pb::NodePage page = cluster.ask(request, uid).node_page();
    EXPECT_TRUE(roster.add_page(page));
    more = page.has_cursor();
    request.mutable_node_query()->set_cursor(page.cursor());
  }
  return roster;
}

std::string list_roster(const sinfo::Roster& roster, const listing::Layout& layout, sinfo::Grouping grouping,
                        const std::vector<listing::SortTerm>& order) {
  std::array<pb::Partition, 3> partitions;
  std::vector<sinfo::Group> chosen;
  for (const char* name : {"all", "some", "none"}) {
    partitions.at(chosen.size()).set_name(name);
    chosen.push_back({&partitions.at(chosen.size()), chosen.size()});
    for (const sinfo::Roster::Kind& kind : roster.kinds()) {
      if (std::ranges::count(kind.example->partitions(), name) > 0) chosen.back().kinds.push_back(kind);
    }
  }
  const listing::Table table(sinfo::columns());
  std::vector<sinfo::Group> lines = sinfo::regroup(roster, chosen, table, layout, grouping);
  sinfo::list_nodes(roster, lines);
  return lines_of(table, layout, std::move(lines), order);
}

// Returns the number of pages.
int load_jobs(ModelCluster& cluster, const pb::JobQuery& query, cli::view::JobList& list) {
  pb::Request request;
  *request.mutable_job_query() = query;
  for (int pages = 1;; ++pages) {
    pb::Reply reply = cluster.ask(request);
    reply.set_now_ms(to_ms(cluster.now()));
    EXPECT_EQ(reply.job_page().has_brief(), query.brief());
    EXPECT_TRUE(list.add_page(reply, query.filter()));
    if (!reply.job_page().has_cursor()) return pages;
    request.mutable_job_query()->set_cursor(reply.job_page().cursor());
  }
}

// Every column that a brief query serves.
std::string list_jobs(ModelCluster& cluster, const pb::JobQuery& query, const squeue::Settings& settings) {
  const listing::Table table(squeue::job_columns());
  listing::Layout layout;
  for (std::size_t column = 0; column < table.specs().size(); ++column) {
    if ((table.specs()[column].traits & squeue::kBrief) != 0)
      layout.fields.push_back({.column = column, .suffix = "|"});
  }
  cli::view::JobList list;
  load_jobs(cluster, query, list);
  if (!settings.row_per_task) list.gather_waiting_tasks();
  return lines_of(table, layout, squeue::make_rows(list.jobs(), settings),
                  listing::parse_order(squeue::chosen_order(settings), table.specs()).value());
}

class RandomListings : public testing::TestWithParam<unsigned> {
 protected:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
  bool one_in(unsigned count) { return random_() % count == 0; }
  std::string some_job() { return std::to_string(1 + random_() % (submitted_ + 1)); }
  std::string some_node() { return pick({"n8", "n9", "n10", "n012", "g099", "g100", "g101", "login"}); }

  void submit() {
    const std::string line =
        fmt::format("as {} submit {} {} {}", pick({"5", "6", "7"}),
                    pick({"cpus=1", "cpus=2", "nodes=3", "nodes=9", "exclusive", "gres=gpu:1", "mem=400"}),
                    pick({"time=1", "time=5", "", "partition=some,all", "begin=90", "account=a", "nice=5"}),
                    pick({"", "", "hold", "array=1-4%2", "dependency=afterany:" + some_job(), "; cpus=1"}));
    for (auto times = 1 + random_() % 3; times > 0; --times, ++submitted_) play(cluster_, line);
  }

  void annotate_node() {
    pb::Request request;
    pb::NodeUpdate& update = *request.mutable_node_update();
    update.set_nodes(some_node() + "," + some_node());
    one_in(2) ? update.set_comment(pick({"", "x", "y"})) : update.set_extra(pick({"", "x"}));
    if (one_in(4)) update.set_weight(random_() % 3);
    cluster_.ask(request);
  }

  void step() {
    const auto running = cluster_.running_scripts();
    const auto dice = random_() % 12;
    const std::string node = some_node();
    if (dice < 3) return submit();
    if (dice < 5 && !running.empty()) return cluster_.finish(running[random_() % running.size()], dice % 2);
    if (dice < 6) return annotate_node();
    if (dice < 7) return cluster_.finish_node_hooks(node, !one_in(4));
    if (dice == 7 && one_in(2)) {
      play(cluster_,
           fmt::format("update {} {}", some_job(), pick({"time=3", "priority=9", "partition=some"})));
      return;
    }
    if (dice < 9) {
      play(cluster_, pick({"cancel ", "requeue ", "suspend ", "resume ", "hold ", "release "}) + some_job());
      return;
    }
    play(cluster_,
         pick({"disconnect " + node, "connect " + node, "reboot " + node, "pass 0:45", "pass 0:02", "restart",
               fmt::format("node {} {}", node, pick({"drain", "down", "fail"})),
               fmt::format("node {} resume", node),
               fmt::format("reservation create r{} in=0 Duration=3 Nodes={} Users={} Flags={}", random_() % 4,
                           node, pick({"root", "user5"}), pick({"maint", "overlap,ignore_jobs"}))}));
  }

  void compare_nodes() {
    const listing::Table table(sinfo::columns());
    listing::Layout layout =
        listing::parse_names(pick({"NodeList:|", "Nodes:|,NodeList:|"}), table.specs()).value();
    for (auto more = random_() % 5; more > 0; --more)
      layout.fields.push_back({.column = random_() % table.specs().size(), .suffix = "|"});
    if (one_in(2)) layout.fields.push_back(listing::parse_names("StateComplete", table.specs())->fields[0]);
    const std::vector<listing::SortTerm> order{{random_() % table.specs().size(), one_in(2)}};
    const auto grouping = static_cast<sinfo::Grouping>(random_() % 3);
    const Uid uid = one_in(2) ? kRoot : Uid{5};

    pb::NodeQuery query = sinfo::query_for(table.traits(layout.fields) | table.traits(order));
    if (one_in(4)) query.set_nodes("n[8,10-11],g[099-101],login,absent");
    const std::string by_kind = list_roster(load_roster(cluster_, query, uid), layout, grouping, order);
    query.clear_likeness();
    EXPECT_EQ(by_kind, list_roster(load_roster(cluster_, query, uid), layout, grouping, order));
  }

  void compare_jobs() {
    const squeue::Settings settings{.row_per_task = one_in(3), .row_per_partition = one_in(3)};
    pb::JobQuery query;
    query.set_with_expected_start(one_in(5));
    if (one_in(5)) query.mutable_filter()->add_partitions("some");
    if (one_in(5)) query.mutable_filter()->add_states(one_in(2) ? pb::PENDING : pb::COMPLETING);
    if (one_in(5)) *query.mutable_filter()->add_jobs() = model::parse_selector(some_job() + "_[2-3]").value();
    const std::string whole = list_jobs(cluster_, query, settings);
    query.set_brief(true);
    EXPECT_EQ(list_jobs(cluster_, query, settings), whole);
    for (const std::uint32_t uid : {7, 5, 6, 5, 99}) query.mutable_filter()->add_uids(uid);
    EXPECT_EQ(list_jobs(cluster_, query, settings), whole);
  }

  // The census against the jobs' own records. A node with stray steps is completing too.
  void check_completing() {
    std::set<std::string> held;
    const pb::JobPage page = cluster_.queue();
    for (const pb::JobRecord& job : page.jobs()) {
      for (int share = 0; job.completing() && share < job.allocation().shares_size(); ++share) {
        if (std::ranges::count(job.released_shares(), share) == 0)
          held.insert(job.allocation().shares(share).node());
      }
    }
    for (const pb::NodeView& node : cluster_.nodes()) {
      if (held.contains(node.spec().name())) {
        EXPECT_TRUE(node.completing()) << node.spec().name();
      }
    }
  }

  std::mt19937 random_{GetParam()};
  ModelCluster cluster_{std::string(kListedCluster) + (one_in(2) ? kMultifactor : "")};
  std::uint32_t submitted_ = 0;
};

TEST_P(RandomListings, AgreeWithWholeRecords) {
  for (int steps = 0; steps < 80 && !HasFailure(); ++steps) {
    step();
    for (const pb::NodeView& node : cluster_.nodes()) {
      if (one_in(3)) cluster_.finish_node_hooks(node.spec().name(), true);
    }
    check_completing();
    for (int formats = 0; formats < 4; ++formats) compare_nodes();
    if (steps % 4 == 0) compare_jobs();
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomListings, testing::Range(0U, 12U));

TEST(Listings, ANodeCompletesUntilItsLastEpilogEnds) {
  ModelCluster cluster(
      "Epilog=/etc/epilog\nNodeName=n[1-2] CPUs=1\nPartitionName=all Nodes=ALL Default=YES\n");
  const auto states = [&] {
    const auto layout = listing::parse_codes("%t %N", listing::Table(sinfo::columns()).specs()).value();
    return list_roster(load_roster(cluster, sinfo::query_for(0)), layout, sinfo::Grouping::loose, {});
  };
  play(cluster, "submit nodes=2");
  for (const char* node : {"n1", "n2"}) cluster.finish_node_hooks(node, true);
  EXPECT_EQ(states(), "alloc n[1-2]\n");
  play(cluster, "finish 1");
  cluster.finish_node_hooks("n1", true);
  EXPECT_EQ(states(), "idle n1\nalloc+ n2\n");
  cluster.finish_node_hooks("n2", true);
  EXPECT_EQ(states(), "idle n[1-2]\n");
}

TEST(Listings, ANodeWithALittleLessMemoryIsAKindOfItsOwn) {
  ModelCluster cluster("NodeName=n[1-3] RealMemory=64000\nPartitionName=all Nodes=ALL\n");
  cluster.set_memory("n2", 62000);
  const auto layout = listing::parse_codes("%N %m", listing::Table(sinfo::columns()).specs()).value();
  const auto roster = load_roster(cluster, sinfo::query_for(sinfo::kConfiguration));
  EXPECT_EQ(list_roster(roster, layout, sinfo::Grouping::loose, {}), "n[1-3] 62000+\n");
}

TEST(Listings, KindsAndNamesCarryOnAcrossPages) {
  std::string config = "PartitionName=all Nodes=ALL\n";
  for (int node = 1; node <= 700; ++node) config += fmt::format("NodeName=n{} Weight={}\n", node, node);
  ModelCluster cluster(config);
  pb::Request request;
  *request.mutable_node_query() = sinfo::query_for(sinfo::kConfiguration);
  EXPECT_TRUE(cluster.ask(request).node_page().has_cursor());
  const auto layout = listing::parse_codes("%D %w %N", listing::Table(sinfo::columns()).specs()).value();
  EXPECT_EQ(list_roster(load_roster(cluster, request.node_query()), layout, sinfo::Grouping::loose, {}),
            "700 1+ n[1-700]\n");
  EXPECT_EQ(load_roster(cluster, sinfo::query_for(0)).kinds().size(), 1);
}

TEST(Listings, LookalikesShareARecordAndAreStillFilteredApart) {
  ModelCluster cluster("Licenses=solver:1\nNodeName=n1\nPartitionName=all Nodes=ALL Default=YES\n");
  for (int round = 0; round < 3; ++round) {
    for (const char* line : {"as 5 submit hold", "as 5 submit hold licenses=solver", "as 6 submit hold"})
      play(cluster, line);
  }
  pb::Request request;
  request.mutable_job_query()->set_brief(true);
  const auto list = [&] {
    pb::BriefJobs jobs;
    EXPECT_TRUE(jobs.ParseFromString(cluster.ask(request).job_page().brief()));
    return jobs;
  };
  list();
  EXPECT_EQ(list().records_size(), 2);
  play(cluster, "update 7 licenses=solver");
  request.mutable_job_query()->mutable_filter()->add_licenses("solver");
  EXPECT_THAT(list().ids(), testing::ElementsAre(2, 5, 7, 8));
}

TEST(Listings, PagesOfJobsMissNoneAndRepeatNone) {
  ModelCluster cluster(
      "MaxArraySize=3000\nDefMemPerCPU=1\nNodeName=n[1-3] CPUs=1000 RealMemory=1000\nPartitionName=all "
      "Nodes=ALL "
      "Default=YES\n");
  for (const char* line : {"as 5 submit array=1-1200", "as 6 submit hold", "as 7 submit array=1-1200"})
    play(cluster, line);
  const auto count = [&](const pb::JobQuery& query) {
    cli::view::JobList list;
    EXPECT_GT(load_jobs(cluster, query, list), 1);
    std::set<std::uint32_t> ids;
    for (const cli::view::JobView& job : list.jobs()) EXPECT_TRUE(ids.insert(job.id()).second);
    return ids.size();
  };
  for (const bool brief : {false, true}) {
    pb::JobQuery query;
    query.set_brief(brief);
    EXPECT_EQ(count(query), 2401);
    for (const std::uint32_t uid : {7, 5}) query.mutable_filter()->add_uids(uid);
    EXPECT_EQ(count(query), 2400);
  }
}

}  // namespace
}  // namespace allot::core
