#include "net/certificate.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <span>

#include <openssl/pem.h>
#include <openssl/sha.h>

#include "base/file.h"
#include "base/limits.h"
#include "net/openssl.h"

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

// A malformed time, which no handshake accepts, is taken for 1970.
Time time_in(const ASN1_TIME* stated) {
  std::tm calendar{};
  return ASN1_TIME_to_tm(stated, &calendar) == 1 ? Time{std::chrono::seconds{timegm(&calendar)}} : Time{};
}

}  // namespace

Certificate::Certificate(X509* certificate) : certificate_(certificate, X509_free) {
  ALLOT_ASSERT(certificate != nullptr && X509_up_ref(certificate) == 1);
}

Result<Certificate> Certificate::parse(std::string_view pem) {
  if (pem.size() > limits::kMiB) return fail("a certificate may have at most {} bytes", limits::kMiB);
  ERR_clear_error();
  const Owned<BIO, BIO_free> text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  const auto never_prompt = [](char*, int, int, void*) { return -1; };
  const Owned<X509, X509_free> found(text ? PEM_read_bio_X509(text.get(), nullptr, never_prompt, nullptr)
                                          : nullptr);
  if (!found) return fail_openssl("it holds no certificate");
  return Certificate(found.get());
}

Result<Certificate> Certificate::read(const std::string& path) {
  ALLOT_ASSIGN(const std::string text, read_file(path, limits::kMiB));
  auto found = parse(text);
  if (!found) return fail("{}: {}", path, found.error().message);
  return found;
}

Result<model::Peer> Certificate::holder() const {
  std::string name = subject_field(get(), NID_commonName);
  if (name.empty()) return fail("the certificate has no usable name (CN)");
  const auto role = model::parse_role(subject_field(get(), NID_organizationalUnitName));
  if (!role) return fail("the certificate of {} has no known role (OU)", name);
  return model::Peer{std::move(name), *role};
}

std::string Certificate::key_id() const {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  unsigned size = 0;
  X509_pubkey_digest(get(), EVP_sha256(), digest.data(), &size);
  std::string text;
  for (const unsigned char byte : std::span(digest).first(size)) text += fmt::format("{:02x}", byte);
  return text;
}

Time Certificate::begins() const { return time_in(X509_get0_notBefore(get())); }
Time Certificate::expires() const { return time_in(X509_get0_notAfter(get())); }

Result<std::string> Certificate::pem() const {
  const Owned<BIO, BIO_free> out(BIO_new(BIO_s_mem()));
  if (!out || PEM_write_bio_X509(out.get(), get()) != 1) return fail_openssl("cannot encode a certificate");
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(out.get(), &bytes);
  return std::string(bytes, static_cast<std::size_t>(size));
}

Result<> check_private(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return fail_errno(path);
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return fail("{} is open to other users (mode {:04o}); it must be 0600", path, status.st_mode & ALLPERMS);
  }
  return {};
}

}  // namespace allot::net
