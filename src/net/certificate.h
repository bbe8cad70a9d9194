#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "model/role.h"

struct x509_st;

namespace allot::net {

// What an X.509 certificate says. Having one proves nothing: only a handshake verifies it.
class Certificate {
 public:
  explicit Certificate(x509_st* certificate);  // Shares it.

  // The first one in the text.
  static Result<Certificate> parse(std::string_view pem);
  static Result<Certificate> read(const std::string& path);

  // The name in its CN and the role in its OU. It must have exactly one of each.
  Result<model::Peer> holder() const;

  // The SHA-256 of its public key, in hexadecimal. Renewal keeps it.
  std::string key_id() const;

  Time begins() const;
  Time expires() const;
  Duration life() const { return expires() - begins(); }
  Time renewal_due() const { return begins() + life() / 3 * 2; }

  Result<std::string> pem() const;
  x509_st* get() const { return certificate_.get(); }

 private:
  std::shared_ptr<x509_st> certificate_;
};

// Fails unless the file is its owner's alone.
Result<> check_private(const std::string& path);

}  // namespace allot::net
