#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "agent/controller_link.h"
#include "base/limits.h"

namespace allot::agent {

// Carries commands' requests to the controller, unread, with the identity that the kernel gave for each.
class Relay {
 public:
  struct Load {
    std::size_t clients = 0;
    std::size_t bytes = 0;  // Of each client's latest request or reply.
  };
  struct Limits {
    Load each_user{4096, 256 * limits::kMiB};
    Load all_users{16384, 1024 * limits::kMiB};  // Root is let in past this, to put things right.
  };

  Relay(ControllerLink& link, const Limits& limits) : link_(link), limits_(limits) {}

  void admit(std::unique_ptr<net::Connection> connection, net::Credentials caller);
  void deliver(const pb::RelayReply& reply);

  // The link has dropped, so no request in flight will be answered.
  void fail_requests();

 private:
  using ClientId = std::uint64_t;  // Also names its one request in flight.

  struct Client {
    std::unique_ptr<net::Connection> connection;
    net::Credentials caller;
    std::size_t bytes = 0;
    bool waiting = false;
    bool answered = false;  // And has sent nothing since.
  };

  Result<> check_room(Uid user) const;
  void charge(Client& client, std::size_t bytes);
  void take_bytes(ClientId id, std::size_t count);
  void take_request(ClientId id, std::string_view request);
  void answer(Client& client, std::string_view reply);
  void answer(Client& client, const Error& cause);
  void turn_away(Client& client, const Error& cause);
  void remove(ClientId id);

  ControllerLink& link_;
  Limits limits_;
  ClientId last_id_ = 0;
  std::unordered_map<ClientId, Client> clients_;
  std::unordered_map<Uid, Load> by_user_;
  Load total_;
};

}  // namespace allot::agent
