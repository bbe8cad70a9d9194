#include "agent/trust.h"

#include <utility>

#include "base/log.h"
#include "model/revocations.h"

namespace allot::agent {
namespace {

Result<> check_peer(const pb::Revocations& revocations, const net::Connection& connection) {
  if (revocations.entries().empty()) return {};
  const auto key = connection.peer_key();
  if (!key || key->certificate() == nullptr) return fail("its connection has closed");
  const net::Certificate& shown = *key->certificate();
  ALLOT_ASSIGN(const model::Peer peer, shown.holder());
  return model::check_not_revoked(revocations, peer.name, [&] { return shown.key_id(); });
}

}  // namespace

Trust::Trust(net::EventLoop& loop, std::shared_ptr<net::TlsIdentity> identity, ControllerLink& link,
             Edges& edges)
    : link_(link), edges_(edges), renewal_(loop, std::move(identity), [this] { ask_for_renewal(); }) {}

void Trust::take(const pb::ControllerMessage& message) {
  pb::TrustNews news;
  if (!news.ParseFromString(message.trust()))
    return log::warning("the controller sent unreadable news of certificates");
  if (news.has_revocations()) edges_.set_screen(std::bind_front(check_peer, news.revocations()));
  if (news.has_certificate()) renewal_.take(net::Certificate::parse(news.certificate()));
  if (news.has_refusal()) renewal_.take(fail("{}", news.refusal()));
  if (message.has_welcome()) renewal_.check();
}

void Trust::ask_for_renewal() {
  if (const Result<> up = link_.check_up(); !up) return renewal_.take(Failed(up.error()));
  pb::AgentMessage message;
  message.set_renewal(pb::Renewal().SerializeAsString());
  link_.send(message);
}

}  // namespace allot::agent
