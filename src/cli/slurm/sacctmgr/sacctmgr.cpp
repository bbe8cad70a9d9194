#include "cli/slurm/sacctmgr/sacctmgr.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "api/accounts/clusters.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/client.h"
#include "cli/controllers.h"
#include "cli/prompt.h"
#include "cli/slurm/sacctmgr/json.h"
#include "cli/slurm/sacctmgr/session.h"
#include "cli/terminal.h"
#include "model/accounts/keys.h"
#include "model/accounts/limit_kinds.h"

namespace allot::cli::sacctmgr {
namespace {

using ChangeEdit = pb::RegistryChange::Edit;

constexpr About kSacctmgr{
    "sacctmgr", "[COMMAND]",
    "Shows and changes accounts, users, QOS and licence pools. With no COMMAND, reads them from\n"
    "standard input."};

template <auto kMode, auto kValue>
Result<> choose_mode(Modes& modes, std::string_view /*value*/) {
  modes.*kMode = kValue;
  return {};
}

constexpr Option<Modes> kModeOptions[] = {
    {{"associations", 's', "", "", "show accounts and users WithAssoc"}, set_flag<&Modes::with_associations>},
    {{"immediate", 'i', "", "", "commit changes without asking"}, set_flag<&Modes::immediate>},
    {{"noheader", 'n', "", "", "leave out the headings"}, set_flag<&Modes::no_header>},
    {{"parsable", 'p', "", "", "end each field with |"}, choose_mode<&Modes::parsable, Parsable::closed>},
    {{"parsable2", 'P', "", "", "put | between fields"}, choose_mode<&Modes::parsable, Parsable::open>},
    {{"quiet", 'Q', "", "", "do not tell what a change did"}, set_flag<&Modes::quiet>},
    {{"readonly", 'r', "", "", "refuse to make changes"}, set_flag<&Modes::read_only>},
    {{"verbose", 'v', "", "", "undo --quiet"}, choose_mode<&Modes::quiet, false>},
    {{"help", 'h', "", "", "show this list"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the Slurm release that this follows"}, ask_about<Topic::version>},
    kJsonOption<Modes>,
    {{"yaml", 0, "[PARSER]"}},
};

template <ChangeEdit::Verb kVerb>
Result<> change_with(Session& session, Arguments words) {
  return change(session, kVerb, words);
}

template <auto kMode, bool kValue = true>
Result<> switch_mode(Session& session, Arguments /*words*/) {
  session.modes.*kMode = kValue;
  return {};
}

Result<> ping(Session& session, Arguments /*words*/) {
  if (session.modes.json) {
    ALLOT_ASSIGN(const api::accounts::Ping answer, api::accounts::ping(session.ask));
    return cli::print_json(command_envelope(answer.cluster), api::accounts::kPingReply, answer);
  }
  pb::Request request;
  request.mutable_cluster_query();
  const auto reply = Client(std::chrono::seconds{2}).call(request);
  session.print(fmt::format("slurmdbd(primary) at {} is {}\n",
                            reply ? leader_of(reply->cluster_view()) : "(unknown)", reply ? "UP" : "DOWN"));
  ALLOT_TRY(reply);
  return {};
}

Result<> reconfigure(Session& session, Arguments /*words*/) {
  if (session.modes.read_only) return fail("Can't run this command in readonly mode.");
  pb::Request request;
  request.mutable_reconfigure();
  ALLOT_ASSIGN(const pb::Reply reply, session.ask(std::move(request)));
  if (session.modes.quiet) return {};
  for (const std::string& warning : reply.reconfigured().warnings())
    report_warning(kSacctmgr.command, warning);
  return {};
}

Result<> tell_version(Session& session, Arguments /*words*/) {
  session.print(fmt::format("slurm {}\n", kSlurmVersion));
  return {};
}

Result<> end_commands(Session& session, Arguments /*words*/) {
  session.has_ended = true;
  return {};
}

Result<> tell_help(Session& session, Arguments words);

struct Command {
  std::string_view spellings;
  Result<> (*run)(Session&, Arguments) = nullptr;  // None: not supported.
  std::string_view operands;                       // Empty: it takes none.
  std::string_view help;
};

constexpr Command kCommands[] = {
    {"add|cre.ate", change_with<ChangeEdit::ADD>, "ENTITY NAME... KEY=VALUE...", "add records"},
    {"m.odify|u.pdate", change_with<ChangeEdit::MODIFY>, "ENTITY where ... set ...", "change records"},
    {"del.ete|rem.ove", change_with<ChangeEdit::REMOVE>, "ENTITY where ...", "remove records"},
    {"sho.w|lis.t", show, "ENTITY [where ...] [format=FIELD%WIDTH,...]", "list records"},
    {"du.mp", dump, "CLUSTER [file=FILE]", "write the QOS and a cluster's tree"},
    {"lo.ad", load, "FILE [cluster=NAME] [clean[=account,qos,user]]", "apply such a file, all or none"},
    {"arc.hive", archive, "dump [WORD...] | load file=FILE", "purge old history, or bring it back"},
    {"p.ing", ping, "", "tell whether the controller answers"},
    {"rec.onfigure", reconfigure, "", "have it read its files again"},
    {"as.sociations", switch_mode<&Modes::with_associations>, "", "as --associations, for what follows"},
    {"quie.t", switch_mode<&Modes::quiet>, "", "as --quiet"},
    {"rea.donly", switch_mode<&Modes::read_only>, "", "as --readonly"},
    {"verb.ose", switch_mode<&Modes::quiet, false>, "", "as --verbose"},
    {"vers.ion", tell_version, "", "as --version"},
    {"h.elp", tell_help, "", "as --help"},
    {"quit|e.xit|\\q", end_commands, "", "stop reading commands"},
    {"cle.ar"},
    {"rol.lup"},
    {"shut.down"},
};

std::string wrapped_list(std::string_view heading, const std::vector<std::string>& words) {
  constexpr std::size_t kPageWidth = 100;
  std::string text = fmt::format("\n{}:\n ", heading);
  for (const std::string& word : words) {
    if (text.size() - text.rfind('\n') + word.size() > kPageWidth) text += "\n ";
    text.append(" ").append(word);
  }
  return text + '\n';
}

std::vector<std::string> limit_names(model::LimitKind::Holder holder) {
  std::vector<std::string> names;
  for (const model::LimitKind& kind : model::kLimitKinds) {
    if (kind.holder == holder) names.emplace_back(kind.name);
  }
  return names;
}

std::string describe_keys() {
  using enum model::LimitKind::Holder;
  std::string text;
  for (const std::string_view name :
       {"account", "association", "cluster", "coordinator", "qos", "resource", "user", "wckey"}) {
    std::set<std::string> keys;
    for (const auto use : {model::KeyUse::find, model::KeyUse::add, model::KeyUse::set}) {
      for (std::string& key : model::key_names(*find_entity(name), use)) keys.insert(std::move(key));
    }
    text += wrapped_list(fmt::format("Keys of the entity {}", name), {keys.begin(), keys.end()});
  }
  return text +
         wrapped_list("Limits of any account, cluster, QOS or user (-1 clears one)", limit_names(either)) +
         wrapped_list("Limits of all but a QOS", limit_names(association)) +
         wrapped_list("Limits of a QOS alone", limit_names(qos));
}

std::string whole_help() {
  std::string text = OptionTable<Modes>(kModeOptions).help() + "\nCommands:\n";
  std::vector<std::string> unsupported;
  for (const Command& command : kCommands) {
    const std::string name = model::main_spelling(command.spellings);
    if (command.run == nullptr) {
      unsupported.push_back(name);
    } else {
      text += fmt::format("  {:<52} {}\n", fmt::format("{} {}", name, command.operands), command.help);
    }
  }
  for (const std::string& name : subject_names(false)) unsupported.push_back("show " + name);
  return text + describe_keys() + wrapped_list("Besides the entities, show takes", subject_names(true)) +
         wrapped_list("Words that shape a listing", switch_names()) +
         wrapped_list("Words of archive dump", archive_dump_words()) + "\nNot supported:\n  " +
         join(unsupported, ", ") + '\n';
}

Result<> tell_help(Session& /*session*/, Arguments /*words*/) {
  kSacctmgr.tell(Topic::help, whole_help());
  return {};
}

Result<bool> ask_user(std::string_view question) {
  constexpr int kSecondsToDecide = 30;
  print(fmt::format("{} (You have {} seconds to decide)\n", question, kSecondsToDecide));
  for (;; print("Y or N please\n")) {
    print("(N/y): ");
    std::fflush(stdout);
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    const bool is_typed = isatty(STDIN_FILENO) != 0;
    const bool is_late = is_typed && poll(&input, 1, kSecondsToDecide * 1000) <= 0;
    const std::optional<std::string> line = is_late ? std::nullopt : read_input_line();
    if (!line || !is_typed) print("\n");
    if (!line) return fail("There was no answer, so nothing was changed. -i commits without asking");
    const std::string_view answer = trim(*line);
    if (answer.empty() || model::spells("y.es|n.o", answer)) return model::spells("y.es", answer);
    if (!is_typed)
      return fail("`{}` is neither y nor n, so nothing was changed. -i commits without asking", answer);
  }
}

void note_outcome(Session& session, const Result<>& outcome) {
  if (!outcome) session.status = report_error(kSacctmgr.command, printable(outcome.error().message));
}

}  // namespace

Result<std::vector<std::string>> read_options(Arguments arguments, Modes& modes) {
  return OptionTable<Modes>(kModeOptions).parse(arguments, modes);
}

Result<> run_command(Session& session, Arguments words) {
  if (words.empty()) return {};
  const auto* command = std::ranges::find_if(
      kCommands, [&](const Command& each) { return model::spells(each.spellings, words[0]); });
  if (command == std::end(kCommands)) return fail("invalid keyword: {}", words[0]);
  if (command->run == nullptr)
    return fail(Fault::not_supported, "sacctmgr {}", model::main_spelling(command->spellings));
  if (command->operands.empty() && words.size() > 1)
    return fail("too many arguments for keyword:{}", words[0]);
  if (session.modes.json && !command->operands.empty() && command->run != show)
    return refuse_json(model::main_spelling(command->spellings));
  return command->run(session, words.subspan(1));
}

int run(Arguments arguments) {
  Client client;
  Session session{.ask = [&](pb::Request request) { return client.call(std::move(request)); },
                  .print = print,
                  .confirm = ask_user};
  const auto words = read_options(arguments, session.modes);
  if (!words) return kSacctmgr.report_misuse(words.error().message);
  if (session.modes.topic != Topic::none) return kSacctmgr.tell(session.modes.topic, whole_help());
  if (words->empty()) {
    read_commands({.command = kSacctmgr.command,
                   .obey = [&](Arguments typed) { return run_command(session, typed); },
                   .note = [&](const Result<>& outcome) { note_outcome(session, outcome); },
                   .has_ended = [&] { return session.has_ended; }});
  } else {
    note_outcome(session, run_command(session, *words));
  }
  return session.status;
}

}  // namespace allot::cli::sacctmgr
