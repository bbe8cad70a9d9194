#pragma once

#include <functional>
#include <memory>

#include "net/tls_transport.h"

namespace allot::net {

// Takes a TCP socket, which may still be connecting, through a TLS handshake within a deadline.
class Handshake {
 public:
  struct Verified {
    std::unique_ptr<Connection> connection;
    model::Peer peer;
  };
  using Done = std::function<void(Result<Verified>)>;

  // `on_done` runs once, from the loop, and may destroy this.
  Handshake(EventLoop& loop, std::unique_ptr<TlsTransport> transport, Done on_done);

 private:
  void begin();
  void advance();
  void end(Result<Verified> outcome);

  EventLoop& loop_;
  std::unique_ptr<TlsTransport> transport_;
  Timer deadline_;
  Done on_done_;
};

}  // namespace allot::net
