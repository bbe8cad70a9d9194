#include "cert/authority.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <span>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/file.h"
#include "base/replace_file.h"

namespace allot::cert {
namespace {

using net::fail_openssl;
using net::Owned;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;

constexpr std::size_t kNameBytes = 64;  // X.509's bound on a CN.
constexpr int kSerialBits = 127;
constexpr mode_t kSecret = 0600;
constexpr mode_t kPublic = 0644;

struct Extension {
  int id;
  const char* value;
};

constexpr Extension kAuthorityExtensions[] = {
    {NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
    {NID_key_usage, "critical,keyCertSign,cRLSign"},
    {NID_subject_key_identifier, "hash"},
};

constexpr Extension kHolderExtensions[] = {
    {NID_basic_constraints, "critical,CA:FALSE"}, {NID_key_usage, "critical,digitalSignature"},
    {NID_ext_key_usage, "serverAuth,clientAuth"}, {NID_subject_key_identifier, "hash"},
    {NID_authority_key_identifier, "keyid"},
};

Result<Key> new_key() {
  Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  if (!key) return fail_openssl("cannot make a key");
  return key;
}

bool add_to_subject(X509* certificate, int field, std::string_view text) {
  return X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, MBSTRING_ASC,
                                    reinterpret_cast<const unsigned char*>(text.data()),
                                    static_cast<int>(text.size()), -1, 0) == 1;
}

struct Validity {
  Time begins;
  Time expires;
};

Validity valid_for(std::chrono::days lifetime) {
  const Time now = wall_clock();
  return {now - kBackdating, now + lifetime};
}

Result<Certificate> draft(std::string_view name, std::string_view unit, EVP_PKEY* key, Validity validity) {
  Certificate owned(X509_new());
  X509* made = owned.get();
  const Owned<BIGNUM, BN_free> serial(BN_new());
  const bool complete =
      made != nullptr && serial && X509_set_version(made, X509_VERSION_3) == 1 &&
      BN_rand(serial.get(), kSerialBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
      BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(made)) != nullptr &&
      ASN1_TIME_set(X509_getm_notBefore(made), whole_seconds(validity.begins).count()) != nullptr &&
      ASN1_TIME_set(X509_getm_notAfter(made), whole_seconds(validity.expires).count()) != nullptr &&
      add_to_subject(made, NID_organizationalUnitName, unit) && add_to_subject(made, NID_commonName, name) &&
      X509_set_pubkey(made, key) == 1;
  if (!complete) return fail_openssl("cannot make a certificate");
  return owned;
}

Result<> sign(X509* certificate, std::span<const Extension> extensions, X509* issuer, EVP_PKEY* issuer_key) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const auto add = [&](const Extension& extension) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> made(
        X509V3_EXT_nconf_nid(nullptr, &context, extension.id, extension.value));
    return made && X509_add_ext(certificate, made.get(), -1) == 1;
  };
  if (X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) != 1 ||
      !std::ranges::all_of(extensions, add) || X509_sign(certificate, issuer_key, nullptr) <= 0) {
    return fail_openssl("cannot sign a certificate");
  }
  return {};
}

bool write_pem(BIO* out, const X509* certificate) { return PEM_write_bio_X509(out, certificate) == 1; }

bool write_pem(BIO* out, const EVP_PKEY* key) {
  return PEM_write_bio_PrivateKey(out, key, nullptr, nullptr, 0, nullptr, nullptr) == 1;
}

Result<std::string> to_pem(const auto& object) {
  const Owned<BIO, BIO_free> out(BIO_new(BIO_s_mem()));
  if (!out || !write_pem(out.get(), object.get())) return fail_openssl("cannot encode");
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(out.get(), &bytes);
  return std::string(bytes, static_cast<std::size_t>(size));
}

// Durably, and never over an existing file.
Result<> save_once(const std::string& path, const auto& object, mode_t mode) {
  ALLOT_ASSIGN(const std::string text, to_pem(object));
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) return fail_errno(path);
  if (write_all(file.get(), text) && fsync(file.get()) == 0) return {};
  const Failed failure = fail_errno(path);
  unlink(path.c_str());
  return failure;
}

Result<> save_anew(const std::string& path, const auto& object, mode_t mode) {
  ALLOT_ASSIGN(const std::string text, to_pem(object));
  return replace_file(path, text, mode);
}

Result<> make_private_folder(const std::string& path) {
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) return fail_errno(path);
  return {};
}

}  // namespace

Result<> check_name(std::string_view name) {
  const auto is_alphanumeric = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto is_allowed = [&](char letter) {
    return is_alphanumeric(letter) || letter == '-' || letter == '_' || letter == '.';
  };
  if (name.size() > kNameBytes) return fail("the name '{}' is over the limit of {} bytes", name, kNameBytes);
  if (name.empty() || !is_alphanumeric(name[0]) || !std::ranges::all_of(name, is_allowed)) {
    return fail("'{}' is not a host name: use letters and digits, then also '-', '_' and '.'", name);
  }
  return {};
}

Result<Authority> Authority::create(const std::string& folder, std::chrono::days lifetime) {
  for (const char* file : {"/ca.pem", "/ca-key.pem"}) {
    if (access((folder + file).c_str(), F_OK) == 0) {
      return fail("{}{} exists, and an authority is never overwritten", folder, file);
    }
  }
  Authority made;
  made.folder_ = folder;
  ALLOT_ASSIGN(made.key_, new_key());
  ALLOT_ASSIGN(made.certificate_, draft("Allot", "authority", made.key_.get(), valid_for(lifetime)));
  ALLOT_TRY(sign(made.certificate_.get(), kAuthorityExtensions, made.certificate_.get(), made.key_.get()));
  ALLOT_TRY(make_private_folder(folder));
  ALLOT_TRY(save_once(folder + "/ca-key.pem", made.key_, kSecret));
  ALLOT_TRY(save_once(folder + "/ca.pem", made.certificate_, kPublic));
  return made;
}

Result<Authority> Authority::open(const std::string& folder, Prompt prompt) {
  pem_password_cb* const never_prompt = [](char*, int, int, void*) { return -1; };
  const auto read = [&](const char* name, auto& object, auto decode) -> Result<> {
    const std::string path = folder + name;
    const Owned<BIO, BIO_free> file(BIO_new_file(path.c_str(), "re"));
    if (file)
      object.reset(decode(file.get(), nullptr, prompt == Prompt::never ? never_prompt : nullptr, nullptr));
    if (!object) return fail_openssl("cannot read the authority's " + path);
    return {};
  };
  Authority found;
  found.folder_ = folder;
  ALLOT_TRY(read("/ca.pem", found.certificate_, PEM_read_bio_X509));
  ALLOT_TRY(net::check_private(folder + "/ca-key.pem"));
  ALLOT_TRY(read("/ca-key.pem", found.key_, PEM_read_bio_PrivateKey));
  if (X509_check_private_key(found.certificate_.get(), found.key_.get()) != 1) return fail_openssl(folder);
  return found;
}

Result<std::string> Authority::issue(const model::Peer& holder, std::chrono::days lifetime) const {
  ALLOT_TRY(check_name(holder.name));
  const std::string_view role = model::role_name(holder.role);
  ALLOT_ASSIGN(const Key key, new_key());
  ALLOT_ASSIGN(const Certificate certificate, draft(holder.name, role, key.get(), valid_for(lifetime)));
  ALLOT_TRY(sign(certificate.get(), kHolderExtensions, certificate_.get(), key_.get()));

  const std::string role_folder = fmt::format("{}/{}", folder_, role);
  std::string folder = fmt::format("{}/{}", role_folder, holder.name);
  ALLOT_TRY(make_private_folder(role_folder));
  ALLOT_TRY(make_private_folder(folder));
  ALLOT_TRY(save_anew(folder + "/ca.pem", certificate_, kPublic));
  ALLOT_TRY(save_anew(folder + "/key.pem", key, kSecret));
  ALLOT_TRY(save_anew(folder + "/cert.pem", certificate, kPublic));
  return folder;
}

bool Authority::has_signed(const net::Certificate& certificate) const {
  const bool is_ours = X509_verify(certificate.get(), X509_get0_pubkey(certificate_.get())) == 1;
  ERR_clear_error();
  return is_ours;
}

Result<net::Certificate> Authority::renew(const net::Certificate& old) const {
  ALLOT_ASSIGN(const model::Peer holder, old.holder());
  // A short-lived one is backdated less, or it would be due again at once.
  const Time begins = wall_clock() - std::min<Duration>(kBackdating, old.life() / 10);
  ALLOT_ASSIGN(const Certificate made, draft(holder.name, model::role_name(holder.role),
                                             X509_get0_pubkey(old.get()), {begins, begins + old.life()}));
  ALLOT_TRY(sign(made.get(), kHolderExtensions, certificate_.get(), key_.get()));
  return net::Certificate(made.get());
}

}  // namespace allot::cert
