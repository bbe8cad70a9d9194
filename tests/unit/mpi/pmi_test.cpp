#include <deque>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "mpi/exchange.h"
#include "mpi/pmi/mapping.h"
#include "mpi/pmi/server.h"

namespace allot::mpi {
namespace {

using Layout = std::vector<std::vector<std::uint32_t>>;

pb::MpiSetup setup_of(const Layout& layout, std::uint32_t own = 0) {
  pb::MpiSetup setup;
  setup.set_job_id(12);
  setup.set_own_slot(own);
  for (const auto& ranks : layout) setup.add_slots()->mutable_ranks()->Add(ranks.begin(), ranks.end());
  return setup;
}

std::string mapping_of(const Layout& layout, std::size_t limit = kPmiValueBytes) {
  return process_mapping(setup_of(layout), limit).value_or("none");
}

TEST(MappingTest, DescribesAnyLayout) {
  EXPECT_EQ(mapping_of({{0, 1}, {2, 3}}), "(vector,(0,2,2))");
  EXPECT_EQ(mapping_of({{0, 2}, {1, 3}}), "(vector,(0,2,1),(0,2,1))");
  EXPECT_EQ(mapping_of({{0, 1, 2}, {3}, {4}}), "(vector,(0,1,3),(1,2,1))");
  EXPECT_EQ(mapping_of({{1, 2}, {0, 3}}), "(vector,(0,1,1),(1,1,2),(0,1,1))");
}

TEST(MappingTest, ALongOneIsRepeatedOrLeftOut) {
  EXPECT_EQ(mapping_of({{0, 2, 4, 6}, {1, 3, 5}}, 20), "(vector,(0,2,1))");
  EXPECT_EQ(mapping_of({{0, 2, 4}, {1, 3, 5, 6}}, 20), "none");
}

// Two servers and srun's exchange. Ranks 0 and 2 share a node.
class PmiTest : public testing::Test {
 protected:
  // What the rank has been told since it was last asked.
  std::string heard(std::uint32_t rank) { return std::exchange(replies_[rank], {}); }

  std::string say(std::uint32_t rank, std::string_view bytes) {
    for (const char byte : bytes) pass_on(rank % 2, servers_[rank % 2].take_from_task(rank / 2, {&byte, 1}));
    return heard(rank);
  }

  // In PMI-2, without the lengths.
  std::string say2(std::uint32_t rank, std::string_view text) {
    return without_length(say(rank, fmt::format("{:<6}{}", text.size(), text)));
  }

  static std::string without_length(const std::string& reply) {
    if (reply.empty()) return reply;
    EXPECT_EQ(reply.substr(0, 6), fmt::format("{:6}", reply.size() - 6));
    return reply.substr(6);
  }

  void init(int version) {
    for (std::uint32_t rank = 0; rank < 3; ++rank) {
      EXPECT_EQ(
          say(rank, fmt::format("cmd=init pmi_version={} pmi_subversion=0\n", version)),
          fmt::format("cmd=response_to_init rc=0 pmi_version={} pmi_subversion={}\n", version, version % 2));
    }
  }

  std::string aborted;

 private:
  void pass_on(std::uint32_t first, PmiServer::Actions actions) {
    std::deque<std::pair<std::uint32_t, PmiServer::Actions>> queue{{first, std::move(actions)}};
    for (; !queue.empty(); queue.pop_front()) {
      const auto& [slot, next] = queue.front();
      for (const auto& reply : next.replies) replies_[layout_[slot][reply.task]] += reply.bytes;
      for (const auto& message : next.messages) {
        const auto exchanged = exchange_.take(slot, message.SerializeAsString());
        if (exchanged.abort) aborted = exchanged.abort->words;
        for (const auto& frame : exchanged.frames) {
          pb::MpiMessage result;
          ASSERT_TRUE(result.ParseFromString(frame.bytes));
          for (std::uint32_t to = 0; to < 2; ++to) {
            if (frame.slot.value_or(to) == to)
              queue.emplace_back(to, servers_[to].take_from_srun(result).value());
          }
        }
      }
    }
  }

  const Layout layout_{{0, 2}, {1}};
  MpiExchange exchange_{layout_};
  PmiServer servers_[2] = {PmiServer(setup_of(layout_, 0)), PmiServer(setup_of(layout_, 1))};
  std::string replies_[3];
};

TEST_F(PmiTest, AValueCrossesNodesAtTheBarrier) {
  init(1);
  EXPECT_EQ(say(0, "cmd=get_my_kvsname\n"), "cmd=my_kvsname rc=0 kvsname=allot.12.0.0\n");
  EXPECT_EQ(say(0, "cmd=put kvsname=allot.12.0.0  key=k value=a b=c\n"), "cmd=put_result rc=0\n");
  EXPECT_EQ(say(1, "cmd=get key=k\n"), "cmd=get_result rc=-1 msg=there_is_no_such_key\n");
  EXPECT_EQ(say(0, "cmd=barrier_in\n") + say(1, "cmd=barrier_in\n"), "");
  EXPECT_EQ(say(2, "cmd=barrier_in\n"), "cmd=barrier_out rc=0\n");
  EXPECT_EQ(heard(1), "cmd=barrier_out rc=0\n");
  EXPECT_EQ(say(1, "key=k cmd=get\n"), "cmd=get_result rc=0 value=a b=c\n");
  EXPECT_THAT(say(1, "cmd=get kvsname=another key=k\n"), testing::HasSubstr("rc=-1"));
}

TEST_F(PmiTest, WhatCannotBeDoneIsRefused) {
  EXPECT_THAT(say(0, "cmd=init pmi_version=3\n"), testing::HasSubstr("rc=-1"));
  init(1);
  EXPECT_EQ(say(0, "cmd=put key=k value=" + std::string(kPmiValueBytes + 1, 'v') + "\n"),
            "cmd=put_result rc=-1 msg=a_value_is_over_1024_bytes\n");
  EXPECT_EQ(say(0, "mcmd=spawn\nexecname=a b\ntotspawns=2\nspawnssofar=1\nendcmd\n"), "");
  EXPECT_EQ(say(0, "mcmd=spawn\nexecname=c\ntotspawns=2\nspawnssofar=2\nendcmd\n"),
            "cmd=spawn_result rc=-1 msg=spawn_is_not_supported_under_srun\n");
  EXPECT_EQ(aborted, "");
}

TEST_F(PmiTest, TheSecondVersionEscapesSemicolonsAndEchoesTheThread) {
  init(2);
  EXPECT_EQ(
      say2(2, "cmd=fullinit;pmirank=2;threaded=FALSE;"),
      "cmd=fullinit-response;rc=0;pmi-version=2;pmi-subversion=0;rank=2;debugged=FALSE;pmiverbose=FALSE;"
      "size=3;appnum=0;");
  EXPECT_EQ(say2(1, "cmd=kvs-put;thrid=0x1;key=k;value=a;;\nb;;;"), "cmd=kvs-put-response;rc=0;thrid=0x1;");
  say2(1, "cmd=kvs-fence;");
  say2(2, "cmd=kvs-fence;");
  EXPECT_EQ(say2(0, "cmd=kvs-fence;"), "cmd=kvs-fence-response;rc=0;");
  EXPECT_EQ(say2(0, "cmd=kvs-get;jobid=;srcid=-1;key=k;"),
            "cmd=kvs-get-response;rc=0;found=TRUE;value=a;;\nb;;;");
  EXPECT_EQ(say2(0, "cmd=kvs-get;key=other;"), "cmd=kvs-get-response;rc=0;found=FALSE;");
  EXPECT_EQ(say2(0, "cmd=name-lookup;name=n;"),
            "cmd=name-lookup-response;rc=1;errmsg=name-lookup is not supported under srun;");
}

TEST_F(PmiTest, SixStrayBytesAfterEachCommandAreDropped) {
  init(2);
  EXPECT_THAT(say2(0, "cmd=fullinit;" + std::string(6, '\0')), testing::HasSubstr("rc=0;"));
  say2(0, "cmd=kvs-put;key=k;value=v;;past;");
  EXPECT_THAT(say2(2, "cmd=kvs-get;key=k;"), testing::EndsWith(";value=v;"));
}

TEST_F(PmiTest, NodeAttributesStayOnTheirNodeAndCanBeAwaited) {
  init(2);
  EXPECT_EQ(say2(0, "cmd=info-getnodeattr;key=k;wait=TRUE;"), "");
  say2(2, "cmd=info-putnodeattr;key=k;value=v;");
  EXPECT_EQ(without_length(heard(0)), "cmd=info-getnodeattr-response;rc=0;found=TRUE;value=v;");
  EXPECT_THAT(say2(1, "cmd=info-getnodeattr;key=k;wait=FALSE;"), testing::EndsWith("found=FALSE;"));
  EXPECT_THAT(say2(2, "cmd=info-getnodeattr;key=localRanks;"), testing::EndsWith("value=0,2;"));
  EXPECT_THAT(say2(1, "cmd=info-getjobattr;key=universeSize;"), testing::EndsWith("value=3;"));
}

TEST_F(PmiTest, ARingGivesEachRankItsNeighboursValues) {
  init(2);
  for (std::uint32_t rank = 0; rank < 2; ++rank)
    say2(rank, fmt::format("cmd=ring;ring-count=1;ring-left=l{0};ring-right=r{0};", rank));
  EXPECT_EQ(say2(2, "cmd=ring;ring-count=1;ring-left=l2;ring-right=r2;"),
            "cmd=ring-response;rc=0;ring-count=2;ring-left=r1;ring-right=l0;");
  EXPECT_EQ(without_length(heard(0)), "cmd=ring-response;rc=0;ring-count=0;ring-left=r2;ring-right=l1;");
}

TEST_F(PmiTest, AnotherProgramMayFollowFinalize) {
  init(2);
  for (std::uint32_t rank = 0; rank < 3; ++rank)
    EXPECT_EQ(say2(rank, "cmd=finalize;"), "cmd=finalize-response;rc=0;");
  init(1);
  say(1, "cmd=abort exitcode=5 message=out of luck\n");
  EXPECT_EQ(aborted, "MPI rank 1 aborted the step with code 5: out of luck");
}

TEST(PmiBreachTest, AbortsTheStepAndSaysWhy) {
  const std::string first = "cmd=init pmi_version=1\n";
  const std::string second = "cmd=init pmi_version=2\n";
  const std::pair<std::string, std::string> breaches[] = {
      {"cmd=barrier_in\n", "'barrier_in' came before init"},
      {"hello\n", "not KEY=VALUE"},
      {"a=b\n", "no command"},
      {std::string(kPmiRequestBytes, 'a'), "over 65536 bytes"},
      {first + "cmd=dance\n", "no request 'dance'"},
      {first + "cmd=barrier_in\ncmd=barrier_in\n", "already in"},
      {first + "cmd=finalize\n" + first, "during finalize"},
      {second + "cmd=kvs-fence;", "its length"},
      {second + "999999", "over 65536 bytes"},
      {second + "     5cmd=a", "semicolon"},
  };
  for (const auto& [bytes, words] : breaches) {
    PmiServer server(setup_of({{0, 1}}));
    const auto messages = server.take_from_task(0, bytes).messages;
    ASSERT_FALSE(messages.empty()) << words;
    EXPECT_THAT(messages.back().abort().words(), testing::HasSubstr(words));
    EXPECT_TRUE(server.take_from_task(0, first).replies.empty());
  }
}

}  // namespace
}  // namespace allot::mpi
