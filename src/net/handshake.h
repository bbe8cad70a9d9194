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

  static constexpr std::chrono::seconds kPatience{10};

  // `on_done` runs once, from the loop or from advance(), and may destroy this. Without `on_ready` the
  // handshake proceeds by itself. With it, the owner calls advance(): at first, and after each `on_ready`.
  Handshake(EventLoop& loop, std::unique_ptr<TlsTransport> transport, Done on_done, Callback on_ready = {});

  void advance();

 private:
  void begin();
  void set_deadline(std::chrono::seconds patience);
  void end(Result<Verified> outcome);

  EventLoop& loop_;
  std::unique_ptr<TlsTransport> transport_;
  Timer deadline_;
  Done on_done_;
  Callback on_ready_;
};

}  // namespace allot::net
