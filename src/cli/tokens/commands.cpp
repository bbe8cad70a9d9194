#include "cli/tokens/commands.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/client.h"
#include "cli/terminal.h"
#include "cli/tokens/requests.h"

namespace allot::cli::tokens {
namespace {

struct Choices {
  bool address = false;
  std::string revoke;
  std::string revoke_user;
  bool help = false;
};

constexpr Option<Choices> kHelp{{.name = "help", .letter = 'h', .help = "show this text"},
                                set_flag<&Choices::help>};

constexpr Option<Choices> kWebOptions[] = {
    {{.name = "address", .help = "print only the server's address"}, set_flag<&Choices::address>},
    kHelp,
};

constexpr Option<Choices> kTokenOptions[] = {
    {{.name = "revoke", .value = "ID", .help = "revoke one"}, set_text<&Choices::revoke>},
    {{.name = "revoke-user", .value = "USER", .help = "revoke all of a user's, and end their sessions"},
     set_text<&Choices::revoke_user>},
    kHelp,
};

Result<> print_link(Client& client, const Choices& choices) {
  if (choices.address) {
    ALLOT_ASSIGN(const pb::TokenList none, list(client, UINT64_MAX));
    if (!none.has_address()) return fail("the controller serves no HTTP; set HttpListen in allot.conf");
    print(none.address() + '\n');
    return {};
  }
  pb::TokenChange::Issue wish;
  wish.set_kind(pb::Token::LINK);
  ALLOT_ASSIGN(const pb::TokenList issued, issue(client, wish));
  print(fmt::format("{}/#signin={}\n", issued.address(), issued.tokens(0).text()));
  return {};
}

Result<> print_tokens(Client& client) {
  constexpr std::string_view kRow = "{:<10} {:<12} {:<8} {:<20} {:<20} {}\n";
  const auto time = [](std::int64_t ms) { return format_timestamp(from_ms(ms)); };
  for (std::optional<std::uint64_t> cursor = 0; cursor;) {
    ALLOT_ASSIGN(const pb::TokenList page, list(client, *cursor));
    if (cursor == 0U) print(fmt::format(kRow, "ID", "USER", "KIND", "ISSUED", "EXPIRES", "THROUGH"));
    for (const pb::Token& token : page.tokens()) {
      print(fmt::format(kRow, token.id(), printable(token.user()),
                        to_lower(pb::Token::Kind_Name(token.kind())), time(token.issued_ms()),
                        token.has_expires_ms() ? time(token.expires_ms()) : "never",
                        printable(token.agent())));
    }
    cursor = page.has_cursor() ? std::optional(page.cursor()) : std::nullopt;
  }
  return {};
}

Result<> list_or_revoke(Client& client, const Choices& choices) {
  if (choices.revoke.empty() && choices.revoke_user.empty()) return print_tokens(client);
  if (!choices.revoke.empty() && !choices.revoke_user.empty()) return fail("give --revoke or --revoke-user");
  pb::TokenChange request;
  if (const auto id = parse_number<std::uint64_t>(choices.revoke)) {
    request.set_revoke_id(*id);
  } else if (!choices.revoke.empty()) {
    return fail("--revoke takes an id that `allot token` lists");
  } else if (const auto user = find_user(choices.revoke_user)) {
    request.set_revoke_uid(raw(*user));
  } else {
    return fail(Fault::invalid_user, "there is no user {}; a uid will do", choices.revoke_user);
  }
  ALLOT_ASSIGN(const pb::TokenList revoked, change(client, request));
  print(fmt::format("Revoked {} token{}.\n", revoked.tokens_size(), revoked.tokens_size() == 1 ? "" : "s"));
  return {};
}

int run_with(std::string_view command, std::string_view summary, const OptionTable<Choices>& options,
             Result<> (*work)(Client&, const Choices&), Arguments arguments) {
  Choices choices;
  const auto rest = options.parse(arguments, choices);
  if (!rest) return report_error(command, rest.error().message);
  if (choices.help) {
    print(fmt::format("Usage: {} [OPTION...]\n{}\n\n{}", command, summary, options.help()));
    return 0;
  }
  if (!rest->empty()) return report_error(command, "it takes no arguments; see --help");
  Client client;
  const Result<> done = work(client, choices);
  return done ? 0 : report_error(command, printable(done.error().message));
}

}  // namespace

int run_web(Arguments arguments) {
  return run_with("allot web",
                  "Prints a link that signs you in to the dashboard. It works once, within five minutes.",
                  OptionTable<Choices>(kWebOptions), print_link, arguments);
}

int run_token(Arguments arguments) {
  return run_with(
      "allot token",
      "Lists your tokens and sessions, or everyone's to an administrator. `scontrol token` makes one.",
      OptionTable<Choices>(kTokenOptions), list_or_revoke, arguments);
}

}  // namespace allot::cli::tokens
