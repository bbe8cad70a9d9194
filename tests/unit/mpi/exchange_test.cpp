#include "mpi/exchange.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/mpi.h"
#include "mpi/link/link.h"
#include "mpi/message.h"

namespace allot::mpi {
namespace {

using testing::HasSubstr;

std::string fence_frame(std::string data, bool more = false, const std::vector<std::uint32_t>& ranks = {}) {
  pb::MpiMessage message;
  message.mutable_fence()->mutable_ranks()->Add(ranks.begin(), ranks.end());
  message.set_data(std::move(data));
  message.set_more(more);
  return message.SerializeAsString();
}

std::string joined_frame(std::uint32_t rank, bool hides_fences = false) {
  pb::MpiMessage message;
  message.mutable_joined()->set_rank(rank);
  message.mutable_joined()->set_hides_fences(hides_fences);
  return message.SerializeAsString();
}

std::string finalized_frame(std::uint32_t rank) {
  pb::MpiMessage message;
  message.set_finalized(rank);
  return message.SerializeAsString();
}

std::string question_frame(std::uint32_t rank) {
  pb::MpiMessage message;
  message.mutable_question()->set_rank(rank);
  return message.SerializeAsString();
}

pb::MpiMessage decoded(const MpiExchange::Frame& frame) {
  pb::MpiMessage message;
  EXPECT_TRUE(message.ParseFromString(frame.bytes));
  return message;
}

std::string verdict(const MpiExchange::Actions& actions) {
  return actions.abort ? fmt::format("{}: {}", actions.abort->status, actions.abort->words) : "goes on";
}

class ExchangeTest : public testing::Test {
 protected:
  MpiExchange exchange{{{0, 3}, {1, 4}, {2}}};
};

TEST_F(ExchangeTest, AFenceGivesEverySlotAllTheDataInTheOrderOfSlots) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(exchange.take(2, fence_frame("c")).frames.empty());
    EXPECT_TRUE(exchange.take(0, fence_frame("a", true)).frames.empty());
    EXPECT_TRUE(exchange.take(1, fence_frame("b")).frames.empty());
    const auto frames = exchange.take(0, fence_frame("A")).frames;
    ASSERT_EQ(frames.size(), 1);
    EXPECT_FALSE(frames[0].slot);
    EXPECT_EQ(decoded(frames[0]).data(), "aAbc");
  }
}

TEST_F(ExchangeTest, AFenceOfSomeRanksInvolvesOnlyTheirSlots) {
  exchange.take(0, fence_frame("all"));
  exchange.take(0, fence_frame("x", false, {2, 3}));
  const auto frames = exchange.take(2, fence_frame("y", false, {2, 3})).frames;
  ASSERT_EQ(frames.size(), 2);
  EXPECT_EQ(frames[0].slot, 0);
  EXPECT_EQ(frames[1].slot, 2);
  EXPECT_EQ(decoded(frames[1]).data(), "xy");
  EXPECT_THAT(verdict(exchange.take(1, fence_frame("", false, {2, 3}))), HasSubstr("out of turn"));
}

TEST_F(ExchangeTest, MuchDataIsCutAndJoinedAgain) {
  const std::string data = std::string(2 * kPieceBytes, 'a') + "b";
  exchange.take(0, fence_frame(data));
  exchange.take(1, fence_frame(""));
  const auto frames = exchange.take(2, fence_frame("")).frames;
  ASSERT_EQ(frames.size(), 3);
  PieceJoiner joiner;
  EXPECT_FALSE(*joiner.take(frames[0].bytes));
  EXPECT_EQ((*joiner.take(fence_frame("other", false, {1})))->data(), "other");
  EXPECT_FALSE(*joiner.take(frames[1].bytes));
  EXPECT_TRUE((*joiner.take(frames[2].bytes))->data() == data);
}

TEST_F(ExchangeTest, AQuestionGoesToTheRanksSlotAndFailsIfThatHasEnded) {
  const auto asked = exchange.take(0, question_frame(4)).frames;
  ASSERT_EQ(asked.size(), 1);
  EXPECT_EQ(asked[0].slot, 1);
  pb::MpiMessage answer;
  *answer.mutable_answer() = decoded(asked[0]).question();
  answer.set_data("address");
  const auto answered = exchange.take(1, answer.SerializeAsString()).frames;
  EXPECT_EQ(answered.at(0).slot, 0);
  EXPECT_EQ(decoded(answered.at(0)).data(), "address");

  exchange.take(0, question_frame(2));
  EXPECT_TRUE(decoded(exchange.slot_ended(2).frames.at(0)).answer().failed());
  EXPECT_TRUE(decoded(exchange.take(1, question_frame(2)).frames.at(0)).answer().failed());
}

TEST_F(ExchangeTest, AFailureCountsOnlyOnceSomeRankHasJoined) {
  EXPECT_EQ(verdict(exchange.task_ended(2, 127)), "goes on");
  EXPECT_EQ(verdict(exchange.take(0, joined_frame(0))),
            "127: MPI rank 2 ended with status 127 without finalizing");
  EXPECT_EQ(verdict(exchange.task_ended(1, 9)), "goes on") << "it aborts only once";
}

TEST_F(ExchangeTest, ARankMayFailOnceItHasFinalized) {
  exchange.take(0, joined_frame(0, true));
  EXPECT_EQ(decoded(exchange.take(0, finalized_frame(0)).frames.at(0)).body_case(),
            pb::MpiMessage::kFinalized);
  EXPECT_EQ(verdict(exchange.task_ended(0, 3)), "goes on");
  EXPECT_THAT(verdict(exchange.take(1, fence_frame(""))), HasSubstr("rank 0 has ended"));
}

TEST_F(ExchangeTest, SuccessWithoutFinalizingIsFatalOnlyIfSomeoneMayBeWaiting) {
  MpiExchange waiting = exchange;
  MpiExchange hiding = exchange;
  exchange.take(0, joined_frame(0));
  for (std::uint32_t rank = 0; rank < 5; ++rank) EXPECT_EQ(verdict(exchange.task_ended(rank, 0)), "goes on");

  waiting.take(0, joined_frame(0));
  waiting.take(0, fence_frame("", true));
  EXPECT_EQ(verdict(waiting.task_ended(3, 0)),
            "1: MPI rank 3 has ended, and other ranks wait for it in a fence");

  hiding.take(0, joined_frame(0, true));
  EXPECT_EQ(verdict(hiding.task_ended(3, 0)), "1: MPI rank 3 ended with status 0 without finalizing");
}

TEST_F(ExchangeTest, ALostSlotAbortsTheStep) {
  exchange.take(0, joined_frame(0));
  EXPECT_THAT(verdict(exchange.slot_ended(1)), HasSubstr("1: MPI rank 1 ended"));
}

TEST_F(ExchangeTest, AnAbortsCodeNeverTurnsIntoSuccess) {
  for (const auto& [code, status] : {std::pair{7, 7}, {-1, 255}, {256, 1}, {0, 0}}) {
    pb::MpiMessage message;
    message.mutable_abort()->set_code(code);
    message.mutable_abort()->set_words("no\nmore\n");
    EXPECT_EQ(verdict(MpiExchange(exchange).take(0, message.SerializeAsString())),
              fmt::format("{}: MPI rank 0 aborted the step with code {}: no more", status, code));
  }
}

TEST_F(ExchangeTest, NonsenseAbortsTheStep) {
  for (const std::string& frame : {std::string("\xff"), std::string(), joined_frame(1), finalized_frame(9),
                                   fence_frame("", false, {0, 5})})
    EXPECT_THAT(verdict(MpiExchange(exchange).take(0, frame)), HasSubstr("1: the MPI exchange failed"));
}

TEST(MpiKindTest, IsFoundByNameOrAlias) {
  EXPECT_EQ(model::find_mpi_kind("")->server, "");
  EXPECT_EQ(model::find_mpi_kind("mpi/pmi2")->server, "allot-pmi");
  EXPECT_EQ(model::find_mpi_kind("pmix_v4")->name, "pmix");
  EXPECT_THAT(model::find_mpi_kind("cray_shasta").error().message, HasSubstr("none, pmi2, pmix"));
}

}  // namespace
}  // namespace allot::mpi
