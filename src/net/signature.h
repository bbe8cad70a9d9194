#pragma once

#include <memory>

#include <openssl/x509.h>

#include "net/connection.h"

namespace allot::net {

// Null if the certificate has none that can be read.
std::shared_ptr<const PublicKey> key_in(X509* certificate);

}  // namespace allot::net
