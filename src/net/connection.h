#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/ids.h"
#include "base/result.h"
#include "model/role.h"
#include "net/event_loop.h"

namespace allot::net {

class Certificate;

// From a verified certificate.
class PublicKey {
 public:
  virtual ~PublicKey() = default;

  // Whether `signature` is what its holder's TlsIdentity::sign() makes of `bytes`.
  virtual bool has_signed(std::string_view bytes, std::string_view signature) const = 0;

  virtual const Certificate* certificate() const { return nullptr; }  // That it came in.
};

// A stream of frames. Handlers run from the loop, never from inside a call to this class, and never after
// it is destroyed. A handler may destroy it.
class Connection {
 public:
  struct Handlers {
    std::function<void(std::string_view frame)> on_frame;
    std::function<void(const Error& cause)> on_close;  // At most once, after the last frame.
    std::function<void(std::size_t count)> on_bytes;   // Optional. Hears of input before it is buffered.
    Callback on_drained;                               // Optional. All that was queued has been written.
  };

  virtual ~Connection() = default;  // Closes at once.

  virtual void start(Handlers handlers) = 0;  // Once, before the loop turns after a send() or finish().

  // Queues a frame; those of one turn of the loop share a write. A peer that lets the queue grow past its
  // limit is closed.
  virtual void send(std::string_view frame) = 0;

  // Writes what is queued, then closes and calls on_close. No more frames are delivered or taken.
  virtual void finish() = 0;

  // While it is paused, frames already read are still delivered, but no more are read, which slows the peer.
  virtual void pause() = 0;
  virtual void resume() = 0;

  virtual std::size_t queued_bytes() const = 0;
  virtual std::shared_ptr<const PublicKey> peer_key() const = 0;  // Null without TLS, or once closed.
};

// For a peer that is not behind a socket, and whose messages arrive by some other way.
class OneWayConnection : public Connection {
 public:
  void start(Handlers /*handlers*/) override {}
  void finish() override {}
  void pause() override {}
  void resume() override {}
  std::shared_ptr<const PublicKey> peer_key() const override { return nullptr; }
};

// Takes over a connected stream socket.
std::unique_ptr<Connection> adopt_socket(EventLoop& loop, Fd socket);

// Accepts, or tries to connect, until it is destroyed.
class Pending {
 public:
  virtual ~Pending() = default;
};

struct Credentials {
  Uid uid;
  Gid gid;
};

// Listens where anyone may connect, replacing a dead socket, and learns who did from the kernel.
Result<std::unique_ptr<Pending>> listen_unix(
    EventLoop& loop, const std::string& path,
    std::function<void(std::unique_ptr<Connection>, Credentials)> on_accept);

// This program's certificate and key, and the authority that it trusts.
class TlsIdentity {
 public:
  // Reads ca.pem, cert.pem and key.pem, and refuses a key that others can read.
  static Result<std::shared_ptr<TlsIdentity>> load(const std::string& directory);
  virtual ~TlsIdentity() = default;

  virtual const model::Peer& self() const = 0;

  // With the certificate's key. Any peer can check the signature with Connection::peer_key().
  virtual Result<std::string> sign(std::string_view bytes) const = 0;
};

struct Endpoint {
  std::string host;  // Empty listens on every address.
  std::uint16_t port = 0;
};

// host, host:port or [v6]:port.
Result<Endpoint> parse_endpoint(std::string_view text, std::uint16_t default_port);

class Listener : public Pending {
 public:
  virtual std::uint16_t port() const = 0;  // The kernel's choice, if 0 was asked for.
};

// Hands over only peers whose certificate is fully verified, and logs the others. Handshakes in progress are
// bounded in number and time.
Result<std::unique_ptr<Listener>> listen_tls(
    EventLoop& loop, const Endpoint& endpoint, std::shared_ptr<TlsIdentity> identity,
    std::function<void(std::unique_ptr<Connection>, model::Peer)> on_accept);

// One attempt, bounded in time, that succeeds only if the peer proves the controller's role.
std::unique_ptr<Pending> connect_to_controller(
    EventLoop& loop, const Endpoint& endpoint, std::shared_ptr<TlsIdentity> identity,
    std::function<void(Result<std::unique_ptr<Connection>>)> on_done);

// Likewise, if the peer proves that it is the agent with this name.
std::unique_ptr<Pending> connect_to_agent(EventLoop& loop, const Endpoint& endpoint, const std::string& name,
                                          std::shared_ptr<TlsIdentity> identity,
                                          std::function<void(Result<std::unique_ptr<Connection>>)> on_done);

}  // namespace allot::net
