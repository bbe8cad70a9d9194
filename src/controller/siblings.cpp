// On PostgreSQL: requests for the other clusters there, theirs for this one, and changes to the registry that
// they share.

#include <algorithm>

#include "base/text.h"
#include "controller/controller.h"
#include "controller/office.h"
#include "model/licenses/report.h"
#include "store/postgres_schema.h"

namespace allot::controller {
namespace {

// Those that need the agents of one cluster to reach another's, or a client's death to be noticed there.
bool is_of_steps(const pb::Request& request) {
  return request.has_create_step() || request.has_grant_query() || request.has_watch() ||
         request.has_release() || request.submit().request().holder() == pb::JobRequest::CLIENT;
}

// A sibling believes a caller as far as this cluster does. To it, root through a submit agent is a visitor,
// and so is anyone else through a compute agent.
model::CertificateRole role_abroad(const core::Actor& actor) {
  using enum model::CertificateRole;
  if (actor.caller.via.role == admin) return admin;
  return actor.standing >= core::Standing::user || actor.caller.uid == kRoot ? submit : compute;
}

std::string relay_reply_frame(std::uint64_t stream, std::string reply) {
  pb::ControllerMessage message;
  message.mutable_relay_reply()->set_stream(stream);
  message.mutable_relay_reply()->set_reply(std::move(reply));
  return message.SerializeAsString();
}

}  // namespace

void Controller::serve_abroad(const Stream& stream, const core::Caller& caller, pb::Request request) {
  const std::string name = to_lower(request.cluster());
  const auto siblings = office_ ? std::span(office_->roll.siblings) : std::span<store::Lease::Sibling>();
  const auto sibling = std::ranges::find(siblings, name, &store::Lease::Sibling::name);
  if (sibling == siblings.end())
    return reply(stream, fail(Fault::invalid_cluster, "No cluster '{:.60}' known by database", name).value());
  if (is_of_steps(request))
    return reply(stream,
                 fail(Fault::not_supported, "steps run only from their own cluster's machines").value());
  // A certificate that is revoked there may still be good here.
  if (request.has_revocation_change())
    return reply(stream,
                 fail(Fault::access_denied, "certificates are revoked and readmitted only at home").value());
  if (request.has_token_change() || request.has_token_query())
    return reply(stream,
                 fail(Fault::access_denied, "a cluster gives tokens only to its own machines").value());
  request.clear_cluster();

  const core::Actor actor = pipeline_.core()->actor_for(caller);
  if (sibling->leader.empty()) {
    // Only its own leader knows exactly what its PrivateData hides.
    if (!HistoryService::serves(request) || (sibling->is_private && !actor.is_privileged()))
      return reply(stream, fail(Fault::unreachable, "cluster {} has no leader", name).value());
    Result<store::Location> location = store::sibling_of(office_->tenure.value_or(store::Location()), name);
    if (!location) return reply(stream, location.error());
    return serve_history(stream, caller, std::move(request),
                         HistoryService::Abroad{name, std::move(*location)});
  }
  pb::Relay relay;
  relay.set_uid(raw(caller.uid));
  relay.set_gid(raw(caller.gid));
  request.SerializeToString(relay.mutable_request());
  Stream untimed = stream;
  untimed.is_timed = false;
  office_->post.ask({name, sibling->epoch, role_abroad(actor)}, stream.waiter, std::move(relay),
                    [this, untimed](Result<std::string> answer) {
                      if (!answer) return reply(untimed, answer.error());
                      if (const Link link = untimed.link.lock())
                        send_reply(*link, untimed, relay_reply_frame(untimed.number, std::move(*answer)));
                    });
}

void Controller::withdraw_from_abroad(core::WaiterId waiter) {
  if (office_) office_->post.withdraw(waiter);
}

void Controller::receive_guest(const std::string& cluster, Epoch epoch, model::CertificateRole role,
                               pb::AgentMessage& message) {
  const PostOffice::Guest guest{cluster, epoch, role};
  Link& link = office_->guests[guest];
  if (!link) {
    // No node has such a name.
    link = std::make_shared<AgentLink>(loop_, directory_, office_->post.connect_to(guest),
                                       model::Peer{"cluster " + cluster, role}, nullptr);
  }
  if (message.has_relay()) on_relay(link, *message.mutable_relay());
  if (message.has_abandon_stream()) abandon(*link, message.abandon_stream(), false);
}

void Controller::dismiss_former_guests() {
  for (const store::Lease::Sibling& sibling : office_->roll.siblings) {
    std::erase_if(office_->guests, [&](const auto& each) {
      const auto& [guest, link] = each;
      if (guest.cluster != sibling.name || guest.epoch >= sibling.epoch) return false;
      abandon_all(*link);
      return true;
    });
  }
}

void Controller::change_shared_registry(const Stream& stream, const core::Caller& caller,
                                        const pb::Request& request) {
  const auto answer = std::make_shared<pb::Reply>();
  const auto propose = [this, caller, request, answer](core::Core& core, Time now) {
    std::vector<std::string> running;
    for (const store::Lease::Sibling& sibling : office_->roll.siblings) {
      if (!sibling.leader.empty()) running.push_back(sibling.name);
    }
    return core.propose_change(caller, request, running, *answer, now);
  };
  const Result<> queued = office_->registry.submit(
      {propose, [this, stream, answer] { reply_when_durable(stream, std::move(*answer)); },
       request.ByteSizeLong()});
  if (!queued) reply(stream, queued.error());
}

void Controller::share_license_report(const std::string& server, const model::LicenseReport& report) {
  const Result<> queued = office_->registry.submit(
      {[server, report](core::Core& core, Time now) { return core.propose_report(server, report, now); }});
  if (!queued) log::warning("the report of licence server {} is dropped: {}", server, queued.error().message);
}

}  // namespace allot::controller
