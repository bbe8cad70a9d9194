// Says what a change did: to its author, and for `sacctmgr show transactions`. Both come from the records as
// they were and are, so they include whatever followed from an edit.

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/text.h"
#include "core/accounts/edits.h"
#include "core/accounts/tree.h"
#include "model/accounts/spelling.h"
#include "model/licenses/pool.h"

namespace allot::core {
namespace {

constexpr int kMostReportLines = 1000;

constexpr std::array<std::string_view, 3> kActionWords{"Add", "Modify", "Remove"};  // By verb.
constexpr std::array<std::string_view, 3> kReportWords{"Adding", "Modified", "Deleting"};

// A record, for telling.
struct Portrait {
  std::string_view kind;  // As in Slurm's actions.
  std::string name;
  std::vector<model::Fact> facts;
  std::string cluster;
  std::string account;
  std::string user;
};

Portrait portray(const model::Registry& registry, const pb::Association& association) {
  Portrait portrait{"Associations",
                    model::association_text(association),
                    model::facts_of(association),
                    association.cluster(),
                    association.account(),
                    association.user()};
  const pb::Association* parent = association.has_user() ? nullptr : registry.parent_of(association);
  if (parent != nullptr) portrait.facts.push_back({"Parent", parent->account()});
  if (association.is_default()) portrait.facts.push_back({"IsDefault", "yes"});
  return portrait;
}

Portrait portray(const pb::LicensePool& pool) {
  std::vector<std::string> shares;
  for (const auto& share : pool.shares())
    shares.push_back(fmt::format("{}:{}", share.cluster(), share.allowed()));
  Portrait portrait{"Resource",
                    model::full_name(pool),
                    {{"Count", std::to_string(pool.count())},
                     {"Allowed", join(shares)},
                     {"Flags", model::flags_text(pool)},
                     {"LastConsumed", std::to_string(pool.last_consumed())},
                     {"ServerType", pool.server_type()},
                     {"Description", pool.description()}}};
  std::erase_if(portrait.facts, [](const model::Fact& fact) { return fact.value.empty(); });
  return portrait;
}

Portrait portray(const model::Registry& registry, const pb::RegistryEntry& entry) {
  if (entry.has_pool()) return portray(entry.pool());
  if (entry.has_association()) return portray(registry, entry.association());
  if (entry.has_qos()) return {"QOS", entry.qos().name(), model::facts_of(entry.qos())};
  if (entry.has_cluster()) return {"Clusters", entry.cluster().name(), {}, entry.cluster().name()};
  if (entry.has_member())
    return {.kind = "Users",
            .name = entry.member().name(),
            .facts = model::facts_of(entry.member()),
            .user = entry.member().name()};
  if (entry.has_account()) {
    const pb::Account& account = entry.account();
    Portrait portrait{.kind = "Accounts",
                      .name = account.name(),
                      .facts = model::facts_of(account),
                      .account = account.name()};
    if (!account.coordinators().empty())
      portrait.facts.push_back({"Coordinators", join(account.coordinators())});
    return portrait;
  }
  const pb::Wckey& wckey = entry.wckey();
  Portrait portrait{.kind = "WCKeys",
                    .name = fmt::format("C = {} W = {} U = {}", wckey.cluster(), wckey.name(), wckey.user()),
                    .cluster = wckey.cluster(),
                    .user = wckey.user()};
  if (wckey.is_default()) portrait.facts.push_back({"IsDefault", "yes"});
  return portrait;
}

std::string fact_text(const model::Fact& fact) {
  return fact.value.find(' ') == std::string::npos ? fmt::format("{}={}", fact.key, fact.value)
                                                   : fmt::format("{}='{}'", fact.key, fact.value);
}

// `MaxJobs=2 (was 4), GrpJobs cleared (was 10)`
std::string differences(const Portrait& before, const Portrait& after) {
  std::vector<std::string> words;
  if (!before.name.empty() && before.name != after.name) words.push_back("renamed from " + before.name);
  for (const model::Fact& fact : after.facts) {
    const auto old = std::ranges::find(before.facts, fact.key, &model::Fact::key);
    if (old == before.facts.end()) {
      words.push_back(fact_text(fact));
    } else if (old->value != fact.value) {
      words.push_back(fmt::format("{} (was {})", fact_text(fact), old->value));
    }
  }
  for (const model::Fact& old : before.facts) {
    if (std::ranges::count(after.facts, old.key, &model::Fact::key) == 0)
      words.push_back(fmt::format("{} cleared (was {})", old.key, old.value));
  }
  return join(words, ", ");
}

pb::Transaction& add_transaction(Editing& editing, Edit::Verb verb, const Portrait& portrait,
                                 std::string info) {
  pb::Transaction& transaction = editing.transactions.emplace_back();
  transaction.set_action(fmt::format("{} {}", kActionWords.at(verb), portrait.kind));
  transaction.set_where(portrait.name);
  transaction.set_info(std::move(info));
  if (!portrait.cluster.empty()) transaction.add_clusters(portrait.cluster);
  if (!portrait.account.empty()) transaction.add_accounts(portrait.account);
  if (!portrait.user.empty()) transaction.add_users(portrait.user);
  return transaction;
}

// Slurm has actions of their own for these.
void note_coordinators(pb::Transaction& transaction, const pb::Account& before, const pb::Account& after) {
  std::vector<std::string> users;
  std::ranges::set_symmetric_difference(before.coordinators(), after.coordinators(),
                                        std::back_inserter(users));
  for (std::string& user : users) transaction.add_users(std::move(user));
  if (after.coordinators_size() > before.coordinators_size()) transaction.set_action("Add Account Coord");
  if (after.coordinators_size() < before.coordinators_size()) transaction.set_action("Remove Account Coords");
}

// A change of a pool bears on each cluster that had a share, or has one.
void note_sharers(pb::Transaction& transaction, const model::Revision& revision) {
  std::set<std::string> clusters;
  for (const auto* entry : {&revision.before, &revision.after}) {
    if (!entry->has_value()) continue;
    for (const auto& share : (*entry)->pool().shares()) clusters.insert(share.cluster());
  }
  for (const std::string& cluster : clusters) transaction.add_clusters(cluster);
}

Edit::Verb verb_of(const model::Revision& revision) {
  if (!revision.after) return Edit::REMOVE;
  return revision.before ? Edit::MODIFY : Edit::ADD;
}

// A removal's transaction keeps what the record held.
void tell_revision(Editing& editing, const model::Revision& revision, std::string& last_heading) {
  const auto& [before, after] = revision;
  const Edit::Verb verb = verb_of(revision);
  const Portrait portrait = portray(editing.registry(), after ? *after : *before);
  const std::string info =
      differences(verb == Edit::MODIFY ? portray(editing.registry(), *before) : Portrait{}, portrait);
  std::string heading = fmt::format(" {} {}...", kReportWords.at(verb), to_lower(portrait.kind));
  if (heading != last_heading) editing.say(last_heading = std::move(heading));
  editing.say(verb == Edit::REMOVE || info.empty() ? "  " + portrait.name
                                                   : fmt::format("  {}: {}", portrait.name, info));
  pb::Transaction& transaction = add_transaction(editing, verb, portrait, info);
  note_sharers(transaction, revision);
  if (verb == Edit::MODIFY && after->has_account())
    note_coordinators(transaction, before->account(), after->account());
}

}  // namespace

void Editing::say(std::string line) {
  if (report.lines_size() < kMostReportLines) return report.add_lines(std::move(line));
  ++untold_lines;
}

// Removals come first, since a long report is cut short.
void tell_revisions(Editing& editing, const std::vector<model::Revision>& revisions) {
  std::string heading;
  for (const Edit::Verb verb : {Edit::REMOVE, Edit::MODIFY, Edit::ADD}) {
    for (const model::Revision& revision : revisions) {
      if (verb_of(revision) == verb) tell_revision(editing, revision, heading);
    }
  }
}

void tell_resets(Editing& editing) {
  const model::Registry& registry = editing.registry();
  if (!editing.resets.empty()) editing.say(" Resetting usage...");
  for (const auto& [spender, raw_usage] : editing.resets) {
    const Portrait portrait =
        std::visit([&](auto id) { return portray(registry, model::entry_of(*registry.find(id))); }, spender);
    const std::string info = fmt::format("RawUsage={}", raw_usage);
    editing.say(fmt::format("  {}: {}", portrait.name, info));
    add_transaction(editing, Edit::MODIFY, portrait, info);
  }
}

}  // namespace allot::core
