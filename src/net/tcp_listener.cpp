#include "net/tcp_listener.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include "net/address.h"

namespace allot::net {
namespace {

Result<Fd> listen_at(const Address& address) {
  ALLOT_ASSIGN(Fd listener, new_tcp_socket(address));
  const int on = 1;
  const int off = 0;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (address.storage.ss_family == AF_INET6)
    setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (bind(listener.get(), address.get(), address.size) != 0 || listen(listener.get(), SOMAXCONN) != 0) {
    return fail_errno("cannot listen at " + address.text());
  }
  return listener;
}

}  // namespace

Result<Fd> open_tcp_listener(const Endpoint& endpoint) {
  if (endpoint.host.empty()) {
    auto both_families = open_tcp_listener({"::", endpoint.port});
    return both_families ? std::move(both_families) : open_tcp_listener({"0.0.0.0", endpoint.port});
  }
  ALLOT_ASSIGN(const auto addresses, resolve(endpoint));
  Result<Fd> listener;
  for (const Address& address : addresses) {
    listener = listen_at(address);
    if (listener) break;
  }
  return listener;
}

}  // namespace allot::net
