// `sacctmgr archive dump` and `sacctmgr archive load`.

#include <filesystem>

#include "cli/slurm/sacctmgr/session.h"
#include "cli/terminal.h"
#include "model/accounts/keys.h"
#include "model/retention.h"

namespace allot::cli::sacctmgr {
namespace {

// History has no scripts or environments, and a job's record holds its suspended time.
constexpr std::string_view kNeedlessDumpWords =
    "Su.spend|JobScript|JobEnv|PurgeSuspendAfter|PurgeJobScriptAfter|PurgeJobEnvAfter";

// The controller opens it, and has another working directory.
Result<std::string> whole_path(const pb::Setting& setting) {
  std::error_code error;
  const std::filesystem::path path = std::filesystem::absolute(setting.value(), error);
  if (error) return fail("{} needs a path", setting.key());
  return path.string();
}

Result<> read_dump_word(std::string_view word, pb::ArchivePolicy& policy) {
  const bool is_flag = word.find('=') == std::string_view::npos;
  const pb::Setting setting = read_setting(word, word);
  for (const model::RecordKind& kind : model::kRecordKinds) {
    if (is_flag && model::spells(kind.dump_flag, word)) {
      (policy.*kind.mutable_rule)()->set_archive(true);
      return {};
    }
    if (is_flag || !model::spells(kind.purge_key, setting.key())) continue;
    pb::Retention& rule = *(policy.*kind.mutable_rule)();
    ALLOT_TRY(model::read_age(setting.value(), rule).map_error([&](const Error& error) {
      return fail("{}: {}", word, error.message).value();
    }));
    return rule.has_age() ? Result<>() : fail("{}: expected an age, such as 60days", word);
  }
  if (!is_flag && model::spells("D.irectory", setting.key()))
    return whole_path(setting).map([&](const std::string& path) { policy.set_directory(path); });
  if (model::spells("Sc.ript", setting.key())) return fail(Fault::not_supported, "archive dump Script=");
  if (model::spells(kNeedlessDumpWords, setting.key())) return {};
  return fail("Unknown option: {}", word);
}

Result<pb::ArchiveOutcome> send_archive_command(Session& session, pb::ArchiveCommand command) {
  ALLOT_TRY(session.ask_about_cluster());  // The command itself would wait for a controller without end.
  pb::Request request;
  *request.mutable_archive() = std::move(command);
  ALLOT_ASSIGN(const pb::Reply reply, session.ask(std::move(request)));
  return reply.archive_outcome();
}

Result<> dump_history(Session& session, Arguments words) {
  pb::ArchiveCommand command;
  pb::ArchivePolicy& policy = *command.mutable_dump();
  for (const std::string& word : words) ALLOT_TRY(read_dump_word(word, policy));
  if (!session.modes.immediate) {
    ALLOT_ASSIGN(const bool is_wanted,
                 session.confirm("Records that are purged and not archived are lost. Do you want to go on?"));
    if (!is_wanted) {
      session.print(" Changes Discarded\n");
      return {};
    }
  }
  ALLOT_ASSIGN(const pb::ArchiveOutcome outcome, send_archive_command(session, std::move(command)));
  if (session.modes.quiet) return {};
  session.print(
      fmt::format(" Records purged: {}\n Records archived: {}\n", outcome.purged(), outcome.archived()));
  if (outcome.files() > 0)
    session.print(fmt::format(" Files in {}: {}\n", printable(outcome.directory()), outcome.files()));
  return {};
}

Result<> load_history(Session& session, Arguments words) {
  pb::ArchiveCommand command;
  for (const std::string& word : words) {
    const pb::Setting setting = read_setting(word, "File");
    if (model::spells("I.nsert", setting.key())) return fail(Fault::not_supported, "archive load Insert=");
    if (!model::spells("F.ile", setting.key())) return fail("Unknown option: {}", word);
    if (command.has_load()) return fail("archive load takes one file at a time");
    ALLOT_ASSIGN(*command.mutable_load(), whole_path(setting));
  }
  if (!command.has_load()) return fail("archive load needs File=");
  ALLOT_ASSIGN(const pb::ArchiveOutcome outcome, send_archive_command(session, std::move(command)));
  if (session.modes.quiet) return {};
  session.print(fmt::format(" Records loaded: {}\n Records already there: {}\n", outcome.loaded(),
                            outcome.not_loaded()));
  return {};
}

}  // namespace

Result<> archive(Session& session, Arguments words) {
  if (session.modes.read_only) return fail("Can't run this command in readonly mode.");
  if (!words.empty() && model::spells("d.ump", words[0])) return dump_history(session, words.subspan(1));
  if (!words.empty() && model::spells("l.oad", words[0])) return load_history(session, words.subspan(1));
  return fail("archive must be followed by dump or load");
}

std::vector<std::string> archive_dump_words() {
  std::vector<std::string> words{"Directory="};
  for (const model::RecordKind& kind : model::kRecordKinds)
    words.push_back(model::main_spelling(kind.dump_flag));
  for (const model::RecordKind& kind : model::kRecordKinds)
    words.push_back(fmt::format("{}=", kind.purge_key));
  return words;
}

}  // namespace allot::cli::sacctmgr
