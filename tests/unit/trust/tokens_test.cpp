// The core's book of tokens.

#include <gmock/gmock.h>

#include "config/load.h"
#include "core/core.h"
#include "tokens.pb.h"
#include "trust.pb.h"

namespace allot::core {
namespace {

using namespace std::chrono_literals;
using model::CertificateRole;
using testing::HasSubstr;

class Tokens : public testing::Test {
 protected:
  Tokens() { restart(); }

  void restart(const std::string& settings = "") {
    const auto loaded = config::load_text(settings + "\nNodeName=n1\nPartitionName=p Nodes=ALL\n");
    core.emplace(Site{.config = loaded.value().config, .administrators = {kRoot}});
    for (const auto& [key, value] : stored) EXPECT_TRUE(core->restore(pb::Change::TOKEN, key, value));
    core->restored(now);
    core->take_charge(now);
  }

  // The refusal, or nothing.
  std::string ask(const Caller& caller, const pb::Request& request) {
    const pb::Reply reply = core->answer(caller, request, {}, now).value();
    const pb::Commit commit = core->take_changes();
    for (const pb::Change& change : commit.changes()) {
      if (change.kind() != pb::Change::TOKEN) continue;
      stored.erase(change.key());
      if (change.has_value()) stored[change.key()] = change.value();
    }
    return reply.failure().message();
  }

  std::string issue(const Caller& caller, const std::string& digest, pb::TokenChange::Issue wish = {}) {
    pb::TokenChange change;
    wish.set_digest(digest);
    *change.mutable_issue() = wish;
    pb::Request request;
    request.set_token_change(change.SerializeAsString());
    return ask(caller, request);
  }

  static pb::TokenChange::Issue lasting(std::uint32_t seconds) {
    pb::TokenChange::Issue wish;
    wish.set_lifespan_seconds(seconds);
    return wish;
  }

  const pb::Token* find(const std::string& digest) { return core->find_token(digest, now); }

  const Caller root{.uid = kRoot, .via = {"head", CertificateRole::admin}, .user = "root"};
  const Caller member{.uid = Uid{1000}, .via = {"login", CertificateRole::submit}, .user = "member"};
  Time now = from_ms(1'900'000'000'000);
  std::optional<Core> core;
  std::map<std::uint64_t, std::string> stored;
};

TEST_F(Tokens, OutlastARestartAndThenExpire) {
  EXPECT_EQ(issue(member, "usual"), "");
  EXPECT_EQ(issue(root, "endless", lasting(kUnlimited)), "");
  restart();
  now += 1799s;
  ASSERT_NE(find("usual"), nullptr);
  EXPECT_FALSE(find("usual")->is_of_admin_agent());
  now += 1s;
  EXPECT_EQ(find("usual"), nullptr);
  now += std::chrono::years{50};
  EXPECT_EQ(issue(member, "next"), "");
  EXPECT_NE(find("endless"), nullptr);
  EXPECT_EQ(stored.size(), 2);
}

TEST_F(Tokens, OfUsersAreBoundByTheSite) {
  EXPECT_THAT(issue(member, "a", lasting(kUnlimited)), HasSubstr("at most 31622400 seconds"));
  restart("AuthAltParameters=max_token_lifespan=60");
  EXPECT_THAT(issue(member, "a", lasting(61)), HasSubstr("at most 60 seconds"));
  EXPECT_EQ(issue(member, "a"), "");
  EXPECT_EQ(find("a")->expires_ms(), to_ms(now + 60s));
  restart("AuthAltParameters=disable_token_creation,max_token_lifespan=60");
  EXPECT_THAT(issue(member, "b"), HasSubstr("disable_token_creation"));
  EXPECT_EQ(issue(root, "b", lasting(61)), "");
}

TEST_F(Tokens, AreNoWayToBecomeSomeoneElse) {
  pb::TokenChange::Issue wish;
  wish.set_uid(0);
  wish.set_user("root");
  EXPECT_THAT(issue(member, "a", wish), HasSubstr("only root and SlurmUser"));
  EXPECT_THAT(issue({kRoot, {}, member.via, "root"}, "a"), HasSubstr("does not carry this right"));
  EXPECT_THAT(issue({kRoot, {}, {"n1", CertificateRole::compute}, "root"}, "a"), HasSubstr("denied"));
  wish.set_uid(1000);  // The name that a caller claims for itself counts for nothing.
  EXPECT_EQ(issue(member, "a", wish), "");
  EXPECT_EQ(find("a")->user(), "member");
}

TEST_F(Tokens, EndWithTheCertificateOfTheirAgent) {
  pb::TokenChange::Issue wish;
  wish.set_kind(pb::Token::LINK);
  EXPECT_EQ(issue(member, "link", wish), "");
  wish.set_kind(pb::Token::SESSION);
  wish.set_link_id(find("link")->id());
  EXPECT_THAT(issue(member, "session", wish), HasSubstr("begins with a link"));
  const Caller browser{member.uid, {}, {std::string(kHttpPeer), CertificateRole::submit}, member.user};
  EXPECT_EQ(issue(browser, "session", wish), "");
  EXPECT_THAT(issue(browser, "again", wish), HasSubstr("you have no token"));
  EXPECT_EQ(issue(root, "other"), "");

  pb::RevocationChange change;
  change.add_revoke("login");
  pb::Request request;
  request.set_revocation_change(change.SerializeAsString());
  EXPECT_EQ(ask(root, request), "");
  restart();
  EXPECT_EQ(find("session"), nullptr);
  EXPECT_NE(find("other"), nullptr);
}

TEST_F(Tokens, OfOneUserCannotCrowdOutAnothers) {
  int issued = 0;
  while (issue(member, std::to_string(issued)).empty()) ++issued;
  EXPECT_EQ(issued, 5000);
  EXPECT_EQ(issue(root, "root"), "");
  now += 1h;
  EXPECT_EQ(issue(member, "later"), "");
}

}  // namespace
}  // namespace allot::core
