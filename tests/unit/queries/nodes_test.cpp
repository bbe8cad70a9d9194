#include <gtest/gtest.h>

#include "base/text.h"
#include "cli/slurm/sinfo/group.h"
#include "cli/slurm/sinfo/state_filter.h"

namespace allot::cli::sinfo {
namespace {

using view::NodeState;

// n1 to n4, all idle. Partition `a` has n1 to n3, `b` has n3 and n4, and `c` has none.
class NodesTest : public testing::Test {
 protected:
  NodesTest() {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      nodes_[i].mutable_spec()->set_name(fmt::format("n{}", i + 1));
      nodes_[i].mutable_spec()->set_cpus(4);
      nodes_[i].mutable_hardware();
      nodes_[i].set_responding(true);
    }
    for (std::size_t i = 0; i < partitions_.size(); ++i) partitions_[i].set_name(std::string(1, "abc"[i]));
  }

  pb::NodeView& node(std::size_t number) { return nodes_.at(number - 1); }

  std::string list(std::string_view format, Grouping grouping = Grouping::loose,
                   std::string_view order = "#P,-t") {
    const listing::Table table(columns());
    const listing::Layout layout = listing::parse_codes(format, table.specs()).value();
    pb::NodePage page;
    page.mutable_nodes()->Add(nodes_.begin(), nodes_.end());
    Roster roster;
    EXPECT_TRUE(roster.add_page(page));
    const std::vector<Roster::Kind>& each = roster.kinds();
    const std::vector<Group> chosen{{&partitions_.at(0), 0, {each[0], each[1], each[2]}},
                                    {&partitions_.at(1), 1, {each[2], each[3]}},
                                    {&partitions_.at(2), 2, {}}};
    std::vector<Group> groups = regroup(roster, chosen, table, layout, grouping);
    list_nodes(roster, groups);
    table.sort(groups, listing::parse_order(order, table.specs()).value());
    std::vector<std::string> lines;
    table.write(layout, groups, false, [&](std::string_view line) { lines.emplace_back(trim(line)); });
    return join(lines, "; ");
  }

  std::string state_names() {
    const NodeState state = NodeState::of(node(1));
    return fmt::format("{} {} {}", state.short_name(), state.long_name(), state.full_name());
  }

  bool passes(std::string_view filter) {
    return StateFilter::parse(filter).value().matches(NodeState::of(node(1)));
  }

  std::vector<pb::NodeView> nodes_{4};
  std::vector<pb::Partition> partitions_{3};
};

TEST_F(NodesTest, PartitionsMergeUnlessTheyAreShown) {
  EXPECT_EQ(list("%P %D %t %N"), "a 3 idle n[1-3]; b 2 idle n[3-4]; c 0 n/a");
  EXPECT_EQ(list("%D %C %N"), "4 0/16/0/16 n[1-4]");
  EXPECT_EQ(list("%N%P", Grouping::by_node, "N"), "n1a; n2a; n3a; n3b; n4b");
}

TEST_F(NodesTest, SizesSplitLinesOnlyWhenExact) {
  node(2).mutable_spec()->set_cpus(16);
  EXPECT_EQ(list("%c %N"), "4+ n[1-4]");
  EXPECT_EQ(list("%c %N", Grouping::exact, "-c"), "16 n2; 4 n[1,3-4]");
}

TEST_F(NodesTest, StatesSplitLinesAndSortAsInSlurm) {
  node(1).mutable_record()->set_down(pb::NodeRecord::ADMINISTRATOR);
  node(2).set_allocated_cpus(1);
  node(3).mutable_record()->set_drain(pb::NodeRecord::ADMINISTRATOR);
  EXPECT_EQ(list("%t %N", Grouping::loose, "-t"), "drain n3; mix n2; idle n4; down n1");
  EXPECT_EQ(list("%F %C"), "1/1/2/4 1/7/8/16");
}

TEST_F(NodesTest, NamesOfStates) {
  node(1).set_allocated_cpus(4);
  node(1).set_completing(true);
  EXPECT_EQ(state_names(), "alloc+ allocated+ ALLOCATED+COMPLETING");
  node(1).set_completing(false);
  node(1).mutable_record()->set_drain(pb::NodeRecord::ADMINISTRATOR);
  node(1).set_responding(false);
  EXPECT_EQ(state_names(), "drng* draining* ALLOCATED+DRAIN+NOT_RESPONDING");
  node(1).Clear();
  EXPECT_EQ(state_names(), "unk* unknown* UNKNOWN+NOT_RESPONDING");
  node(1) = node(2);
  node(1).mutable_record()->set_drain(pb::NodeRecord::TOO_SMALL);
  EXPECT_EQ(state_names(), "inval inval IDLE+DRAIN+INVALID_REG");
}

TEST_F(NodesTest, FiltersJoinAndInvertStates) {
  node(1).mutable_record()->set_drain(pb::NodeRecord::ADMINISTRATOR);
  for (const char* filter : {"IDLE", "drained", "idle+drain", "idle&drain", "down,drain", "~down", "all"}) {
    EXPECT_TRUE(passes(filter)) << filter;
  }
  for (const char* filter : {"draining", "idle+~drain", "alloc,mix", "maint"})
    EXPECT_FALSE(passes(filter)) << filter;
  EXPECT_FALSE(StateFilter::parse("idle+"));
}

}  // namespace
}  // namespace allot::cli::sinfo
