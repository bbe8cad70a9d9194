// Agents keep a revoked one off their steps' routes, even if it holds a good grant.

#include "trust.pb.h"
#include "unit/agent/route_fixture.h"

namespace allot::agent {
namespace {

class RevokedAgent : public RouteTest {
 protected:
  RevokedAgent() { start_members({"login", "n1"}); }

  void tell_of_revocation(const std::string& listener, const std::string& name, const std::string& key = {}) {
    pb::TrustNews news;
    pb::Revocation& entry = *news.mutable_revocations()->add_entries();
    entry.set_name(name);
    if (!key.empty()) entry.set_admitted_key(key);
    pb::ControllerMessage message;
    message.set_trust(news.SerializeAsString());
    tell(listener, message);
  }

  std::string key_of(const std::string& name) const {
    return net::Certificate::read(scratch.path("tls/compute/" + name + "/cert.pem"))->key_id();
  }
};

TEST_F(RevokedAgent, IsNotCalledUntilItIsReadmitted) {
  tell_of_revocation("login", "n1");
  const pb::OpenRoute request = opening(grant_for({"n1"}), "echo ran");
  EXPECT_THAT(await_loss(*open(request)).cause(), testing::HasSubstr("n1 has been revoked"));
  tell_of_revocation("login", "n1", key_of("login"));
  EXPECT_THAT(await_loss(*open(request)).cause(), testing::HasSubstr("not the one that was readmitted"));

  tell_of_revocation("login", "n1", key_of("n1"));
  const auto client = open(request);
  await([&] { return client->is_closed; });
  EXPECT_EQ(client->output[0], "ran\n");
}

TEST_F(RevokedAgent, IsNotHeard) {
  tell_of_revocation("n1", "login");
  const auto client = open(opening(grant_for({"n1"}), "true"));
  EXPECT_THAT(await_loss(*client).cause(), testing::HasSubstr("lost the agent of n1"));
  EXPECT_TRUE(client->reached.empty());
}

TEST_F(RevokedAgent, LosesTheRoutesThatItHas) {
  const auto client = open(opening(grant_for({"n1"}), "echo up; " + kAwaitGo));
  await([&] { return client->output[0] == "up\n"; });
  tell_of_revocation("n1", "login");
  EXPECT_THAT(await_loss(*client).cause(), testing::HasSubstr("lost the agent of n1"));

  // The step would await its client for ever.
  touch("go");
  pb::Grant grant = grant_for({"n1"});
  grant.set_via("n1");
  pb::OpenRoute request = opening(grant, "true");
  request.mutable_ends(0)->set_received(client->received.at(0));
  const auto again = open(request, "n1");
  await([&] { return again->is_closed; });
  EXPECT_EQ(again->finished.size(), 1);
}

}  // namespace
}  // namespace allot::agent
