// `allot me`: a user's accounts, limits, budgets and fair share.

#include "cli/me/me.h"

#include <pwd.h>
#include <unistd.h>

#include "cli/client.h"
#include "cli/me/standing.h"
#include "cli/terminal.h"

namespace allot::cli::me {
namespace {

constexpr std::string_view kCommand = "allot me";

struct Choices {
  std::string user;
  bool help = false;
};

constexpr Option<Choices> kOptions[] = {
    {{.name = "user",
      .letter = 'u',
      .value = "NAME",
      .help = "show another user, unless PrivateData forbids"},
     set_text<&Choices::user>},
    {{.name = "help", .letter = 'h', .help = "show this text"}, set_flag<&Choices::help>},
};

std::string own_name() {
  const passwd* entry = getpwuid(geteuid());
  return entry != nullptr ? entry->pw_name : fmt::format("uid {}", geteuid());
}

}  // namespace

int run(Arguments arguments) {
  const OptionTable<Choices> options(kOptions);
  Choices choices;
  const auto rest = options.parse(arguments, choices);
  if (!rest) return report_error(kCommand, rest.error().message);
  if (choices.help) {
    print(
        "Usage: allot me [OPTION...]\n"
        "Shows your accounts and QOS, their limits and budgets with what is left of each, and your fair "
        "share.\n\n" +
        options.help());
    return 0;
  }
  if (!rest->empty()) return report_error(kCommand, "it takes no arguments; name another user with --user");
  pb::Request request;
  request.mutable_limits_query()->set_binding_user(choices.user);
  const auto reply = Client().call(std::move(request));
  if (!reply) return report_error(kCommand, printable(reply.error().message));
  print(describe_standing(reply->limits_view(), choices.user.empty() ? own_name() : choices.user));
  return 0;
}

}  // namespace allot::cli::me
