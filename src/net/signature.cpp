#include "net/signature.h"

#include <utility>

#include "net/tls_identity.h"

namespace allot::net {
namespace {

using DigestContext = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

// The same key signs TLS 1.3 handshakes, whose signed text starts with spaces. So neither can pass for the
// other.
std::string with_domain(std::string_view bytes) {
  return std::string("Allot signed message 1\n").append(bytes);
}

// Ed25519 does its own hashing.
const EVP_MD* digest_for(const EVP_PKEY* key) {
  return EVP_PKEY_is_a(key, "ED25519") == 1 ? nullptr : EVP_sha256();
}

const unsigned char* as_unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

class CertifiedKey final : public PublicKey {
 public:
  CertifiedKey(Owned<EVP_PKEY, EVP_PKEY_free> key, X509* holder)
      : key_(std::move(key)), certificate_(holder) {}

  const Certificate* certificate() const override { return &certificate_; }

  bool has_signed(std::string_view bytes, std::string_view signature) const override {
    const std::string text = with_domain(bytes);
    const DigestContext context(EVP_MD_CTX_new());
    const bool is_genuine =
        context &&
        EVP_DigestVerifyInit(context.get(), nullptr, digest_for(key_.get()), nullptr, key_.get()) == 1 &&
        EVP_DigestVerify(context.get(), as_unsigned(signature), signature.size(), as_unsigned(text),
                         text.size()) == 1;
    ERR_clear_error();
    return is_genuine;
  }

 private:
  Owned<EVP_PKEY, EVP_PKEY_free> key_;
  Certificate certificate_;
};

}  // namespace

std::shared_ptr<const PublicKey> key_in(X509* certificate) {
  Owned<EVP_PKEY, EVP_PKEY_free> key(X509_get_pubkey(certificate));
  return key ? std::make_shared<CertifiedKey>(std::move(key), certificate) : nullptr;
}

Result<std::string> LoadedIdentity::sign(std::string_view bytes) const {
  EVP_PKEY* const key = SSL_CTX_get0_privatekey(context());
  const std::string text = with_domain(bytes);
  const DigestContext signing(EVP_MD_CTX_new());
  auto size = static_cast<std::size_t>(EVP_PKEY_get_size(key));
  std::string signature(size, '\0');
  if (!signing || EVP_DigestSignInit(signing.get(), nullptr, digest_for(key), nullptr, key) != 1 ||
      EVP_DigestSign(signing.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     as_unsigned(text), text.size()) != 1) {
    return fail_openssl("cannot sign");
  }
  signature.resize(size);
  return signature;
}

}  // namespace allot::net
