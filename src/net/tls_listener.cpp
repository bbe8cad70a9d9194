#include <netinet/in.h>
#include <sys/socket.h>

#include <cstddef>
#include <map>
#include <utility>

#include "base/log.h"
#include "net/acceptor.h"
#include "net/address.h"
#include "net/handshake.h"

namespace allot::net {
namespace {

constexpr std::size_t kHandshakesAtOnce = 512;
constexpr std::size_t kRefusalsLoggedEachMinute = 100;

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
  using OnAccept = std::function<void(std::unique_ptr<Connection>, model::Peer)>;

  TlsListener(EventLoop& loop, Fd listener, std::shared_ptr<TlsIdentity> identity, OnAccept on_accept)
      : loop_(loop),
        port_(port_of(listener)),
        identity_(std::move(identity)),
        on_accept_(std::move(on_accept)),
        minute_(loop),
        acceptor_(loop, std::move(listener), [this](Fd socket) { greet(std::move(socket)); }) {}

  std::uint16_t port() const override { return port_; }

 private:
  struct Caller {
    std::string address;
    std::unique_ptr<Handshake> handshake;
  };

  void greet(Fd socket) {
    // The oldest gives way, so that callers who never speak cannot keep out those who do.
    if (callers_.size() >= kHandshakesAtOnce) {
      conclude(callers_.begin()->first, fail("over {} handshakes are in progress", kHandshakesAtOnce));
    }
    Address from;
    getpeername(socket.get(), from.get(), &from.size);
    auto transport = TlsTransport::open(loop_, std::move(socket), *identity_, TlsTransport::Side::accepting);
    if (!transport) return log_refusal(from.text(), transport.error());
    const std::uint64_t number = ++calls_;
    callers_[number] = {
        from.text(), std::make_unique<Handshake>(loop_, std::move(*transport), [this, number](auto outcome) {
          conclude(number, std::move(outcome));
        })};
  }

  void conclude(std::uint64_t number, Result<Handshake::Verified> outcome) {
    const auto entry = callers_.extract(number);
    if (!outcome) return log_refusal(entry.mapped().address, outcome.error());
    const OnAccept on_accept = on_accept_;  // The call may destroy the member.
    on_accept(std::move(outcome->connection), std::move(outcome->peer));
  }

  // Bounded, so that strangers cannot fill the disk.
  void log_refusal(std::string_view address, const Error& cause) {
    if (++refusals_ <= kRefusalsLoggedEachMinute) log::warning("refused {}: {}", address, cause.message);
    if (refusals_ > 1) return;
    minute_.start(std::chrono::minutes{1}, [this] {
      const std::size_t count = std::exchange(refusals_, 0);
      if (count > kRefusalsLoggedEachMinute) log::warning("refused {} connections in a minute", count);
    });
  }

  EventLoop& loop_;
  std::uint16_t port_;
  std::shared_ptr<TlsIdentity> identity_;
  OnAccept on_accept_;
  std::map<std::uint64_t, Caller> callers_;  // In order of arrival.
  std::uint64_t calls_ = 0;
  std::size_t refusals_ = 0;
  Timer minute_;
  Acceptor acceptor_;
};

}  // namespace

Result<std::unique_ptr<Listener>> listen_tls(
    EventLoop& loop, const Endpoint& endpoint, std::shared_ptr<TlsIdentity> identity,
    std::function<void(std::unique_ptr<Connection>, model::Peer)> on_accept) {
  ALLOT_ASSIGN(Fd listener, open_tcp_listener(endpoint));
  return std::make_unique<TlsListener>(loop, std::move(listener), std::move(identity), std::move(on_accept));
}

}  // namespace allot::net
