// add, modify, delete, load and dump.

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/replace_file.h"
#include "base/text.h"
#include "cli/slurm/sacctmgr/language/dump_reader.h"
#include "cli/slurm/sacctmgr/language/dump_writer.h"
#include "cli/slurm/sacctmgr/session.h"
#include "cli/terminal.h"
#include "model/accounts/keys.h"

namespace allot::cli::sacctmgr {
namespace {

constexpr std::size_t kDumpBytes = 64 * limits::kMiB;
constexpr std::size_t kChangeBytes = limits::kFrameBytes - limits::kMiB;

Result<pb::RegistryChanged> send_change(Session& session, const pb::RegistryChange& change, bool is_trial) {
  pb::Request request;
  *request.mutable_registry_change() = change;
  request.mutable_registry_change()->set_is_trial(is_trial);
  ALLOT_ASSIGN(pb::Reply reply, session.ask(std::move(request)));
  return std::move(*reply.mutable_registry_changed());
}

void print_report(Session& session, const pb::RegistryChanged& report) {
  for (const std::string& line : report.lines()) session.print(printable(line) + '\n');
}

// A misspelt name would otherwise pass unseen.
void mention_strangers(Session& session, const pb::RegistryChange::Edit& edit) {
  if (edit.verb() != pb::RegistryChange::Edit::ADD || edit.entity() != pb::ENTITY_USER) return;
  for (const pb::Setting& setting : edit.set()) {
    const auto clause = model::read_clause(edit.entity(), model::KeyUse::add, setting);
    if (!clause || clause->meaning != model::Key::user) continue;
    for (const std::string_view name : split_list(setting.value())) {
      if (!find_user(name) && !find_user(to_lower(name)))
        session.print(printable(fmt::format(" There is no uid for user '{}'", name)) + '\n');
    }
  }
}

// The controller holds nothing open while the user thinks: it tries the change, and later makes it afresh.
Result<> carry_out(Session& session, const pb::RegistryChange& change) {
  if (session.modes.read_only) return fail("Can't run this command in readonly mode.");
  const bool asks = !session.modes.immediate;
  ALLOT_ASSIGN(const pb::RegistryChanged report, send_change(session, change, asks));
  if (report.is_void()) session.status = 1;
  if (!session.modes.quiet || report.is_void() || (asks && report.records() > 0))
    print_report(session, report);
  if (!asks || report.records() == 0) return {};
  mention_strangers(session, change.edits(0));
  ALLOT_ASSIGN(const bool is_wanted, session.confirm("Would you like to commit changes?"));
  if (!is_wanted) {
    session.print(" Changes Discarded\n");
    return {};
  }
  ALLOT_ASSIGN(const pb::RegistryChanged made, send_change(session, change, false));
  if (join(made.lines(), "\n") == join(report.lines(), "\n")) return {};
  session.print(" Others have made changes meanwhile. This is what was done:\n");
  print_report(session, made);
  return {};
}

Result<std::set<pb::Entity>> read_clean(std::string_view list) {
  std::set<pb::Entity> entities{pb::ENTITY_CLUSTER};
  for (const std::string_view word : split_list(list)) {
    const auto entity = find_entity(word);
    if (entity != pb::ENTITY_ACCOUNT && entity != pb::ENTITY_QOS && entity != pb::ENTITY_USER)
      return fail("clean takes account, qos and user, and not {}", word);
    entities.insert(*entity);
  }
  return entities;
}

Result<> fetch_into(Session& session, model::Registry& registry, pb::Entity entity,
                    const std::string& cluster) {
  pb::RegistryQuery query;
  query.set_entity(entity);
  query.set_as_set(true);
  if (entity == pb::ENTITY_ASSOCIATION || entity == pb::ENTITY_WCKEY)
    *query.add_where() = read_setting(cluster, "Cluster");
  ALLOT_ASSIGN(const auto rows, session.fetch(std::move(query)));
  for (const pb::RegistryRow& row : rows) registry.put(row.entry());
  return {};
}

// A link or a device, such as /dev/stdout, is written through. A file is replaced whole.
Result<> save_dump(const std::string& path, std::string_view text) {
  struct stat present{};
  if (lstat(path.c_str(), &present) != 0) return replace_file(path, text, S_IRUSR | S_IWUSR);
  if (S_ISREG(present.st_mode)) return replace_file(path, text, present.st_mode & ACCESSPERMS);
  const Fd file(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  return file ? write_all(file.get(), text) : fail_errno(path);
}

}  // namespace

Result<> change(Session& session, pb::RegistryChange::Edit::Verb verb, Arguments words) {
  ALLOT_ASSIGN(const pb::RegistryChange wanted, read_change(verb, words));
  return carry_out(session, wanted);
}

Result<> load(Session& session, Arguments words) {
  std::string path;
  LoadOptions options;
  for (const std::string& word : words) {
    const pb::Setting setting = read_setting(equals_any_case(word, "clean") ? "clean=" : word, "File");
    if (equals_any_case(setting.key(), "clean")) {
      ALLOT_ASSIGN(options.clean, read_clean(setting.value()));
    } else if (model::spells("C.luster", setting.key())) {
      options.cluster = setting.value();
    } else if (model::spells("F.ile", setting.key()) && path.empty()) {
      path = setting.value();
    } else {
      return fail("Unknown option: {}", word);
    }
  }
  if (path.empty()) return fail("No filename given, specify one with file=''");
  ALLOT_ASSIGN(const std::string text, read_file(path, kDumpBytes));
  const auto in_file = [&](Error error) {
    error.message.insert(0, path + ": ");
    return error;
  };
  ALLOT_ASSIGN(const pb::RegistryChange wanted, read_dump(text, options).map_error(in_file));
  if (wanted.ByteSizeLong() > kChangeBytes)
    return fail("{} is too large for one change. Load it in parts", path);
  return carry_out(session, wanted).map_error(in_file);
}

Result<> dump(Session& session, Arguments words) {
  std::string cluster;
  std::string path;
  for (const std::string& word : words) {
    const pb::Setting setting = read_setting(word, "Cluster");
    std::string& value = model::spells("F.ile", setting.key()) ? path : cluster;
    if (!value.empty() || !model::spells("C.luster|F.ile", setting.key()))
      return fail("Unknown option: {}", word);
    value = setting.value();
  }
  if (cluster.empty()) return fail("We need a cluster to dump.");
  cluster = to_lower(cluster);

  // To anyone else PrivateData could show a part that would pass for the whole.
  ALLOT_ASSIGN(const pb::Reply reply, session.ask_about_cluster());
  if (!reply.cluster_view().caller_is_privileged())
    return fail(Fault::access_denied, "only an operator may dump a cluster");
  model::Registry registry;
  for (const pb::Entity entity :
       {pb::ENTITY_ASSOCIATION, pb::ENTITY_ACCOUNT, pb::ENTITY_USER, pb::ENTITY_WCKEY, pb::ENTITY_QOS})
    ALLOT_TRY(fetch_into(session, registry, entity, cluster));
  if (registry.find_association(cluster, std::string(model::kRootAccount)) == nullptr)
    return fail("Cluster {} doesn't exist.", cluster);
  if (path.empty()) {
    path = cluster + ".cfg";
    if (!session.modes.quiet) session.print(printable(" No filename given, using ./" + path) + '\n');
  }
  return save_dump(path, write_dump(registry, cluster));
}

}  // namespace allot::cli::sacctmgr
