// The input is a certificate in PEM and in DER, the name and the role of one with `|` between, and an
// address. A holder is one printable word.

#include <openssl/x509.h>

#include "base/text.h"
#include "fuzz.h"
#include "net/certificate.h"
#include "net/connection.h"
#include "net/openssl.h"

namespace {

using namespace allot;

void examine(const net::Certificate& certificate) {
  if (const auto holder = certificate.holder()) {
    ALLOT_ASSERT(!holder->name.empty());
    for (const char letter : holder->name) ALLOT_ASSERT(letter > ' ' && letter <= '~');
  }
  if (certificate.life() > Duration{0}) ALLOT_ASSERT(certificate.renewal_due() < certificate.expires());
  static_cast<void>(certificate.key_id());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = fuzz::as_text(data, size);
  if (const auto parsed = net::Certificate::parse(text)) examine(*parsed);
  if (const net::Owned<X509, X509_free> decoded{d2i_X509(nullptr, &data, static_cast<long>(size))})
    examine(net::Certificate(decoded.get()));

  const net::Owned<X509, X509_free> made(X509_new());
  int fields = 0;
  for (const std::string_view field : split(text, '|')) {
    X509_NAME_add_entry_by_NID(X509_get_subject_name(made.get()),
                               fields++ % 2 == 0 ? NID_commonName : NID_organizationalUnitName,
                               V_ASN1_UTF8STRING, reinterpret_cast<const unsigned char*>(field.data()),
                               static_cast<int>(field.size()), -1, 0);
  }
  const auto holder = net::Certificate(made.get()).holder();
  ALLOT_ASSERT(!holder || text == fmt::format("{}|{}", holder->name, model::role_name(holder->role)));

  if (const auto endpoint = net::parse_endpoint(text, 1))
    ALLOT_ASSERT(text.find(endpoint->host) != text.npos);
  ERR_clear_error();
  return 0;
}
