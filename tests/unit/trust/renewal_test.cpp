// What an authority makes of an old certificate, and what a daemon takes in place of its own.

#include "net/renewal.h"

#include <sys/stat.h>

#include "cert/authority.h"
#include "net/tls_identity.h"
#include "unit/net/fixture.h"

namespace allot::net {
namespace {

using model::CertificateRole;
using std::chrono::days;
using testing::HasSubstr;

class Renewing : public NetTest {
 protected:
  Certificate issued(const model::Peer& holder, days lifetime = days{30}) const {
    return Certificate::read(authority.issue(holder, lifetime).value() + "/cert.pem").value();
  }

  // Returns what is logged.
  std::string take(const Result<Certificate>& outcome) {
    testing::internal::CaptureStderr();
    renewal.take(outcome);
    return testing::internal::GetCapturedStderr();
  }

  std::string refusal_of(const Certificate& next) {
    const Result<> taken = dynamic_cast<LoadedIdentity&>(*identity).replace(next);
    return taken ? "" : taken.error().message;
  }

  Time saved_expiry() const { return Certificate::read(held + "/cert.pem")->expires(); }

  cert::Authority authority = cert::Authority::create(folder + "/pki", days{100}).value();
  std::string held =
      authority.issue({"n1", CertificateRole::submit}, days{0}).value();  // A day old, and over.
  std::shared_ptr<TlsIdentity> identity = TlsIdentity::load(held).value();
  int asked = 0;
  Renewal renewal{loop, identity, [this] { ++asked; }};
};

TEST_F(Renewing, KeepsTheNameTheRoleTheKeyAndTheLength) {
  const Certificate old = renewal.current();
  renewal.check();
  EXPECT_EQ(asked, 1);
  EXPECT_THAT(take(authority.renew(old)), HasSubstr("renewed the certificate in " + held));

  const Certificate now = renewal.current();
  EXPECT_EQ(now.holder()->name, "n1");
  EXPECT_EQ(now.holder()->role, CertificateRole::submit);
  EXPECT_EQ(now.key_id(), old.key_id());
  EXPECT_EQ(now.life(), old.life());
  EXPECT_EQ(saved_expiry(), now.expires());
  EXPECT_TRUE(TlsIdentity::load(held));
  renewal.check();
  EXPECT_EQ(asked, 1);
}

TEST_F(Renewing, TakesOnlyASoundSuccessor) {
  const Certificate old = renewal.current();
  const auto foreign = cert::Authority::create(folder + "/foreign", days{100});
  EXPECT_THAT(refusal_of(issued({"n2", CertificateRole::submit})), HasSubstr("another name, role or key"));
  EXPECT_THAT(refusal_of(issued({"n1", CertificateRole::admin})), HasSubstr("another name, role or key"));
  EXPECT_THAT(refusal_of(old), HasSubstr("lasts no longer"));
  EXPECT_TRUE(authority.has_signed(old));
  EXPECT_FALSE(foreign->has_signed(old));
  EXPECT_THAT(refusal_of(foreign->renew(old).value()), HasSubstr("peers would refuse"));
  EXPECT_EQ(saved_expiry(), old.expires());
  EXPECT_EQ(renewal.current().expires(), old.expires());
}

TEST_F(Renewing, LeavesAnAdministratorsNewFilesAlone) {
  const Certificate by_hand = issued({"n1", CertificateRole::submit});
  EXPECT_THAT(refusal_of(authority.renew(renewal.current()).value()), HasSubstr("restart this program"));
  EXPECT_EQ(saved_expiry(), by_hand.expires());
}

TEST_F(Renewing, WarnsOfAFailureOnceADay) {
  EXPECT_THAT(take(fail("no key")), HasSubstr("cannot be renewed: no key"));
  EXPECT_EQ(take(fail("no key")), "");
}

TEST_F(Renewing, WarnsOfAnAuthorityNearItsEnd) {
  const auto dying = cert::Authority::create(folder + "/dying", days{0});
  Renewal other(loop, TlsIdentity::load(dying->issue({"n1"}, days{30}).value()).value(), [] {});
  testing::internal::CaptureStderr();
  other.check();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("ca.pem expires at"));
}

TEST_F(Renewing, NeedsASigningKeyThatOthersCannotRead) {
  ASSERT_EQ(chmod((folder + "/pki/ca-key.pem").c_str(), 0640), 0);
  EXPECT_THAT(cert::Authority::open(folder + "/pki").error().message, HasSubstr("must be 0600"));
}

}  // namespace
}  // namespace allot::net
