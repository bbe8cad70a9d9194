#include "controller/trust.h"

#include <unistd.h>

#include <utility>

#include "base/timestamp.h"
#include "cert/authority.h"
#include "controller/controller.h"
#include "model/revocations.h"

namespace allot::controller {
namespace {

// So that one machine cannot take all of the descriptors. It needs one, and a few more for ones that are
// dying.
constexpr long kMostLinksOfAName = 64;

// A renewal does not wait in the fair queue, and costs about as much as a handshake.
constexpr std::chrono::milliseconds kPauseBetweenRenewals{500};

Result<net::Certificate> certificate_on(AgentLink& link) {
  const auto key = link.connection().peer_key();
  if (!key || key->certificate() == nullptr) return fail("its connection has closed");
  return *key->certificate();
}

// Empty once the connection has closed.
std::string key_id_on(AgentLink& link) {
  return certificate_on(link).map(&net::Certificate::key_id).value_or("");
}

}  // namespace

Trust::Trust(net::EventLoop& loop, std::shared_ptr<net::TlsIdentity> identity, std::string tls_dir,
             std::function<const core::Core*()> core)
    : tls_dir_(std::move(tls_dir)),
      core_(std::move(core)),
      crowds_(loop, "links were one too many"),
      renewals_(loop, "certificates were due for renewal"),
      own_renewal_(loop, std::move(identity),
                   [this] { own_renewal_.take(sign_anew(own_renewal_.current())); }) {
  own_renewal_.check();
}

const pb::Revocations* Trust::revocations() {
  if (const core::Core* core = core_()) revocations_ = core->revocations();
  return revocations_.get();
}

bool Trust::seat(AgentLink& link) {
  const model::Peer& peer = link.peer();
  if (peer.role != model::CertificateRole::compute && peer.role != model::CertificateRole::submit)
    return true;
  // By key too, so that a revoked certificate cannot crowd out the one that has replaced it.
  std::weak_ptr<const bool>& shared = seats_[peer.name + key_id_on(link)];
  if (shared.use_count() >= kMostLinksOfAName) {
    crowds_.write(log::Level::warning,
                  fmt::format("refusing agent {}: it has {} links already", peer.name, kMostLinksOfAName));
    return false;
  }
  shared = link.seat = shared.expired() ? std::make_shared<const bool>() : shared.lock();
  return true;
}

Result<> Trust::check(AgentLink& link) {
  if (link.peer().role == model::CertificateRole::controller) return {};
  const pb::Revocations* list = revocations();
  if (list == nullptr) return fail(Fault::busy, "the controller is reading its state");
  return model::check_not_revoked(*list, link.peer().name, [&] { return key_id_on(link); });
}

std::string Trust::news() {
  pb::TrustNews news;
  if (const pb::Revocations* list = revocations()) *news.mutable_revocations() = *list;
  return news.SerializeAsString();
}

Result<net::Certificate> Trust::sign_anew(const net::Certificate& old) const {
  if (access((tls_dir_ + "/ca-key.pem").c_str(), F_OK) != 0)
    return fail("the controller has no signing key, {}/ca-key.pem", tls_dir_);
  ALLOT_ASSIGN(const cert::Authority authority, cert::Authority::open(tls_dir_, cert::Prompt::never));
  // A link may have been verified by an authority that has since been replaced, perhaps because of a theft.
  if (!authority.has_signed(old)) return fail("it was not signed with {}/ca-key.pem", tls_dir_);
  return authority.renew(old);
}

Result<std::string> Trust::renew(AgentLink& link) {
  ALLOT_TRY(check(link));
  const auto now = std::chrono::steady_clock::now();
  if (now < link.next_renewal) return fail("it has only just asked");
  link.next_renewal = now + kPauseBetweenRenewals;
  ALLOT_ASSIGN(const net::Certificate shown, certificate_on(link));
  return sign_anew(shown).and_then(&net::Certificate::pem);
}

void Trust::answer_renewal(AgentLink& link) {
  const std::string& name = link.peer().name;
  // A link outlives the certificate that it was made with. Only a new handshake shows that there is a later
  // one.
  if (const auto shown = certificate_on(link); shown && wall_clock() >= shown->expires()) {
    renewals_.write(log::Level::info, fmt::format("agent {} must connect again to be renewed", name));
    return link.connection().finish();
  }
  pb::TrustNews news;
  if (Result<std::string> renewed = renew(link)) {
    renewals_.write(log::Level::info, fmt::format("renewed the certificate of {}", name));
    news.set_certificate(std::move(*renewed));
  } else {
    renewals_.write(log::Level::warning,
                    fmt::format("cannot renew the certificate of {}: {}", name, renewed.error().message));
    news.set_refusal(renewed.error().message);
  }
  pb::ControllerMessage message;
  message.set_trust(news.SerializeAsString());
  link.send(message);
}

void Trust::warn_if_due(AgentLink& link) {
  const auto shown = certificate_on(link);
  if (!shown || wall_clock() < shown->renewal_due()) return;
  renewals_.write(log::Level::warning,
                  fmt::format("the certificate of {} expires at {}, and its agent is too old to renew it",
                              link.peer().name, format_iso_timestamp(shown->expires())));
}

// A link that is shut out is only cut. Its agent is told why when it registers again.
void Controller::enforce_revocations() {
  pb::ControllerMessage message;
  message.set_trust(trust_.news());
  const std::string frame = message.SerializeAsString();
  for (const Link& link : std::vector(links_.begin(), links_.end())) {
    if (const Result<> admitted = trust_.check(*link); !admitted) {
      drop(link, {}, admitted.error().message);
    } else if (link->is_welcomed) {
      link->connection().send(frame);
    }
  }
}

}  // namespace allot::controller
