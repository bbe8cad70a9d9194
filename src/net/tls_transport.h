#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <openssl/ssl.h>

#include "net/openssl.h"
#include "net/transport.h"

namespace allot::net {

// OpenSSL directly on a non-blocking TCP socket.
class TlsTransport final : public Transport {
 public:
  enum class Side : std::uint8_t { accepting, calling_controller, calling_agent };

  // `agent` is the name that the one being called must have.
  static Result<std::unique_ptr<TlsTransport>> open(EventLoop& loop, Fd socket, const TlsIdentity& identity,
                                                    Side side, std::string agent = {});
  TlsTransport(EventLoop& loop, Fd socket, Side side, std::string agent)
      : Transport(loop, std::move(socket)), side_(side), agent_(std::move(agent)) {}

  // What to wait for before calling again, or nothing once each side has accepted the other.
  Result<std::optional<Direction>> shake_hands();
  Side side() const { return side_; }
  const model::Peer& peer() const { return peer_; }  // After the handshake.

  Result<Progress> read(std::span<char> into) override;
  Result<Progress> write(std::string_view bytes) override;
  bool end_output() override;
  std::shared_ptr<const PublicKey> peer_key() const override;

 private:
  static int on_verify(int verified, X509_STORE_CTX* check);
  Result<> judge(bool verified, X509_STORE_CTX* check);
  Result<Progress> blocked_or_failed(int status);

  Side side_;
  std::string agent_;
  Owned<SSL, SSL_free> session_;
  model::Peer peer_;
  std::optional<Error> refusal_;  // Why this side turned the peer's certificate down.
};

}  // namespace allot::net
