#include <netinet/in.h>
#include <sys/socket.h>

#include <cstddef>
#include <utility>

#include "net/address.h"
#include "net/reception.h"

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

std::uint16_t port_of(const Fd& listener) {
  Address address;
  getsockname(listener.get(), address.get(), &address.size);
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  return ntohs(reinterpret_cast<const sockaddr_in*>(address.get())->sin_port);
}

class TlsListener final : public Listener {
 public:
  TlsListener(EventLoop& loop, Fd listener, std::shared_ptr<TlsIdentity> identity,
              Reception::OnAccept on_accept)
      : port_(port_of(listener)),
        reception_(loop, std::move(listener), std::move(identity), std::move(on_accept)) {}

  std::uint16_t port() const override { return port_; }

 private:
  std::uint16_t port_;
  Reception reception_;
};

}  // namespace

Result<std::unique_ptr<Listener>> listen_tls(
    EventLoop& loop, const Endpoint& endpoint, std::shared_ptr<TlsIdentity> identity,
    std::function<void(std::unique_ptr<Connection>, model::Peer)> on_accept) {
  ALLOT_ASSIGN(Fd listener, open_tcp_listener(endpoint));
  return std::make_unique<TlsListener>(loop, std::move(listener), std::move(identity), std::move(on_accept));
}

}  // namespace allot::net
