#pragma once

#include <sys/socket.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "net/connection.h"

namespace allot::net {

// An IPv4 or IPv6 address and a port.
struct Address {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  std::string text() const;
  std::uint16_t port() const;
  bool is_loopback() const;
};

Address local_address(const Fd& socket);

using Addresses = Result<std::vector<Address>>;  // Never an empty list.

// Blocks, so it is for start-up alone.
Addresses resolve(const Endpoint& endpoint);

// Looks a name up on a thread of its own. `on_done` runs from the loop, and may destroy the result.
std::unique_ptr<Pending> resolve_later(EventLoop& loop, const Endpoint& endpoint,
                                       std::function<void(Addresses)> on_done);

Result<Fd> new_tcp_socket(const Address& address);

}  // namespace allot::net
