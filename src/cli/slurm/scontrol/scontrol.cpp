// scontrol: its options, its table of verbs, and its interactive mode.

#include "cli/slurm/scontrol/scontrol.h"

#include <unistd.h>

#include "cli/clusters.h"
#include "cli/json/json.h"
#include "cli/prompt.h"
#include "cli/slurm/scontrol/requests.h"
#include "cli/slurm/scontrol/verbs.h"
#include "cli/slurm/show/show.h"
#include "cli/terminal.h"

namespace allot::cli::scontrol {
namespace {

constexpr About kScontrol{
    "scontrol", "[COMMAND...]",
    "Show and change jobs, nodes, partitions and reservations. With no COMMAND, commands are\n"
    "read from standard input. Commands and keys may be shortened, and be in any letter case."};

template <auto kMode, bool kValue>
Result<> set_mode(Modes& modes, std::string_view /*value*/) {
  modes.*kMode = kValue;
  return {};
}

constexpr Option<Modes> kOptions[] = {
    {{"all", 'a', "", "SCONTROL_ALL", "show hidden partitions and their jobs too"}, set_flag<&Modes::all>},
    {{"hide", 0, "", "", "do not"}, set_mode<&Modes::all, false>},
    {{"details", 'd', "", "", "show more"}, set_flag<&Modes::details>},
    {{"future", 'F', "", "SCONTROL_FUTURE", "show nodes in the FUTURE state too"}, set_flag<&Modes::future>},
    {{"oneliner", 'o', "", "", "show each record on one line"}, set_flag<&Modes::one_line>},
    {{"quiet", 'Q', "", "", "print only errors"}, set_flag<&Modes::quiet>},
    {{"verbose", 'v', "", "", "undo --quiet"}, set_mode<&Modes::quiet, false>},
    {{"clusters|cluster", 'M', "NAME", "SLURM_CLUSTERS", "the cluster to send commands to"},
     set_text<&Modes::cluster>},
    {{"federation", 0, "", "SCONTROL_FEDERATION", "not needed: a cluster is in no federation"}, not_needed},
    {{"local", 0, "", "SCONTROL_LOCAL", "likewise"}, not_needed},
    {{"sibling", 0, "", "SCONTROL_SIBLING", "likewise"}, not_needed},
    {{"help", 'h', "", "", "show this list"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the Slurm release that this follows"}, ask_about<Topic::version>},
    kJsonOption<Modes>,
    {{"yaml", 0, "[PARSER]"}},
    {{"uid", 'u', "USER"}},
};

constexpr std::size_t kAnyNumber = SIZE_MAX;

// One that has no `run` is Slurm's, and not supported.
struct Verb {
  std::string_view name;
  Result<> (*run)(Session&, Arguments) = nullptr;
  std::size_t least_words = 0;
  std::size_t most_words = 0;
  std::string_view operands;
  std::string_view help;
};

template <pb::JobAction::Verb kVerb>
Result<> job_verb(Session& session, Arguments words) {
  return act_on_jobs(session, kVerb, words);
}

template <auto kMode, bool kValue = true>
Result<> mode_verb(Session& session, Arguments /*words*/) {
  return set_mode<kMode, kValue>(session.modes, {});
}

Result<> show_entity(Session& session, Arguments words) {
  const Modes& modes = session.modes;
  const show::Style style{.one_line = modes.one_line,
                          .details = modes.details,
                          .all = modes.all,
                          .quiet = modes.quiet,
                          .json = modes.json,
                          .future = modes.future};
  if (const int status = show::run(session.client, style, words); status != 0) session.status = status;
  return {};
}

Result<> choose_cluster(Session& session, Arguments words) {
  const auto chosen = turn_to_cluster(session.client, words[0]);
  // The lines that follow in a script were not meant for the cluster before.
  if (!chosen && isatty(STDIN_FILENO) == 0) session.ended = true;
  return chosen ? chosen : fail("scontrol: error: {}", chosen.error().message);
}

Result<> end_session(Session& session, Arguments /*words*/) {
  session.ended = true;
  return {};
}

Result<> show_version(Session& /*session*/, Arguments /*words*/) {
  print_slurm_version();
  return {};
}

Result<> show_help(Session& session, Arguments words);

constexpr Verb kVerbs[] = {
    {"show", show_entity, 1, kAnyNumber, "ENTITY [ID]",
     "job, node, partition, config, licenses, hostnames, ..."},
    {"update", update_entity, 1, kAnyNumber, "KEY=VALUE...",
     "change a JobId, JobName, NodeName, PartitionName or ReservationName"},
    {"create", create_entity, 1, kAnyNumber, "KEY=VALUE...",
     "add a PartitionName, with slurm.conf's keys, or a reservation"},
    {"delete", delete_entity, 1, 2, "KEY=NAME", "remove a PartitionName or ReservationName that no job uses"},
    {"hold", job_verb<pb::JobAction::HOLD>, 1, kAnyNumber, "JOBS", "keep jobs from starting"},
    {"uhold", job_verb<pb::JobAction::USER_HOLD>, 1, kAnyNumber, "JOBS",
     "likewise, and let their owner release them"},
    {"release", job_verb<pb::JobAction::RELEASE>, 1, kAnyNumber, "JOBS", "lift a hold"},
    {"requeue", job_verb<pb::JobAction::REQUEUE>, 1, kAnyNumber, "[Incomplete] JOBS",
     "run jobs again from the top"},
    {"requeuehold", job_verb<pb::JobAction::REQUEUE_HOLD>, 1, kAnyNumber, "[Incomplete] JOBS",
     "likewise, once released"},
    {"suspend", job_verb<pb::JobAction::SUSPEND>, 1, kAnyNumber, "JOBS", "stop running jobs where they are"},
    {"resume", job_verb<pb::JobAction::RESUME>, 1, kAnyNumber, "JOBS", "let them carry on"},
    {"write", write_script, 1, 3, "batch_script JOB [FILE|-]", "save a job's script"},
    {"wait_job", wait_for_job, 1, 1, "JOB", "return when a job's nodes are ready for it"},
    {"listpids", list_pids, 0, 2, "[JOB[.STEP]|* [NODE]]", "list the tasks on this node, or on that one"},
    {"ping", ping, 0, 0, "", "say which controllers are up"},
    {"takeover", take_over, 0, 1, "[INDEX]", "give the lead to that backup, or the first; 0 is the primary"},
    {"reconfigure", reconfigure, 0, 0, "", "read slurm.conf again"},
    {"token", issue_token, 0, 2, "[lifespan=S] [username=U]", "print a token for the REST API"},
    {"version", show_version, 0, 0, "", "as --version"},
    {"help", show_help, 0, kAnyNumber, "", "as --help"},
    {"all", mode_verb<&Modes::all>, 0, 0, "", "as --all, for the commands that follow"},
    {"hide", mode_verb<&Modes::all, false>, 0, 0, "", "as --hide"},
    {"details", mode_verb<&Modes::details>, 0, 0, "", "as --details"},
    {"oneliner", mode_verb<&Modes::one_line>, 0, 0, "", "as --oneliner"},
    {"quiet", mode_verb<&Modes::quiet>, 0, 0, "", "as --quiet"},
    {"verbose", mode_verb<&Modes::quiet, false>, 0, 0, "", "as --verbose"},
    {"cluster", choose_cluster, 1, 1, "NAME", "as --clusters"},
    {"quit|exit", end_session, 0, 0, "", "stop reading commands"},
    // clang-format off
    {"cancel_reboot"}, {"completing"}, {"errnumstr"}, {"fsdampeningfactor"}, {"getaddrs"}, {"getent"},
    {"listjobs"}, {"liststeps"}, {"notify"}, {"pidinfo"}, {"power"}, {"reboot"},
    {"schedloglevel"}, {"setdebug"}, {"setdebugflags"}, {"shutdown"}, {"top"},
    // clang-format on
};

std::string word_list(std::string_view heading, const std::vector<std::string_view>& words) {
  constexpr std::size_t kPageWidth = 100;
  std::string text = fmt::format("\n{}:\n ", heading);
  for (const std::string_view word : words) {
    if (text.size() - text.rfind('\n') + word.size() > kPageWidth) text += "\n ";
    text.append(" ").append(word);
  }
  return text + '\n';
}

std::string help_text() {
  std::string text = OptionTable<Modes>(kOptions).help();
  text += "\nCommands, where JOBS is a list of ids or JobName=NAME:\n";
  std::vector<std::string_view> unsupported;
  for (const Verb& verb : kVerbs) {
    if (verb.run == nullptr) {
      unsupported.push_back(verb.name);
    } else {
      text += fmt::format("  {:<33} {}\n", fmt::format("{} {}", verb.name, verb.operands), verb.help);
    }
  }
  return text + word_list("Commands that are not supported", unsupported) +
         word_list("Keys of a job", job_key_names()) + word_list("Keys of a node", node_key_names()) +
         word_list("Keys of a reservation", reservation_key_names());
}

Result<> show_help(Session& /*session*/, Arguments /*words*/) {
  kScontrol.tell(Topic::help, help_text());
  return {};
}

Result<> run_verb(Session& session, Arguments words) {
  const Verb* verb = find_keyword<Verb>(kVerbs, words[0]);
  if (verb == nullptr) return fail("invalid keyword: {}", words[0]);
  if (verb->run == nullptr) return fail(Fault::not_supported, "scontrol {}", verb->name);
  if (session.modes.json && verb->run != show_entity && verb->run != ping && verb->run != end_session)
    return fail("scontrol: error: --json is not supported for '{}'", verb->name);
  const Arguments rest = words.subspan(1);
  if (rest.size() < verb->least_words) return fail("too few arguments for keyword:{}", words[0]);
  if (rest.size() > verb->most_words) return fail("too many arguments for keyword:{}", words[0]);
  return verb->run(session, rest);
}

void note_result(Session& session, const Result<>& result) {
  if (result) return;
  print_to_stderr(result.error().message + '\n');
  session.status = 1;
}

}  // namespace

int run(Arguments arguments) {
  Session session;
  const auto words = OptionTable<Modes>(kOptions).parse(arguments, session.modes);
  if (!words) return kScontrol.report_misuse(words.error().message);
  if (session.modes.topic != Topic::none) return kScontrol.tell(session.modes.topic, help_text());
  if (const auto chosen = turn_to_cluster(session.client, session.modes.cluster); !chosen) {
    return report_error(kScontrol.command, chosen.error().message);
  }
  if (words->empty()) {
    read_commands({.command = kScontrol.command,
                   .obey = [&](Arguments typed) { return run_verb(session, typed); },
                   .note = [&](const Result<>& result) { note_result(session, result); },
                   .has_ended = [&] { return session.ended; }});
  } else {
    note_result(session, run_verb(session, *words));
  }
  return session.status;
}

}  // namespace allot::cli::scontrol
