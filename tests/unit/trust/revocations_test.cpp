// The core's list of revoked names.

#include "model/revocations.h"

#include <gmock/gmock.h>

#include "config/load.h"
#include "core/core.h"

namespace allot::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Revocations : public testing::Test {
 protected:
  Revocations() { restart(); }

  // From what was committed.
  void restart() {
    const auto config = config::load_text("NodeName=n[1-2]\nPartitionName=p Nodes=ALL\n").value().config;
    core.emplace(Site{.config = config, .administrators = {kRoot}});
    if (stored) {
      EXPECT_TRUE(core->restore(pb::Change::REVOCATION, 0, *stored));
    }
    core->restored(now);
    core->take_charge(now);
  }

  pb::Reply ask(const pb::RevocationChange& change) {
    pb::Request request;
    request.set_revocation_change(change.SerializeAsString());
    const Caller root{.uid = kRoot, .via = {"head", model::CertificateRole::admin}, .user = "root"};
    pb::Reply reply = core->answer(root, request, {}, now).value();
    const pb::Commit commit = core->take_changes();
    for (const pb::Change& record : commit.changes()) {
      if (record.kind() == pb::Change::REVOCATION) stored = record.value();
    }
    return reply;
  }

  pb::Reply revoke(const std::vector<std::string>& names) {
    pb::RevocationChange change;
    change.mutable_revoke()->Add(names.begin(), names.end());
    return ask(change);
  }

  std::string readmit(const std::string& name, char key, std::optional<Time> made) {
    pb::RevocationChange change;
    auto& wish = *change.add_readmit();
    wish.set_name(name);
    wish.set_key(std::string(64, key));
    if (made) wish.set_made_ms(to_ms(*made));
    return ask(change).failure().message();
  }

  bool admits(const std::string& name, char key) {
    return model::check_not_revoked(*core->revocations(), name, [&] { return std::string(64, key); })
        .has_value();
  }

  Time now = from_ms(1'900'000'000'500);
  std::optional<Core> core;
  std::optional<std::string> stored;
};

TEST_F(Revocations, ShutOutEveryKeyOfANameButTheOneReadmitted) {
  EXPECT_THAT(revoke({"n2", "login", "a"}).notes(), ElementsAre(HasSubstr("no node has the name: login,a")));
  restart();
  EXPECT_TRUE(admits("n1", 'a'));
  for (const char* name : {"n2", "login", "a"}) EXPECT_FALSE(admits(name, 'a')) << name;

  EXPECT_EQ(readmit("n2", 'b', from_ms(1'900'000'000'000)), "");
  restart();
  EXPECT_TRUE(admits("n2", 'b'));
  EXPECT_FALSE(admits("n2", 'a'));
  EXPECT_FALSE(admits("login", 'b'));

  revoke({"n2"});
  EXPECT_FALSE(admits("n2", 'b'));
}

TEST_F(Revocations, AreNotUndoneByTheOldCertificateUnlessForced) {
  EXPECT_THAT(readmit("n1", 'a', now), HasSubstr("n1 has not been revoked"));
  revoke({"n1"});
  EXPECT_THAT(readmit("n1", 'a', now - std::chrono::seconds{1}), HasSubstr("older than its revocation"));
  EXPECT_THAT(readmit("n1", '?', now), HasSubstr("malformed"));
  EXPECT_FALSE(admits("n1", 'a'));
  EXPECT_EQ(readmit("n1", 'a', std::nullopt), "");
  EXPECT_TRUE(admits("n1", 'a'));
}

TEST_F(Revocations, AreRefusedWhole) {
  EXPECT_THAT(revoke({"n1", "head"}).failure().message(), HasSubstr("use another admin agent"));
  EXPECT_THAT(revoke({"n1", "a\nb"}).failure().message(), HasSubstr("no certificate's name"));
  EXPECT_TRUE(admits("n1", 'a'));

  std::vector<std::string> names(model::kMostRevocations);
  for (std::size_t index = 0; index < names.size(); ++index) names[index] = fmt::format("m{}", index);
  EXPECT_FALSE(revoke(names).has_failure());
  EXPECT_THAT(revoke({"n1"}).failure().message(), HasSubstr("at most 4096 names"));
  EXPECT_TRUE(admits("n1", 'a'));
}

}  // namespace
}  // namespace allot::core
