// Clients' requests, from their turn to the reply.

#include <unistd.h>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "base/limits.h"
#include "base/text.h"
#include "controller/controller.h"
#include "core/accounts/visibility.h"
#include "model/request.h"
#include "model/selector.h"

namespace allot::controller {
namespace {

// A ControllerMessage with this RelayReply, written in one pass so that a long reply is never copied.
std::string encode_relay_reply(std::uint64_t stream, const pb::Reply& reply) {
  using Wire = google::protobuf::internal::WireFormatLite;
  using Output = google::protobuf::io::CodedOutputStream;
  static_assert(pb::ControllerMessage::kRelayReplyFieldNumber < 16, "each tag takes one byte");
  const std::size_t reply_bytes = reply.ByteSizeLong();
  const std::size_t relay_bytes = 1 + Wire::UInt64Size(stream) + 1 + Wire::LengthDelimitedSize(reply_bytes);
  std::string frame(1 + Wire::LengthDelimitedSize(relay_bytes), '\0');
  auto* out = reinterpret_cast<std::uint8_t*>(frame.data());
  const auto begin_field = [&](int number, std::size_t bytes) {
    out = Wire::WriteTagToArray(number, Wire::WIRETYPE_LENGTH_DELIMITED, out);
    out = Output::WriteVarint64ToArray(bytes, out);
  };
  begin_field(pb::ControllerMessage::kRelayReplyFieldNumber, relay_bytes);
  out = Wire::WriteUInt64ToArray(pb::RelayReply::kStreamFieldNumber, stream, out);
  begin_field(pb::RelayReply::kReplyFieldNumber, reply_bytes);
  reply.SerializeWithCachedSizesToArray(out);
  return frame;
}

}  // namespace

// Assigns field by field, so that the strings keep their room from one request to the next.
Result<> Controller::identify(const model::Peer& via, const Account& account, core::Caller& caller) const {
  const pb::User& user = account.user;
  if (options_.only_own_user && user.uid() != geteuid()) {
    return fail(Fault::access_denied, "this cluster serves only the user who started it");
  }
  // Otherwise root on any node could have jobs run elsewhere in a group of its choosing.
  if (via.role != model::CertificateRole::admin && user.has_name() && !account.is_in_group) {
    return fail(Fault::access_denied, "user {} is not in group {}", user.name(), account.group);
  }
  caller.uid = Uid{user.uid()};
  caller.gid = Gid{user.gid()};
  caller.via = via;
  caller.user = user.name();
  caller.group = account.group;
  caller.groups = account.groups;
  caller.ruling = nullptr;
  return {};
}

void Controller::serve(const Stream& stream, const pb::Request& request, const pb::FilterRuling* ruling) {
  const Link link = stream.link.lock();
  if (!is_awaited(stream)) return;
  if (const Result<> known = identify(link->peer(), *stream.account, caller_); !known)
    return reply(stream, known.error());
  core::Core* core = pipeline_.core();
  if (const auto& failure = pipeline_.failure()) {
    if (core == nullptr) return reply(stream, fail_because(Fault::busy, failure->message).value());
    if (model::is_change(request))
      return reply(stream, core->recall(caller_, request).value_or(model::failure_reply(*failure)));
  }
  if (request.has_cluster() && !equals_any_case(request.cluster(), settings().cluster_name))
    return serve_abroad(stream, caller_, request);
  if (office_ && request.has_registry_change() && model::is_change(request))
    return change_shared_registry(stream, caller_, request);
  if (request.has_takeover()) {
    const Result<> agreed = take_over(caller_, request.takeover());
    return agreed ? reply(stream, pb::Reply()) : reply(stream, agreed.error());
  }
  if (HistoryService::serves(request)) return serve_history(stream, caller_, request);
  if (request.has_event_query()) return serve_events(stream, caller_, request);
  if (request.has_archive()) return serve_archive(stream, caller_, request.archive());
  if (request.has_reconfigure()) return serve_reconfigure(stream, caller_);
  if (request.has_diagnostics_query()) {  // It awaits no commit, so that it tells of one that hangs.
    Result<pb::Reply> answer = diagnose(caller_, request.diagnostics_query());
    return answer ? reply(stream, std::move(*answer)) : reply(stream, answer.error());
  }
  if (request.has_token_change() || request.has_token_query()) {
    Result<pb::Reply> answer = answer_for_tokens(caller_, request);
    return answer ? reply_when_durable(stream, std::move(*answer)) : reply(stream, answer.error());
  }
  if (ruling == nullptr && needs_filter(caller_, request)) return serve_filtered(stream, caller_, request);
  caller_.ruling = ruling;

  if (auto answer = core->answer(caller_, request, stream.waiter, pipeline_.now())) {
    if (answer->has_cluster_view()) describe_controllers(*answer->mutable_cluster_view());
    const bool has_revoked = request.has_revocation_change() && !answer->has_failure();
    reply_when_durable(stream, std::move(*answer));
    if (has_revoked) pipeline_.when_durable([this](bool /*is_durable*/) { enforce_revocations(); });
  } else {
    waiters_.emplace(stream.waiter, stream).first->second.is_timed = false;
    pipeline_.nudge();
  }
}

void Controller::serve_history(const Stream& stream, const core::Caller& caller, pb::Request request,
                               const std::optional<HistoryService::Abroad>& abroad) {
  const core::Actor actor = pipeline_.core()->actor_for(caller);
  const std::pair<Uid, int> asker{caller.uid, request.body_case()};
  const auto answer = [=, this, standing = actor.standing](Result<pb::Reply> found) {
    if (--history_queries_.at(asker) == 0) history_queries_.erase(asker);
    if (!found) return reply(stream, found.error());
    if (found->has_job_page()) core::annotate(settings(), {caller, standing}, *found->mutable_job_page());
    reply(stream, std::move(*found));
  };
  if (const Result<> allowed = core::restrict_query(settings(), actor, request); !allowed)
    return reply(stream, allowed.error());
  ++history_queries_[asker];
  pipeline_.when_durable([=, this](bool /*is_durable*/) { history_.query(request, abroad, answer); });
}

void Controller::serve_events(const Stream& stream, const core::Caller& caller, pb::Request request) {
  const Result<> allowed = core::restrict_query(settings(), pipeline_.core()->actor_for(caller), request);
  if (!allowed) return reply(stream, allowed.error());
  Stream untimed = stream;
  untimed.is_timed = false;
  events_.query(caller.uid, request.event_query(), [this, untimed](Result<pb::Reply> page) {
    page ? reply(untimed, std::move(*page)) : reply(untimed, page.error());
  });
}

void Controller::serve_archive(const Stream& stream, const core::Caller& caller,
                               const pb::ArchiveCommand& command) {
  const Result<> allowed = pipeline_.core()->actor_for(caller).require(core::Operation::archive_history);
  if (!allowed) return reply(stream, allowed.error());
  Stream untimed = stream;  // Its minutes are no latency.
  untimed.is_timed = false;
  archivist_.obey(command, caller.user, [this, untimed](Result<pb::Reply> outcome) {
    outcome ? reply(untimed, std::move(*outcome)) : reply(untimed, outcome.error());
  });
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

std::string Controller::encode(const Stream& stream, pb::Reply reply) const {
  if (reply.has_step_ticket()) {
    if (const auto done = sign(*reply.mutable_step_ticket(), *stream.account); !done)
      reply = model::failure_reply(done.error());
  }
  if (!reply.has_cluster()) reply.set_cluster(settings().cluster_name);
  reply.set_now_ms(to_ms(wall_clock()));
  return encode_relay_reply(stream.number, reply);
}

void Controller::send_reply(AgentLink& link, const Stream& stream, std::string_view frame) {
  const auto open = link.streams.find(stream.number);
  if (open == link.streams.end() || open->second != stream.waiter) return;
  link.streams.erase(open);
  if (stream.is_timed) meters_.answered(stream.kind, monotonic_now() - stream.arrived);
  link.connection().send(frame);
}

// It is encoded now, within the time that its user is charged for. If the commit is in doubt the client asks
// again, and is then answered from what was really stored.
void Controller::reply_when_durable(const Stream& stream, pb::Reply answer) {
  std::string frame = encode(stream, std::move(answer));
  if (const Link link = stream.link.lock()) link->held_reply_bytes += frame.size();
  pipeline_.when_durable([this, stream, frame = std::move(frame)](bool is_durable) {
    const Link link = stream.link.lock();
    if (!link) return;
    link->held_reply_bytes -= frame.size();
    if (is_durable) return send_reply(*link, stream, frame);
    reply(stream, fail(Fault::outcome_unknown, "the controller could not save its state").value());
  });
}

void Controller::reply(const Stream& stream, pb::Reply reply) {
  if (const Link link = stream.link.lock()) send_reply(*link, stream, encode(stream, std::move(reply)));
}

void Controller::reply(const Stream& stream, const Error& error) {
  reply(stream, model::failure_reply(error));
}

}  // namespace allot::controller
