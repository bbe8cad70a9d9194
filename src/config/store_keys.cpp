#include "config/store_keys.h"

#include <charconv>

#include "config/cluster_values.h"

namespace allot::config::store_key {
namespace {

constexpr std::size_t kMostControllers = 16;
constexpr std::uint32_t kLongestLease = 300;
constexpr std::string_view kUsePassfile = "keep a password in a file, and name that with passfile=";
constexpr Verdict kNoStandby = lacking("a backup controller needs StateStore=postgresql://... in allot.conf");

bool is_uri(std::string_view value) {
  return value.starts_with("postgresql://") || value.starts_with("postgres://");
}

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    std::uint8_t byte = 0;
    const bool is_escape =
        text[at] == '%' && digits.size() == 2 &&
        std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr == digits.data() + 2;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return plain;
}

// The URI is cut up as libpq does it. No error repeats any of it.
Result<> refuse_passwords(std::string_view uri) {
  std::string_view rest = uri.substr(uri.find("//") + 2);
  for (const std::string_view part : split(rest, '?')) {
    for (const std::string_view parameter : split(part, '&')) {
      const std::string key = percent_decoded(parameter.substr(0, parameter.find('=')));
      if (!find_spelling("password|sslpassword", key).empty() && parameter.find('=') != parameter.npos)
        return fail("the URI holds a password; {}", kUsePassfile);
    }
  }
  if (const std::size_t end = rest.find_first_of("@/"); end != rest.npos && rest[end] == '@') {
    if (rest.find(':') < end) return fail("the URI holds a password; {}", kUsePassfile);
    rest.remove_prefix(end + 1);
  }
  // The start of a password with `/` or `#` in it would pass for a port, which libpq quotes in its errors.
  for (std::string_view host : split(rest.substr(0, rest.find_first_of("/?")), ',')) {
    if (host.starts_with('[')) host.remove_prefix(std::min(host.find(']'), host.size()));
    const std::size_t colon = host.find(':');
    if (colon != host.npos && colon + 1 < host.size() && !parse_number<std::uint16_t>(host.substr(colon + 1)))
      return fail("what follows a host's colon must be a port; {}", kUsePassfile);
  }
  return {};
}

// `host` or `host(address)`. The first is the primary.
Result<Verdict> add_controller(ClusterDraft& cluster, std::string_view entry) {
  const std::string_view host = entry.substr(0, entry.find('('));
  std::string_view address = entry.substr(host.size());
  ALLOT_TRY(check_name(host, "._-:"));
  if (!address.empty() && !address.ends_with(')')) return fail("expected HOST or HOST(ADDRESS)");
  std::vector<std::string>& names = cluster.store.controllers;
  if (std::ranges::count(names, host) == 0) {
    if (!names.empty() && !cluster.has_server) return kNoStandby;
    if (names.size() == kMostControllers) return fail("it is past the limit of {} controllers", names.size());
    names.emplace_back(host);
  }
  if (!address.empty()) address = address.substr(1, address.size() - 2);
  if (!address.empty() && address != host) cluster.controller_addresses[std::string(host)] = address;
  cluster.controller_host = names.front();
  cluster.controller_address = cluster.controller_addresses[names.front()];
  return {};
}

}  // namespace

bool names_server(std::span<const Line> allot_conf) {
  bool is_named = false;
  for (const Line& line : allot_conf) {
    for (const Pair& pair : line) {
      if (equals_any_case(pair.key, "StateStore")) is_named = is_uri(pair.value);
    }
  }
  return is_named;
}

Result<Verdict> state_store(model::Settings& settings, std::string_view value) {
  if (equals_any_case(value, "sqlite")) return {};
  if (!is_uri(value)) return fail("expected sqlite, or a URI such as postgresql://HOST/DATABASE");
  if (value.size() > limits::kTextBytes) return fail("it is over the limit of {} bytes", limits::kTextBytes);
  ALLOT_TRY(refuse_passwords(value));
  settings.store.database = value;
  return {};
}

Result<Verdict> lease_time(model::Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t seconds, read_number(value, 1, kLongestLease));
  settings.store.lease_time = std::chrono::seconds{seconds};
  return settings.store.database.empty() ? needless("it matters only with StateStore=postgresql://...")
                                         : Verdict{};
}

Result<Verdict> controller_host(ClusterDraft& cluster, std::string_view value) {
  if (split_list(value).empty()) return fail("a name cannot be empty");
  Verdict worst;
  for (const std::string_view entry : split_list(value)) {
    ALLOT_ASSIGN(const Verdict verdict, add_controller(cluster, entry));
    if (verdict.kind != Kind::honoured) worst = verdict;
  }
  return worst;
}

Result<Verdict> backup_controller(ClusterDraft& cluster, std::string_view value) {
  if (judge_fixed(kNoStandby, "", value).kind == Kind::not_needed) return kChangesNothing;
  if (cluster.store.controllers.empty()) return in_vain("it needs ControlMachine");
  return controller_host(cluster, value);
}

Result<Verdict> no_backup_scheduling(ClusterDraft& cluster, std::string_view /*value*/) {
  return cluster.store.controllers.size() > 1 ? lacking("whichever controller leads starts jobs")
                                              : needless("it matters only with a backup controller");
}

std::string show_controller_hosts(const ClusterDraft& cluster) {
  std::vector<std::string> lines;
  for (const std::string& name : cluster.store.controllers) {
    const auto address = cluster.controller_addresses.find(name);
    const bool has_address = address != cluster.controller_addresses.end() && !address->second.empty();
    lines.push_back(has_address ? fmt::format("{}({})", name, address->second) : name);
  }
  return lines.empty() ? std::string(setting::kUnset) : join(lines, "\n");
}

}  // namespace allot::config::store_key
