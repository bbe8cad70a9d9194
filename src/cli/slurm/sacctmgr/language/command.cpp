#include "cli/slurm/sacctmgr/language/command.h"

#include <algorithm>

#include "base/text.h"
#include "model/accounts/keys.h"

namespace allot::cli::sacctmgr {
namespace {

template <typename Meaning>
struct Spelt {
  std::string_view spellings;
  Meaning meaning;
};

constexpr Spelt<pb::Entity> kEntityWords[] = {
    {"Ac.counts|Acct.s", pb::ENTITY_ACCOUNT},
    {"As.sociations|Assocs", pb::ENTITY_ASSOCIATION},
    {"Cl.usters", pb::ENTITY_CLUSTER},
    {"Coo.rdinators|Coords", pb::ENTITY_COORDINATOR},
    {"Q.OS", pb::ENTITY_QOS},
    {"Reso.urces|Res", pb::ENTITY_RESOURCE},
    {"U.sers", pb::ENTITY_USER},
    {"W.CKeys", pb::ENTITY_WCKEY},
};

constexpr Spelt<Switch> kSwitchWords[] = {
    {"Tree", Switch::tree},
    {"WithA.ssociations|WithAssocs", Switch::with_associations},
    {"WithCl.usters", Switch::with_clusters},
    {"WithC.oordinators|WithCoords", Switch::with_coordinators},
    {"WithD.eleted", Switch::with_deleted},
    {"WithF.ederation", Switch::with_federation},
    {"WithR.awQOSLevel", Switch::with_raw_qos},
    {"WOL.imits", Switch::without_limits},
    {"WOPI.nfo", Switch::without_parent_info},
    {"WOPL.imits", Switch::without_parent_limits},
};

template <typename Meaning>
std::optional<Meaning> meaning_of(std::span<const Spelt<Meaning>> rows, std::string_view word) {
  const auto found =
      std::ranges::find_if(rows, [&](const auto& row) { return model::spells(row.spellings, word); });
  return found == rows.end() ? std::nullopt : std::optional(found->meaning);
}

// A bare word is a name, unless it is one of the conditions that take no value.
pb::Setting read_condition(pb::Entity entity, const std::string& word) {
  if (word.find('=') == std::string::npos) {
    pb::Setting flag = read_setting({}, word);
    const auto clause = model::read_clause(entity, model::KeyUse::find, flag);
    if (clause &&
        (clause->meaning == model::Key::only_defaults || clause->meaning == model::Key::with_subaccounts))
      return flag;
  }
  return read_setting(word, entity == pb::ENTITY_ASSOCIATION ? "ID" : "Name");
}

}  // namespace

std::optional<pb::Entity> find_entity(std::string_view word) {
  return meaning_of<pb::Entity>(kEntityWords, word);
}

pb::Setting read_setting(std::string_view word, std::string_view bare_key) {
  const std::size_t equals = word.find('=');
  std::string_view value = equals == std::string_view::npos ? word : word.substr(equals + 1);
  if (value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0])
    value = value.substr(1, value.size() - 2);
  pb::Setting setting;
  setting.set_key(std::string(equals == std::string_view::npos ? bare_key : word.substr(0, equals)));
  setting.set_value(std::string(value));
  return setting;
}

Result<pb::RegistryChange> read_change(pb::RegistryChange::Edit::Verb verb, Arguments words) {
  using Edit = pb::RegistryChange::Edit;
  if (!words.empty() && model::spells("Fed.erations|Job.s", words[0]))
    return fail(Fault::not_supported, "changing a {}", words[0]);
  const auto entity = words.empty() ? std::nullopt : find_entity(words[0]);
  if (!entity)
    return fail(
        "No valid entity in command: give account, cluster, coordinator, qos, resource, user or wckey");
  pb::RegistryChange change;
  Edit& edit = *change.add_edits();
  edit.set_verb(verb);
  edit.set_entity(*entity);
  bool is_setting = false;
  for (const std::string& word : words.subspan(1)) {
    if (equals_any_case(word, "where") || equals_any_case(word, "set")) {
      is_setting = equals_any_case(word, "set");
    } else if (verb == Edit::ADD) {
      *edit.add_set() = read_setting(word, "Name");
    } else if (!is_setting) {
      *edit.add_where() = read_condition(*entity, word);
    } else if (word.find('=') != std::string::npos) {
      *edit.add_set() = read_setting(word, {});
    } else {
      return fail("Bad format on {}: End your option with an '=' sign", word);
    }
  }
  return change;
}

Listing read_listing(pb::Entity entity, Arguments words) {
  Listing listing;
  listing.query.set_entity(entity);
  for (const std::string& word : words) {
    if (equals_any_case(word, "where")) continue;
    pb::Setting condition = read_condition(entity, word);
    if (const auto which = meaning_of<Switch>(kSwitchWords, word)) {
      listing.switches.insert(*which);
    } else if (model::spells("F.ormat", condition.key())) {
      listing.format += condition.value() + ',';
    } else {
      *listing.query.add_where() = std::move(condition);
    }
  }
  return listing;
}

std::vector<std::string> switch_names() {
  std::vector<std::string> names;
  for (const auto& row : kSwitchWords) names.push_back(model::main_spelling(row.spellings));
  return names;
}

}  // namespace allot::cli::sacctmgr
