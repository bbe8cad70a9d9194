#include "agent/relay.h"

#include "model/selector.h"

namespace allot::agent {
namespace {

constexpr std::size_t kLargestRequest = limits::kFrameBytes - 1024;  // It must still fit once it is wrapped.
constexpr std::size_t kLinkBacklogBytes = 64 * limits::kMiB;
constexpr std::size_t kSmallReplyBytes = 4096;  // Always delivered: it may be a job's id.

Result<> check_load(const Relay::Load& load, const Relay::Load& limit, std::string_view whose) {
  if (load.clients > limit.clients) {
    return fail(Fault::busy, "this node's agent serves at most {} commands at once for {}", limit.clients,
                whose);
  }
  if (load.bytes > limit.bytes) {
    return fail(Fault::busy, "this node's agent carries at most {} bytes at once for {}", limit.bytes, whose);
  }
  return {};
}

}  // namespace

void Relay::admit(std::unique_ptr<net::Connection> connection, net::Credentials caller) {
  const ClientId id = ++last_id_;
  Client& client = clients_[id] = {std::move(connection), caller};
  ++by_user_[caller.uid].clients;
  ++total_.clients;
  client.connection->start({.on_frame = std::bind_front(&Relay::take_request, this, id),
                            .on_close = [this, id](const Error& /*cause*/) { remove(id); },
                            .on_bytes = std::bind_front(&Relay::take_bytes, this, id)});
  if (const auto room = check_room(caller.uid); !room) turn_away(client, room.error());
}

void Relay::deliver(const pb::RelayReply& reply) {
  const auto entry = clients_.find(reply.stream());
  if (entry == clients_.end() || !entry->second.waiting) return;
  Client& client = entry->second;
  charge(client, reply.reply().size());
  const Result<> room = reply.reply().size() > kSmallReplyBytes ? check_room(client.caller.uid) : Result<>();
  if (room) return answer(client, reply.reply());
  answer(client, Error{Fault::outcome_unknown, room.error().message});
}

void Relay::fail_requests() {
  const Error cause = fail(Fault::outcome_unknown, "the agent lost its link to the controller").value();
  for (auto& [id, client] : clients_) {
    if (client.waiting) answer(client, cause);
  }
}

Result<> Relay::check_room(Uid user) const {
  ALLOT_TRY(check_load(by_user_.at(user), limits_.each_user, "one user"));
  return user == kRoot ? Result<>() : check_load(total_, limits_.all_users, "all users");
}

void Relay::charge(Client& client, std::size_t bytes) {
  for (Load* load : {&by_user_.at(client.caller.uid), &total_})
    load->bytes = load->bytes - client.bytes + bytes;
  client.bytes = bytes;
}

void Relay::take_bytes(ClientId id, std::size_t count) {
  Client& client = clients_.at(id);
  if (client.waiting || client.connection->queued_bytes() > 0) return remove(id);  // It spoke out of turn.
  charge(client, (std::exchange(client.answered, false) ? 0 : client.bytes) + count);
  if (const auto room = check_room(client.caller.uid); !room) turn_away(client, room.error());
}

void Relay::take_request(ClientId id, std::string_view request) {
  Client& client = clients_.at(id);
  if (client.waiting || client.answered) return remove(id);
  Result<> possible = link_.check_up();
  if (request.size() > kLargestRequest) {
    possible = fail(Fault::too_large, "a request may have at most {} bytes", kLargestRequest);
  } else if (link_.queued_bytes() > kLinkBacklogBytes) {
    possible = fail(Fault::busy, "the controller is behind in reading from this node's agent");
  }
  if (!possible) return answer(client, possible.error());

  pb::AgentMessage message;
  pb::Relay& relay = *message.mutable_relay();
  relay.set_stream(id);
  relay.set_uid(raw(client.caller.uid));
  relay.set_gid(raw(client.caller.gid));
  relay.set_request(request.data(), request.size());
  link_.send(message);
  client.waiting = true;
}

void Relay::answer(Client& client, std::string_view reply) {
  charge(client, reply.size());
  client.connection->send(reply);
  client.waiting = false;
  client.answered = true;
}

void Relay::answer(Client& client, const Error& cause) {
  answer(client, model::failure_reply(cause).SerializeAsString());
}

void Relay::turn_away(Client& client, const Error& cause) {
  answer(client, cause);
  client.connection->finish();
}

void Relay::remove(ClientId id) {
  Client& client = clients_.at(id);
  if (client.waiting) {
    pb::AgentMessage message;
    message.set_abandon_stream(id);
    link_.send(message);
  }
  charge(client, 0);
  --total_.clients;
  if (--by_user_.at(client.caller.uid).clients == 0) by_user_.erase(client.caller.uid);
  clients_.erase(id);
}

}  // namespace allot::agent
