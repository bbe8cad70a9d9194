#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <openssl/evp.h>
#include <openssl/x509.h>

#include "base/result.h"
#include "model/role.h"
#include "net/certificate.h"
#include "net/openssl.h"

namespace allot::cert {

// An issued certificate is valid from so long ago, so that a machine whose clock is behind accepts it.
inline constexpr std::chrono::days kBackdating{1};

enum class Prompt { for_passphrase, never };

// A name must fit a certificate's CN, and be harmless as the name of a folder.
Result<> check_name(std::string_view name);

// A cluster's certificate authority, kept in a folder as ca.pem and ca-key.pem. Keys are Ed25519.
class Authority {
 public:
  // Fails if the folder already holds one.
  static Result<Authority> create(const std::string& folder, std::chrono::days lifetime);

  // Refuses a key that others can read.
  static Result<Authority> open(const std::string& folder, Prompt prompt = Prompt::for_passphrase);

  // Writes ca.pem, cert.pem and key.pem, in place of any earlier ones, to ROLE/NAME under the authority's
  // folder, and returns that path.
  Result<std::string> issue(const model::Peer& holder, std::chrono::days lifetime) const;

  // The same name, role and key, for as long again from now. The caller must have verified `old`.
  Result<net::Certificate> renew(const net::Certificate& old) const;
  bool has_signed(const net::Certificate& certificate) const;

 private:
  std::string folder_;
  net::Owned<EVP_PKEY, EVP_PKEY_free> key_;
  net::Owned<X509, X509_free> certificate_;
};

}  // namespace allot::cert
