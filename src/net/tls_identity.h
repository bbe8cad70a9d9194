#pragma once

#include <utility>

#include <openssl/ssl.h>

#include "net/connection.h"
#include "net/openssl.h"

namespace allot::net {

// The one kind of TlsIdentity. Its context speaks TLS 1.3 alone and demands a certificate of every peer.
class LoadedIdentity final : public TlsIdentity {
 public:
  LoadedIdentity(Owned<SSL_CTX, SSL_CTX_free> context, model::Peer self)
      : context_(std::move(context)), self_(std::move(self)) {}

  const model::Peer& self() const override { return self_; }
  Result<std::string> sign(std::string_view bytes) const override;
  SSL_CTX* context() const { return context_.get(); }

 private:
  Owned<SSL_CTX, SSL_CTX_free> context_;
  model::Peer self_;
};

// The name in a certificate's CN and the role in its OU. It must have exactly one of each.
Result<model::Peer> holder_of(const X509* certificate);

}  // namespace allot::net
