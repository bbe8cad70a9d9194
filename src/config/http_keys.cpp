#include "config/http_keys.h"

#include <arpa/inet.h>

#include "base/limits.h"
#include "config/values.h"

namespace allot::config::http_key {
namespace {

Result<Verdict> set_path(std::string& path, std::string_view value) {
  if (!value.starts_with('/')) return fail("expected the absolute path of a PEM file");
  path = value;
  return {};
}

}  // namespace

bool is_loopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET;
  return host == "::1" || equals_any_case(host, "localhost");
}

Result<Verdict> certificate(model::Settings& settings, std::string_view value) {
  return set_path(settings.http.certificate_file, value);
}

Result<Verdict> key(model::Settings& settings, std::string_view value) {
  return set_path(settings.http.key_file, value);
}

Result<Verdict> listen(model::Settings& settings, std::string_view value) {
  model::HttpPolicy& http = settings.http;
  const std::size_t colon = value.rfind(':');
  const auto port = parse_number<std::uint16_t>(value.substr(colon + 1));
  std::string_view host = value.substr(0, colon);
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  if (host == "*") host = "";
  if (colon == value.npos || !port || (!host.empty() && !check_name(host, is_bracketed ? ".:" : "._-")))
    return fail("expected HOST:PORT, such as 127.0.0.1:6820 or [::1]:6820");
  if (http.certificate_file.empty() != http.key_file.empty())
    return fail("TLS needs both HttpCertificate and HttpKey");
  if (http.key_file.empty() && !is_loopback(std::string(host)))
    return fail("any address but loopback needs TLS; set HttpCertificate and HttpKey");
  http.is_on = true;
  http.host = host;
  http.port = *port;
  return {};
}

Result<Verdict> url(model::Settings& settings, std::string_view value) {
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (!(value.starts_with("https://") || value.starts_with("http://")) || value.size() > limits::kTextBytes ||
      !std::ranges::all_of(value, is_visible))
    return fail("expected a URL, such as https://allot.example.org");
  if (value.ends_with('/')) value.remove_suffix(1);
  settings.http.public_url = value;
  return settings.http.is_on ? Verdict{} : in_vain("it needs HttpListen");
}

}  // namespace allot::config::http_key
