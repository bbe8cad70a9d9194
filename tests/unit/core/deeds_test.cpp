#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "commons.pb.h"
#include "config/load.h"
#include "core/core.h"

namespace allot::core {
namespace {

// Cores that have stored nothing, and so take in the whole log as they start.
class DeedsTest : public testing::Test {
 protected:
  std::unique_ptr<Core> join(const std::string& name) {
    auto loaded =
        config::load_text(fmt::format("ClusterName={}\nNodeName=n1\nPartitionName=main Nodes=ALL", name));
    auto core = std::make_unique<Core>(
        Site{.config = std::move(loaded.value().config), .administrators = {kRoot}, .shares_registry = true});
    core->restored(now_);
    core->follow_deeds_of(1);
    catch_up(*core);
    if (const auto joining = core->propose_joining()) publish(*joining, *core);
    core->take_charge(now_);
    return core;
  }

  void catch_up(Core& core) {
    for (const pb::Deed& deed : log_) ASSERT_TRUE(core.take_deed(deed, now_));
  }

  void publish(const pb::Deed& deed, Core& core) {
    ASSERT_EQ(deed.number(), log_.size() + 1);
    log_.push_back(deed);
    catch_up(core);
  }

  std::optional<pb::Deed> propose_account(Core& core, const std::string& name) {
    pb::Request request;
    request.set_key(name);
    pb::RegistryChange::Edit& edit = *request.mutable_registry_change()->add_edits();
    edit.set_entity(pb::ENTITY_ACCOUNT);
    pb::Setting& setting = *edit.add_set();
    setting.set_key("Names");
    setting.set_value(name);
    reply_.Clear();
    return core.propose_change(root_, request, {}, reply_, now_);
  }

  std::vector<std::string> accounts(Core& core) {
    pb::Request request;
    request.mutable_registry_query()->set_entity(pb::ENTITY_ACCOUNT);
    const pb::Reply reply = core.answer(root_, request, {}, now_).value_or(pb::Reply());
    std::vector<std::string> found;
    for (const pb::RegistryRow& row : reply.registry_page().rows())
      found.push_back(fmt::format("{} {}", row.entry().account().id(), row.entry().account().name()));
    return found;
  }

  const Time now_ = from_ms(1'900'000'000'000);
  const Caller root_{kRoot, Gid{}, {"head", model::CertificateRole::admin}, "root"};
  std::vector<pb::Deed> log_;
  pb::Reply reply_;
};

TEST_F(DeedsTest, AProposalThatLosesItsNumberLeavesNoTraceAndIsMadeAgain) {
  const auto east = join("east");
  const auto west = join("west");
  catch_up(*east);
  const pb::Deed loser = propose_account(*east, "physics").value_or(pb::Deed());
  const pb::Deed winner = propose_account(*west, "biology").value_or(pb::Deed());
  EXPECT_EQ(loser.number(), winner.number());
  EXPECT_THAT(accounts(*east), testing::ElementsAre("1 root"));

  publish(winner, *west);
  catch_up(*east);
  publish(propose_account(*east, "physics").value_or(pb::Deed()), *east);
  catch_up(*west);
  EXPECT_THAT(accounts(*east), testing::UnorderedElementsAre("1 root", "2 biology", "3 physics"));
  EXPECT_EQ(accounts(*west), accounts(*east));
}

TEST_F(DeedsTest, ALeaderThatDiedBeforeItsOwnCommitStillAnswersTheRetryAlike) {
  const auto east = join("east");
  publish(propose_account(*east, "physics").value_or(pb::Deed()), *east);
  const std::string first = reply_.SerializeAsString();
  ASSERT_GT(reply_.registry_changed().records(), 0);

  EXPECT_FALSE(propose_account(*join("east"), "physics"));
  EXPECT_EQ(reply_.SerializeAsString(), first);
}

}  // namespace
}  // namespace allot::core
