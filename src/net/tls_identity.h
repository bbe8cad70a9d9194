#pragma once

#include <string>
#include <utility>

#include <openssl/ssl.h>

#include "net/certificate.h"
#include "net/connection.h"
#include "net/openssl.h"

namespace allot::net {

// The one kind of TlsIdentity. Its context speaks TLS 1.3 alone and demands a certificate of every peer.
class LoadedIdentity final : public TlsIdentity {
 public:
  LoadedIdentity(Owned<SSL_CTX, SSL_CTX_free> context, model::Peer self, std::string directory = {})
      : context_(std::move(context)), self_(std::move(self)), directory_(std::move(directory)) {}

  const model::Peer& self() const override { return self_; }
  Result<std::string> sign(std::string_view bytes) const override;
  SSL_CTX* context() const { return context_.get(); }

  const std::string& directory() const { return directory_; }
  Certificate certificate() const { return Certificate(SSL_CTX_get0_certificate(context())); }

  // Only by a valid one that lasts longer, with the same name, role and key. Connections that are up stay so.
  Result<> replace(const Certificate& next);

 private:
  Owned<SSL_CTX, SSL_CTX_free> context_;
  model::Peer self_;
  std::string directory_;
};

}  // namespace allot::net
