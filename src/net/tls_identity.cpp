#include "net/tls_identity.h"

#include <sys/stat.h>

#include <algorithm>

#include <openssl/x509.h>

#include "base/log.h"

namespace allot::net {
namespace {

// Empty unless there is exactly one such field, of printable ASCII without spaces.
std::string subject_field(const X509* certificate, int field) {
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int index = X509_NAME_get_index_by_NID(subject, field, -1);
  if (index < 0 || X509_NAME_get_index_by_NID(subject, field, index) >= 0) return {};
  const ASN1_STRING* value = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index));
  const std::string text(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)),
                         static_cast<std::size_t>(ASN1_STRING_length(value)));
  return std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; }) ? text : "";
}

Result<> check_private(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return fail_errno(path);
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return fail("{} is open to other users (mode {:04o}); it must be 0600", path, status.st_mode & ALLPERMS);
  }
  return {};
}

Result<Owned<SSL_CTX, SSL_CTX_free>> new_context() {
  Owned<SSL_CTX, SSL_CTX_free> owned(SSL_CTX_new(TLS_method()));
  SSL_CTX* context = owned.get();
  if (context == nullptr || SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) != 1 ||
      SSL_CTX_set1_groups_list(context, "X25519") != 1 ||
      SSL_CTX_set1_sigalgs_list(context, "ed25519:ecdsa_secp256r1_sha256") != 1) {
    return fail_openssl("cannot set up TLS");
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // No resumption, so that every connection shows a certificate.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  // Frames carry their length, so a stream that is cut short cannot pass for a whole one.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE |
                                SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });  // Never prompt.
  return owned;
}

// Only a warning, because the cause may be a clock that is about to be set right.
void warn_if_unverifiable(SSL_CTX* context, const std::string& path) {
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check(X509_STORE_CTX_new());
  STACK_OF(X509)* chain = nullptr;
  SSL_CTX_get0_chain_certs(context, &chain);
  if (check &&
      X509_STORE_CTX_init(check.get(), SSL_CTX_get_cert_store(context), SSL_CTX_get0_certificate(context),
                          chain) == 1 &&
      X509_verify_cert(check.get()) != 1) {
    log::warning("peers will refuse {}: {}", path,
                 X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())));
  }
}

}  // namespace

Result<model::Peer> holder_of(const X509* certificate) {
  std::string name = subject_field(certificate, NID_commonName);
  if (name.empty()) return fail("the certificate has no usable name (CN)");
  const auto role = model::parse_role(subject_field(certificate, NID_organizationalUnitName));
  if (!role) return fail("the certificate of {} has no known role (OU)", name);
  return model::Peer{std::move(name), *role};
}

Result<std::shared_ptr<TlsIdentity>> TlsIdentity::load(const std::string& directory) {
  const std::string authority = directory + "/ca.pem";
  const std::string certificate = directory + "/cert.pem";
  const std::string key = directory + "/key.pem";
  ERR_clear_error();
  ALLOT_ASSIGN(auto owned, new_context());
  SSL_CTX* context = owned.get();
  if (SSL_CTX_load_verify_file(context, authority.c_str()) != 1) return fail_openssl(authority);
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1) return fail_openssl(certificate);
  ALLOT_TRY(check_private(key));
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return fail_openssl(key);
  }
  auto self = holder_of(SSL_CTX_get0_certificate(context));
  if (!self) return fail("{}: {}", certificate, self.error().message);
  warn_if_unverifiable(context, certificate);
  return std::make_shared<LoadedIdentity>(std::move(owned), std::move(*self));
}

}  // namespace allot::net
