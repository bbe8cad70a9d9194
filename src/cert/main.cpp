// `allot-cert`, which `allot cert` runs. It is a program apart so that `allot` need not load OpenSSL.

#include <cstdio>
#include <optional>

#include "base/hostlist.h"
#include "base/options.h"
#include "base/text.h"
#include "base/version.h"
#include "cert/authority.h"
#include "cli/cert/revocation.h"
#include "cli/terminal.h"

namespace allot::cert {
namespace {

using Days = std::chrono::days;

constexpr Days kAuthorityLifetime{7300};
constexpr Days kHolderLifetime{3650};
constexpr Days kLongestLifetime{36500};

constexpr std::string_view kUsage = R"(Usage: allot cert authority DIR
       allot cert issue DIR ROLE HOSTLIST...
       allot cert revoke HOSTLIST...
       allot cert readmit CERTIFICATE...
       allot cert revoked

`authority` makes a cluster's certificate authority in DIR, and never overwrites one.
`issue` writes ca.pem, cert.pem and key.pem to DIR/ROLE/HOST for each host.

These need a running cluster, and an administrator's rights in it:
`revoke` shuts out every agent's certificate that has one of the names.
`readmit` lets a revoked name back in with this one cert.pem, and its renewals.
`revoked` lists the revoked names.

Roles:
  controller  the controller
  compute     an agent that runs jobs on the node of that name
  submit      an agent that speaks for any user but root, with no special rights
  admin       an agent that also carries administrators' rights

)";

struct Settings {
  std::optional<Days> lifetime;
  bool force = false;
  bool help = false;
  bool version = false;
};

Result<> set_lifetime(Settings& settings, std::string_view value) {
  settings.lifetime = Days{parse_number<int>(value).value_or(0)};
  if (settings.lifetime < Days{1} || settings.lifetime > kLongestLifetime) {
    return fail("--days takes a number from 1 to {}, not '{}'", kLongestLifetime.count(), value);
  }
  return {};
}

constexpr Option<Settings> kOptions[] = {
    {{"days", 0, "N", "", "how long it is valid (default: 7300 for an authority, else 3650)"}, set_lifetime},
    {{"force", 0, "", "", "readmit even a certificate that is older than its revocation"},
     set_flag<&Settings::force>},
    {{"help", 'h', "", "", "show this help"}, set_flag<&Settings::help>},
    {{"version", 'V', "", "", "show the version"}, set_flag<&Settings::version>},
};

Result<> issue(const std::string& folder, std::string_view role_name, Arguments host_lists, Days lifetime) {
  const auto role = model::parse_role(role_name);
  if (!role) return fail("'{}' is not a role: use controller, compute, submit or admin", role_name);
  ALLOT_ASSIGN(const auto names, expand_hostlist(join(host_lists)));
  if (names.empty()) return fail("the host list is empty");
  for (const std::string& name : names) ALLOT_TRY(check_name(name));
  ALLOT_ASSIGN(const Authority authority, Authority::open(folder));
  for (const std::string& name : names) {
    ALLOT_ASSIGN(const std::string written, authority.issue({name, *role}, lifetime));
    fmt::print("{}\n", written);
  }
  return {};
}

Result<> run(Arguments arguments) {
  const OptionTable<Settings> table(kOptions);
  Settings settings;
  ALLOT_ASSIGN(const auto words, table.parse(arguments, settings));
  if (settings.help) {
    fmt::print("{}{}", kUsage, table.help());
  } else if (settings.version) {
    fmt::print("allot {}\n", kVersion);
  } else if (words.size() == 2 && words[0] == "authority") {
    ALLOT_TRY(Authority::create(words[1], settings.lifetime.value_or(kAuthorityLifetime)));
  } else if (words.size() >= 4 && words[0] == "issue") {
    return issue(words[1], words[2], Arguments(words).subspan(3),
                 settings.lifetime.value_or(kHolderLifetime));
  } else if (words.size() >= 2 && words[0] == "revoke") {
    return cli::certificates::revoke(Arguments(words).subspan(1));
  } else if (words.size() >= 2 && words[0] == "readmit") {
    return cli::certificates::readmit(Arguments(words).subspan(1), settings.force);
  } else if (words.size() == 1 && words[0] == "revoked") {
    return cli::certificates::list_revoked();
  } else {
    return fail("expected authority, issue, revoke, readmit or revoked, with its arguments; try --help");
  }
  return {};
}

}  // namespace
}  // namespace allot::cert

int main(int argc, char** argv) {
  if (argc == 0) return 1;
  allot::cli::set_command_name("allot cert");
  const auto outcome = allot::cert::run(std::vector<std::string>(argv + 1, argv + argc));
  if (!outcome) fmt::print(stderr, "allot cert: error: {}\n", outcome.error().message);
  return allot::cli::flush_output(outcome ? 0 : 1);
}
