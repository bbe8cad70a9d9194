#include <fcntl.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/limits.h"
#include "base/replace_file.h"
#include "cert/authority.h"
#include "net/address.h"
#include "net/signature.h"
#include "net/tls_identity.h"
#include "unit/net/fixture.h"

namespace allot::net {
namespace {

using model::CertificateRole;
using std::chrono::days;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::size_t kSilentInLittleRoom = 32;
constexpr std::size_t kHandshakesInLittleRoom = 16;

std::string content(const std::string& path) { return read_file(path, limits::kMiB).value(); }

class Tls : public NetTest {
 protected:
  Tls() {
    // Holding the port bound, without listening, keeps it from others but not from a listener.
    Address address = resolve({"127.0.0.1", 0}).value().front();
    reservation = new_tcp_socket(address).value();
    const int on = 1;
    setsockopt(reservation.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    EXPECT_EQ(bind(reservation.get(), address.get(), address.size), 0);
    getsockname(reservation.get(), address.get(), &address.size);
    endpoint = parse_endpoint(address.text(), 0).value();
    testing::internal::CaptureStderr();
  }

  ~Tls() override { log(); }

  const std::string& log() {
    if (!logged) logged = testing::internal::GetCapturedStderr();
    return *logged;
  }

  std::string issue(CertificateRole role, const char* name, days lifetime = days{1}) const {
    return authority.issue({name, role}, lifetime).value();
  }

  // From another authority, for a holder that nevertheless trusts ours.
  std::string issue_foreign(CertificateRole role, const char* name) const {
    const auto foreign = cert::Authority::create(folder + "/foreign", days{1});
    const std::string held = foreign->issue({name, role}, days{1}).value();
    EXPECT_TRUE(replace_file(held + "/ca.pem", content(folder + "/ours/ca.pem"), 0644));
    return held;
  }

  void listen(const std::string& held) {
    listener =
        listen_tls(loop, endpoint, TlsIdentity::load(held).value(), [this](auto connection, model::Peer who) {
          server.take(std::move(connection));
          peer = std::move(who);
        }).value();
  }

  // A listener's limits follow from the descriptors that it may open when it starts.
  void listen_with_little_room() {
    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit little{256, usual.rlim_max};
    setrlimit(RLIMIT_NOFILE, &little);
    listener =
        listen_tls(loop, endpoint, TlsIdentity::load(controller).value(), [](auto&&, auto&&) {}).value();
    setrlimit(RLIMIT_NOFILE, &usual);
  }

  // Returns why the attempt failed, or nothing.
  std::string call(const std::shared_ptr<TlsIdentity>& identity) {
    std::optional<std::string> outcome;
    std::unique_ptr<Pending> attempt = connect_to_controller(loop, endpoint, identity, [&](auto connection) {
      attempt.reset();
      outcome = connection ? "" : connection.error().message;
      if (connection) client.take(std::move(*connection));
    });
    run_until([&] { return outcome.has_value(); });
    run_turns(3);
    return outcome.value_or("no outcome");
  }

  std::string call(const std::string& held) { return call(TlsIdentity::load(held).value()); }

  static SSL_CTX* context_of(const std::shared_ptr<TlsIdentity>& identity) {
    return dynamic_cast<LoadedIdentity&>(*identity).context();
  }

  Fd call_without_tls() const {
    const Address address = resolve(endpoint).value().front();
    Fd made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    EXPECT_EQ(connect(made.get(), address.get(), address.size), 0);
    return made;
  }

  cert::Authority authority = cert::Authority::create(folder + "/ours", days{1}).value();
  std::string controller = issue(CertificateRole::controller, "head");
  std::string node = issue(CertificateRole::compute, "n1");
  Fd reservation;
  Endpoint endpoint;
  std::unique_ptr<Pending> listener;
  model::Peer peer;
  End server;
  End client;
  std::optional<std::string> logged;
};

TEST_F(Tls, CarriesFramesBetweenVerifiedPeers) {
  listen(controller);
  endpoint.host = "localhost";
  ASSERT_EQ(call(node), "");
  EXPECT_EQ(peer.name, "n1");
  EXPECT_EQ(peer.role, CertificateRole::compute);
  const std::string large(limits::kFrameBytes, 'x');
  client.connection->send(large);
  server.connection->send("hello");
  run_until([&] { return !server.frames.empty() && !client.frames.empty(); });
  EXPECT_TRUE(server.frames.at(0) == large);
  EXPECT_THAT(client.frames, ElementsAre("hello"));
}

TEST_F(Tls, AFinishReachesAPeerThatIsStillTalking) {
  listen(controller);
  ASSERT_EQ(call(node), "");
  const std::string large(8 * limits::kMiB, 'x');
  client.connection->send(large);
  client.connection->send(large);
  server.connection->send(large);
  server.connection->finish();
  run_until([&] { return server.closed && client.closed; });
  EXPECT_EQ(client.frames.size(), 1);
  EXPECT_TRUE(server.frames.empty());
}

TEST_F(Tls, WritingToAPeerThatHasGoneRaisesNoSignal) {
  listen(controller);
  ASSERT_EQ(call(node), "");
  server.connection.reset();
  client.connection->send(std::string(limits::kMiB, 'x'));
  run_until([&] { return client.closed.has_value(); });
}

TEST_F(Tls, RefusesAnAgentOfAnotherAuthority) {
  listen(controller);
  EXPECT_THAT(call(issue_foreign(CertificateRole::admin, "n2")),
              HasSubstr("refused our certificate: it trusts another authority"));
  EXPECT_FALSE(server.connection);
  EXPECT_THAT(log(), HasSubstr("n2 is refused: it is not from this cluster's authority"));
}

TEST_F(Tls, RefusesAnExpiredAgent) {
  listen(controller);
  EXPECT_THAT(call(issue(CertificateRole::compute, "n2", days{-1})), HasSubstr("it has expired"));
  EXPECT_FALSE(server.connection);
  EXPECT_THAT(log(), HasSubstr("n2 is refused: it has expired"));
}

TEST_F(Tls, RefusesAnAgentWithNoCertificate) {
  listen(controller);
  Owned<SSL_CTX, SSL_CTX_free> bare(SSL_CTX_new(TLS_method()));
  SSL_CTX_load_verify_file(bare.get(), (node + "/ca.pem").c_str());
  EXPECT_THAT(call(std::make_shared<LoadedIdentity>(std::move(bare), model::Peer{})),
              HasSubstr("certificate required"));
  EXPECT_FALSE(server.connection);
  EXPECT_THAT(log(), HasSubstr("showed no certificate"));
}

TEST_F(Tls, RefusesACertificateWithNoRole) {
  listen(controller);
  const auto identity = TlsIdentity::load(node).value();
  const Owned<BIO, BIO_free> file(BIO_new_file((folder + "/ours/ca-key.pem").c_str(), "r"));
  const Owned<EVP_PKEY, EVP_PKEY_free> authority_key(
      PEM_read_bio_PrivateKey(file.get(), nullptr, nullptr, nullptr));
  X509* certificate = SSL_CTX_get0_certificate(context_of(identity));
  X509_NAME_ENTRY_free(X509_NAME_delete_entry(X509_get_subject_name(certificate), 0));
  ASSERT_GT(X509_sign(certificate, authority_key.get(), nullptr), 0);
  EXPECT_THAT(call(identity), HasSubstr("refused our certificate"));
  EXPECT_FALSE(server.connection);
  EXPECT_THAT(log(), HasSubstr("n1 has no known role"));
}

TEST_F(Tls, RefusesAnOlderProtocol) {
  listen(controller);
  const auto identity = TlsIdentity::load(node).value();
  SSL_CTX_set_min_proto_version(context_of(identity), TLS1_2_VERSION);
  SSL_CTX_set_max_proto_version(context_of(identity), TLS1_2_VERSION);
  EXPECT_THAT(call(identity), HasSubstr("protocol version"));
  EXPECT_FALSE(server.connection);
}

TEST_F(Tls, AnAgentRefusesAnyOtherRoleAsItsController) {
  listen(issue(CertificateRole::admin, "impostor"));
  EXPECT_THAT(call(node), HasSubstr("its role is admin, not controller"));
  EXPECT_FALSE(server.connection);
}

TEST_F(Tls, AnAgentRefusesAControllerOfAnotherAuthority) {
  listen(issue_foreign(CertificateRole::controller, "head"));
  EXPECT_THAT(call(node), HasSubstr("not from this cluster's authority"));
  EXPECT_FALSE(server.connection);
}

TEST_F(Tls, AnAgentIsCalledByName) {
  const auto called =
      listen_tls(loop, {"127.0.0.1", 0}, TlsIdentity::load(node).value(), [](auto&&, auto&&) {}).value();
  const auto call_by = [&](const std::string& name) {
    std::optional<std::string> outcome;
    const auto attempt =
        connect_to_agent(loop, {"127.0.0.1", called->port()}, name, TlsIdentity::load(node).value(),
                         [&](auto connection) { outcome = connection ? "" : connection.error().message; });
    run_until([&] { return outcome.has_value(); });
    return outcome.value_or("no outcome");
  };
  EXPECT_EQ(call_by("n1"), "");
  EXPECT_THAT(call_by("n2"), HasSubstr("n1 is refused: it is not that of the agent of n2"));
}

TEST_F(Tls, APeersKeyVouchesOnlyForWhatThatPeerSigned) {
  listen(controller);
  ASSERT_EQ(call(node), "");
  const auto key = client.connection->peer_key();
  client.connection.reset();
  const std::string signature = TlsIdentity::load(controller).value()->sign("grant").value();
  EXPECT_TRUE(key->has_signed("grant", signature));
  EXPECT_FALSE(key->has_signed("Grant", signature));
  EXPECT_FALSE(key->has_signed("grant", ""));
  EXPECT_FALSE(key->has_signed("grant", TlsIdentity::load(node).value()->sign("grant").value()));
}

TEST_F(Tls, SignsWithAP256KeyToo) {
  const Owned<EVP_PKEY, EVP_PKEY_free> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Owned<X509, X509_free> certificate(X509_new());
  Owned<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_method()));
  ASSERT_EQ(X509_set_pubkey(certificate.get(), key.get()), 1);
  ASSERT_EQ(SSL_CTX_use_PrivateKey(context.get(), key.get()), 1);
  const std::string signature = LoadedIdentity(std::move(context), {}).sign("grant").value();
  EXPECT_TRUE(key_in(certificate.get())->has_signed("grant", signature));
  EXPECT_FALSE(key_in(certificate.get())->has_signed("Grant", signature));
}

TEST_F(Tls, SaysWhenNobodyListens) { EXPECT_THAT(call(node), HasSubstr("Connection refused")); }

TEST_F(Tls, AnAbandonedAttemptIsSilent) {
  for (const char* host : {"127.0.0.1", "localhost"}) {
    connect_to_controller(loop, {host, endpoint.port}, TlsIdentity::load(node).value(),
                          [](auto) { ADD_FAILURE(); });
  }
  run_turns(5);
}

TEST_F(Tls, SilentAndBabblingCallersKeepNobodyOut) {
  listen(controller);
  const Fd silent = call_without_tls();
  const Fd babbling = call_without_tls();
  ASSERT_TRUE(write_all(babbling.get(), "GET / HTTP/1.0\r\n\r\n"));
  EXPECT_EQ(call(node), "");
  EXPECT_THAT(log(), HasSubstr("refused 127.0.0.1:"));
}

TEST_F(Tls, TheOldestSilentCallerGivesWayAtTheLimit) {
  listen_with_little_room();
  std::vector<Fd> silent;
  while (silent.size() <= kSilentInLittleRoom) silent.push_back(call_without_tls());
  EXPECT_EQ(call(node), "");
  char byte = 0;
  EXPECT_EQ(recv(silent.front().get(), &byte, 1, 0), 0);
  EXPECT_EQ(recv(silent.back().get(), &byte, 1, MSG_DONTWAIT), -1);
}

TEST_F(Tls, AStalledHandshakeGivesWayAtTheLimit) {
  listen_with_little_room();
  std::vector<Fd> stalled;
  while (stalled.size() < kHandshakesInLittleRoom) {
    ASSERT_TRUE(write_all(stalled.emplace_back(call_without_tls()).get(), "\x16"));
  }
  EXPECT_EQ(call(node), "");
  EXPECT_THAT(log(), HasSubstr("over 16 handshakes are in progress"));
}

TEST_F(Tls, ACrowdGetsInAtItsFirstTry) {
  listen_with_little_room();
  const auto identity = TlsIdentity::load(node).value();
  std::vector<std::unique_ptr<Pending>> attempts;
  std::size_t outcomes = 0;
  while (attempts.size() < 10 * kHandshakesInLittleRoom) {
    attempts.push_back(connect_to_controller(loop, endpoint, identity, [&](auto connection) {
      EXPECT_TRUE(connection) << connection.error().message;
      ++outcomes;
    }));
  }
  run_until([&] { return outcomes == attempts.size(); });
}

TEST_F(Tls, AListenerMayBeDestroyedAsItAccepts) {
  listener =
      listen_tls(loop, endpoint, TlsIdentity::load(controller).value(), [this](auto connection, auto&&) {
        listener.reset();
        server.take(std::move(connection));
      }).value();
  EXPECT_EQ(call(node), "");
}

TEST_F(Tls, FramesThatShareARecordOrAReadAreAllDelivered) {
  listen(controller);
  ASSERT_EQ(call(node), "");
  client.connection->pause();
  for (std::size_t size = 1; size <= 40'000; size *= 2) {
    server.connection->send(std::string(size, 'x'));
    run_turns(1);
  }
  client.connection->resume();
  run_until([&] { return client.frames.size() == 16; });
}

TEST_F(Tls, NoDescriptorOutlivesAnExec) {
  const auto inheritable = [] {
    return std::ranges::count_if(std::filesystem::directory_iterator("/proc/self/fd"), [](const auto& entry) {
      return fcntl(std::stoi(entry.path().filename()), F_GETFD) == 0;
    });
  };
  const auto before = inheritable();
  listen(controller);
  ASSERT_EQ(call(node), "");
  EXPECT_EQ(inheritable(), before);
}

TEST_F(Tls, AnIdentityNeedsItsOwnPrivateKey) {
  EXPECT_THAT(TlsIdentity::load(folder).error().message, HasSubstr("ca.pem: No such file"));
  chmod((node + "/key.pem").c_str(), 0640);
  EXPECT_THAT(TlsIdentity::load(node).error().message, HasSubstr("must be 0600"));
  ASSERT_TRUE(replace_file(node + "/key.pem", content(controller + "/key.pem"), 0600));
  EXPECT_THAT(TlsIdentity::load(node).error().message, HasSubstr("mismatch"));
}

}  // namespace
}  // namespace allot::net
