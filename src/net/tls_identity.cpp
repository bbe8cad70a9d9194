#include "net/tls_identity.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include <openssl/x509.h>

#include "base/log.h"
#include "base/replace_file.h"

namespace allot::net {
namespace {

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

// As a peer would, with the authority that the context trusts.
Result<> verify(SSL_CTX* context, X509* certificate, STACK_OF(X509) * chain) {
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check(X509_STORE_CTX_new());
  if (!check || X509_STORE_CTX_init(check.get(), SSL_CTX_get_cert_store(context), certificate, chain) != 1)
    return fail_openssl("cannot verify it");
  if (X509_verify_cert(check.get()) == 1) return {};
  return fail("{}", X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())));
}

// Only a warning, because the cause may be a clock that is about to be set right.
void warn_if_unverifiable(SSL_CTX* context, const std::string& path) {
  STACK_OF(X509)* chain = nullptr;
  SSL_CTX_get0_chain_certs(context, &chain);
  if (const Result<> sound = verify(context, SSL_CTX_get0_certificate(context), chain); !sound)
    log::warning("peers will refuse {}: {}", path, sound.error().message);
}

// A crash leaves the old content or the new. The loop waits for this one sync, a few times a year at most.
Result<> replace_durably(const std::string& path, std::string_view content) {
  const std::string draft = path + ".new";
  ALLOT_TRY(replace_file(draft, content, 0644));
  const Fd file(open(draft.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (file && fsync(file.get()) == 0 && std::rename(draft.c_str(), path.c_str()) == 0) return {};
  const Failed failure = fail_errno(path);
  unlink(draft.c_str());
  return failure;
}

}  // namespace

Result<> LoadedIdentity::replace(const Certificate& next) {
  const Certificate current = certificate();
  ALLOT_ASSIGN(const model::Peer holder, next.holder());
  if (holder.name != self_.name || holder.role != self_.role || next.key_id() != current.key_id())
    return fail("the new one has another name, role or key");
  if (next.expires() <= current.expires() && current.begins() <= wall_clock())
    return fail("the new one lasts no longer");
  if (const Result<> sound = verify(context(), next.get(), nullptr); !sound)
    return fail("peers would refuse the new one: {}", sound.error().message);

  // Otherwise the next start would find this key's certificate beside an administrator's new key.
  const std::string path = directory_ + "/cert.pem";
  ALLOT_ASSIGN(const Certificate saved, Certificate::read(path));
  if (saved.key_id() != current.key_id())
    return fail("its files have been replaced; restart this program to use them");

  ALLOT_ASSIGN(const std::string text, next.pem());
  ALLOT_TRY(replace_durably(path, text));
  if (SSL_CTX_use_certificate(context(), next.get()) != 1 || SSL_CTX_clear_chain_certs(context()) != 1)
    return fail_openssl(path);
  return {};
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
  auto self = Certificate(SSL_CTX_get0_certificate(context)).holder();
  if (!self) return fail("{}: {}", certificate, self.error().message);
  warn_if_unverifiable(context, certificate);
  return std::make_shared<LoadedIdentity>(std::move(owned), std::move(*self), directory);
}

}  // namespace allot::net
