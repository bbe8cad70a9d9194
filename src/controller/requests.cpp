// Clients' requests, from the agent that relays one to the reply.

#include <unistd.h>

#include "base/limits.h"
#include "base/version.h"
#include "controller/controller.h"
#include "core/accounts/visibility.h"
#include "model/request.h"
#include "model/selector.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostStreamsOnALink = 100'000;

// Of the requests that await the name service, each counted as at least kLeastRequestBytes.
constexpr std::size_t kMostBytesAwaitingAccounts = 256 * limits::kMiB;
constexpr std::size_t kLeastRequestBytes = 4096;

Result<pb::Request> read_request(const std::string& bytes) {
  pb::Request request;
  if (!request.ParseFromString(bytes)) return fail("the request cannot be decoded");
  if (request.version() != kProtocolVersion) {
    return fail(Fault::incompatible_version, "the command speaks version {} and the controller {}",
                request.version(), kProtocolVersion);
  }
  return request;
}

}  // namespace

void Controller::on_relay(const Link& link, const pb::Relay& relay) {
  const Stream stream{link, relay.stream()};
  if (!link->streams.emplace(relay.stream(), core::WaiterId{++last_waiter_}).second) return;
  if (link->streams.size() > kMostStreamsOnALink) return reply(stream, fail(Fault::busy).value());
  auto request = read_request(relay.request());
  if (!request) return reply(stream, request.error());
  if (!relay.has_uid() || !relay.has_gid()) return reply(stream, fail(Fault::invalid_user).value());

  const Uid uid{relay.uid()};
  const Gid gid{relay.gid()};
  if (const auto account = directory_.cached(uid, gid)) return serve(stream, *request, account);

  const std::size_t bytes = std::max(relay.request().size(), kLeastRequestBytes);
  if (bytes_awaiting_accounts_ + bytes > kMostBytesAwaitingAccounts)
    return reply(stream, fail(Fault::busy, "too many requests await the name service").value());
  bytes_awaiting_accounts_ += bytes;
  directory_.fetch(uid, gid, [=, this, request = std::move(*request)](const Directory::Lookup& account) {
    bytes_awaiting_accounts_ -= bytes;
    serve(stream, request, account);
  });
}

void Controller::abandon(AgentLink& link, std::uint64_t stream, bool has_exited) {
  const auto entry = link.streams.extract(stream);
  if (!entry || waiters_.erase(entry.mapped()) == 0) return;
  pipeline_.core()->forget_waiter(entry.mapped(), has_exited, pipeline_.now());
  pipeline_.nudge();
}

Result<core::Caller> Controller::identify(const model::Peer& via, const Directory::Lookup& lookup) const {
  if (!lookup) return fail_because(Fault::busy, lookup.error().message);
  const Account& account = **lookup;
  const pb::User& user = account.user;
  if (options_.only_own_user && user.uid() != geteuid()) {
    return fail(Fault::access_denied, "this cluster serves only the user who started it");
  }
  // Otherwise root on any node could have jobs run elsewhere in a group of its choosing.
  if (via.role != model::CertificateRole::admin && user.has_name() && !account.is_in_group) {
    return fail(Fault::access_denied, "user {} is not in group {}", user.name(), account.group);
  }
  return core::Caller{Uid{user.uid()}, Gid{user.gid()}, via, user.name(), account.group, account.groups};
}

bool Controller::is_awaited(const Stream& stream) {
  const Link link = stream.link.lock();
  return link && link->streams.contains(stream.number);
}

void Controller::serve(Stream stream, const pb::Request& request, const Directory::Lookup& account,
                       const pb::FilterRuling* ruling) {
  if (!is_awaited(stream)) return;
  const Link link = stream.link.lock();
  auto caller = identify(link->peer(), account);
  if (!caller) return reply(stream, caller.error());
  stream.account = *account;
  core::Core* core = pipeline_.core();
  if (const auto& failure = pipeline_.failure()) {
    if (core == nullptr) return reply(stream, fail_because(Fault::busy, failure->message).value());
    if (model::is_change(request))
      return reply(stream, core->recall(*caller, request).value_or(model::failure_reply(*failure)));
  }
  if (HistoryService::serves(request)) return serve_history(stream, *caller, request);
  if (request.has_reconfigure()) return serve_reconfigure(stream, *caller);
  if (ruling == nullptr && needs_filter(*caller, request)) return serve_filtered(stream, *caller, request);
  caller->ruling = ruling;

  const core::WaiterId waiter = link->streams.at(stream.number);
  if (auto answer = core->answer(*caller, request, waiter, pipeline_.now())) {
    reply_when_durable(stream, std::move(*answer));
  } else {
    waiters_.emplace(waiter, stream);
  }
}

void Controller::serve_history(const Stream& stream, const core::Caller& caller, pb::Request request) {
  const core::Actor actor = pipeline_.core()->actor_for(caller);
  const auto answer = [=, this, standing = actor.standing](Result<pb::Reply> found) {
    if (!found) return reply(stream, found.error());
    if (found->has_job_page()) core::annotate(settings(), {caller, standing}, *found->mutable_job_page());
    reply(stream, std::move(*found));
  };
  if (const Result<> allowed = core::restrict_query(settings(), actor, request); !allowed)
    return reply(stream, allowed.error());
  pipeline_.when_durable([=, this](bool /*is_durable*/) { history_.query(request, answer); });
}

void Controller::serve_reconfigure(const Stream& stream, const core::Caller& caller) {
  if (const auto allowed =
          pipeline_.core()->actor_for(caller).require_to_update(core::Operation::reconfigure);
      !allowed) {
    return reply(stream, allowed.error());
  }
  reconfigure(caller, [this, stream](Result<pb::Reconfigured> outcome) {
    if (!outcome) return reply(stream, outcome.error());
    pb::Reply done;
    *done.mutable_reconfigured() = std::move(*outcome);
    reply_when_durable(stream, std::move(done));
  });
}

// Only a job's owner is granted the right to run, so the caller's account is the one to run as.
Result<> Controller::sign(pb::StepTicket& ticket, const Account& account) const {
  pb::Grant& draft = *ticket.mutable_draft();
  if (draft.right() == pb::Grant::RUN) {
    if (!account.user.has_name())
      return fail(Fault::invalid_user, "uid {} has no account", account.user.uid());
    *draft.mutable_user() = account.user;
  }
  pb::SignedGrant& grant = *ticket.mutable_grant();
  grant.set_grant(draft.SerializeAsString());
  ticket.clear_draft();
  if (grant.grant().size() > limits::kFrameBytes / 2)
    return fail(Fault::too_large, "a step's layout is limited to {} bytes", limits::kFrameBytes / 2);
  ALLOT_ASSIGN(*grant.mutable_signature(), identity_->sign(grant.grant()));
  return {};
}

// If the commit is in doubt the client asks again, and is then answered from what was really stored.
void Controller::reply_when_durable(const Stream& stream, pb::Reply answer) {
  pipeline_.when_durable([this, stream, answer = std::move(answer)](bool is_durable) mutable {
    if (is_durable) return reply(stream, std::move(answer));
    reply(stream, fail(Fault::outcome_unknown, "the controller could not save its state").value());
  });
}

void Controller::reply(const Stream& stream, pb::Reply reply) {
  const Link link = stream.link.lock();
  if (!link || link->streams.erase(stream.number) == 0) return;
  if (reply.has_step_ticket()) {
    if (const auto done = sign(*reply.mutable_step_ticket(), *stream.account); !done)
      reply = model::failure_reply(done.error());
  }
  reply.set_cluster(settings().cluster_name);
  reply.set_now_ms(to_ms(wall_clock()));
  pb::ControllerMessage message;
  message.mutable_relay_reply()->set_stream(stream.number);
  message.mutable_relay_reply()->set_reply(reply.SerializeAsString());
  link->send(message);
}

void Controller::reply(const Stream& stream, const Error& error) {
  reply(stream, model::failure_reply(error));
}

}  // namespace allot::controller
