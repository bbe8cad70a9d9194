#include <utility>

#include "net/address.h"
#include "net/reception.h"
#include "net/tcp_listener.h"

namespace allot::net {
namespace {

class TlsListener final : public Listener {
 public:
  TlsListener(EventLoop& loop, Fd listener, std::shared_ptr<TlsIdentity> identity,
              Reception::OnAccept on_accept)
      : port_(local_address(listener).port()),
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
