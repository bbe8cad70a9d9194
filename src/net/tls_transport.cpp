#include "net/tls_transport.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "net/signature.h"
#include "net/tls_identity.h"

namespace allot::net {
namespace {

// In TLS 1.3 the caller's handshake ends before its certificate is judged. The accepting side sends this
// byte as its verdict, so that a refusal is a failed attempt with a cause, not a connection that drops.
constexpr std::string_view kAccepted = "A";

// OpenSSL's own socket BIO would raise SIGPIPE. This one also pretends that writing to a broken connection
// works: reading then finds the break, after whatever the peer said last.
int send_quietly(BIO* bio, const char* bytes, int size) {
  const int socket = static_cast<const Transport*>(BIO_get_data(bio))->socket();
  BIO_clear_retry_flags(bio);
  const ssize_t sent = send(socket, bytes, static_cast<std::size_t>(size), MSG_NOSIGNAL);
  if (sent >= 0) return static_cast<int>(sent);
  if (errno == EPIPE || errno == ECONNRESET) return size;
  if (errno == EAGAIN || errno == EINTR) BIO_set_retry_write(bio);
  return -1;
}

const BIO_METHOD* quiet_sender() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "quiet sender");
    ALLOT_ASSERT(made != nullptr);
    BIO_meth_set_write(made, send_quietly);
    BIO_meth_set_ctrl(made,
                      [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  return method;
}

std::string_view explain_verification(int error) {
  switch (error) {
    case X509_V_ERR_CERT_HAS_EXPIRED: return "it has expired";
    case X509_V_ERR_CERT_NOT_YET_VALID: return "it is not valid yet; compare the clocks";
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_CERT_SIGNATURE_FAILURE: return "it is not from this cluster's authority";
    default: return X509_verify_cert_error_string(error);
  }
}

Failed explain_tls_failure() {
  constexpr std::string_view kRefused = "the peer refused our certificate";
  switch (ERR_GET_REASON(ERR_peek_error())) {
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE: return fail("the peer showed no certificate");
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA: return fail("{}: it trusts another authority", kRefused);
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED: return fail("{}: it has expired", kRefused);
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE: return fail("{}; its log says why", kRefused);
    default: return fail_openssl("TLS failed");
  }
}

}  // namespace

Result<std::unique_ptr<TlsTransport>> TlsTransport::open(EventLoop& loop, Fd socket,
                                                         const TlsIdentity& identity, Side side,
                                                         std::string agent) {
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  auto made = std::make_unique<TlsTransport>(loop, std::move(socket), side, std::move(agent));
  made->session_.reset(SSL_new(dynamic_cast<const LoadedIdentity&>(identity).context()));
  SSL* session = made->session_.get();
  Owned<BIO, BIO_free> input(BIO_new_socket(made->socket(), BIO_NOCLOSE));
  Owned<BIO, BIO_free> output(BIO_new(quiet_sender()));
  if (session == nullptr || !input || !output || SSL_set_app_data(session, made.get()) != 1) {
    return fail_openssl("cannot start TLS");
  }
  BIO_set_data(output.get(), static_cast<Transport*>(made.get()));
  SSL_set_bio(session, input.release(), output.release());
  SSL_set_verify(session, SSL_get_verify_mode(session), on_verify);
  side == Side::accepting ? SSL_set_accept_state(session) : SSL_set_connect_state(session);
  return made;
}

int TlsTransport::on_verify(int verified, X509_STORE_CTX* check) {
  auto* session = static_cast<SSL*>(X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx()));
  auto& self = *static_cast<TlsTransport*>(SSL_get_app_data(session));
  const Result<> verdict = self.judge(verified == 1, check);
  if (verdict) return 1;
  self.refusal_ = verdict.error();
  if (verified == 1) X509_STORE_CTX_set_error(check, X509_V_ERR_CERT_REJECTED);
  return 0;
}

// Called for each certificate of the chain, the holder's last.
Result<> TlsTransport::judge(bool verified, X509_STORE_CTX* check) {
  auto holder = Certificate(X509_STORE_CTX_get0_cert(check)).holder();
  if (!verified) {
    return fail("the certificate of {} is refused: {}", holder ? holder->name : "the peer",
                explain_verification(X509_STORE_CTX_get_error(check)));
  }
  if (X509_STORE_CTX_get_error_depth(check) > 0) return {};
  ALLOT_ASSIGN(peer_, std::move(holder));
  if (side_ == Side::calling_controller && peer_.role != model::CertificateRole::controller) {
    return fail("the certificate of {} is refused: its role is {}, not controller", peer_.name,
                model::role_name(peer_.role));
  }
  if (side_ == Side::calling_agent &&
      (peer_.name != agent_ || peer_.role == model::CertificateRole::controller)) {
    return fail("the certificate of {} is refused: it is not that of the agent of {}", peer_.name, agent_);
  }
  return {};
}

Result<std::optional<Direction>> TlsTransport::shake_hands() {
  std::array<char, kAccepted.size()> verdict{};
  // Both calls first complete the handshake.
  ALLOT_ASSIGN(const Progress progress, side_ == Side::accepting ? write(kAccepted) : read(verdict));
  if (progress.bytes == 0) return progress.awaits;
  if (peer_.name.empty() || SSL_get_verify_result(session_.get()) != X509_V_OK) {
    return fail("the peer was not verified");
  }
  return std::nullopt;
}

Result<Transport::Progress> TlsTransport::read(std::span<char> into) {
  ERR_clear_error();
  std::size_t count = 0;
  const int status = SSL_read_ex(session_.get(), into.data(), into.size(), &count);
  if (status != 1) return blocked_or_failed(status);
  return Progress{.bytes = count,
                  .has_more = count == SSL3_RT_MAX_PLAIN_LENGTH || SSL_has_pending(session_.get()) == 1};
}

Result<Transport::Progress> TlsTransport::write(std::string_view bytes) {
  ERR_clear_error();
  std::size_t count = 0;
  const int status = SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count);
  return status == 1 ? Progress{count} : blocked_or_failed(status);
}

// Closing a TCP socket with unread input resets the connection, and discards what is still unsent.
bool TlsTransport::end_output() { return shutdown(socket(), SHUT_WR) == 0; }

std::shared_ptr<const PublicKey> TlsTransport::peer_key() const {
  return key_in(SSL_get0_peer_certificate(session_.get()));
}

Result<Transport::Progress> TlsTransport::blocked_or_failed(int status) {
  switch (SSL_get_error(session_.get(), status)) {
    case SSL_ERROR_WANT_READ: return Progress{0, Direction::read};
    case SSL_ERROR_WANT_WRITE: return Progress{0, Direction::write};
    case SSL_ERROR_ZERO_RETURN: return closed_by_peer();
    case SSL_ERROR_SYSCALL: return errno == 0 ? closed_by_peer() : fail_errno("the connection broke");
    default: return refusal_ ? Failed(*refusal_) : explain_tls_failure();
  }
}

}  // namespace allot::net
