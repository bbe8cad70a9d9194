#include "core/accounts/order.h"

#include <algorithm>

#include "base/text.h"
#include "core/accounts/values.h"
#include "model/accounts/inheritance.h"
#include "model/accounts/spelling.h"
#include "model/licenses/pool.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostNamesInList = 100'000;
constexpr int kMostSettings = 100'000;

Result<> check_count(const SettingList& settings) {
  if (settings.size() > kMostSettings) return fail("A command may have at most {} words", kMostSettings);
  return {};
}

}  // namespace

std::string folded(std::string_view name, Key key, const model::Settings& settings) {
  if ((key == Key::resource || key == Key::server) && settings.license_policy.preserve_case)
    return std::string(name);
  const bool is_user = key == Key::user || key == Key::new_name;
  return is_user && settings.accounts.preserve_user_case ? std::string(name) : to_lower(name);
}

Result<Selection> Selection::read(pb::Entity entity, const SettingList& where,
                                  const model::Settings& settings) {
  ALLOT_TRY(check_count(where));
  Selection selection;
  for (const pb::Setting& setting : where) {
    ALLOT_ASSIGN(const Clause clause, model::read_clause(entity, model::KeyUse::find, setting));
    ALLOT_TRY(selection.add(clause, settings));
  }
  return selection;
}

Result<> Selection::add(const Clause& clause, const model::Settings& settings) {
  std::vector<std::string_view> items = split_list(clause.value);
  if (items.empty()) items.emplace_back();
  if (items.size() + names(clause.meaning).size() > kMostNamesInList)
    return fail("{} may list at most {} names", clause.key, kMostNamesInList);
  for (const std::string_view item : items) {
    if (clause.meaning == Key::admin_level) {
      ALLOT_ASSIGN(const auto level, read_level({clause.key, 0, item}));
      add(clause.meaning, std::string(model::level_text(level)));
    } else if (clause.meaning == Key::id && !parse_number<std::uint32_t>(item)) {
      return fail("Unknown condition: {}", item);
    } else {
      add(clause.meaning, folded(item, clause.meaning, settings));
    }
  }
  return {};
}

void Selection::add(Key key, const std::string& name) {
  lists_.try_emplace(key, List{name}).first->second.all.insert(name);
}

const Selection::Names& Selection::names(Key key) const {
  static const Names kNoNames;
  const auto found = lists_.find(key);
  return found == lists_.end() ? kNoNames : found->second.all;
}

const Selection::Names* Selection::leads(Key key) const {
  return has(key) && !(key == Key::account && has(Key::with_subaccounts)) ? &names(key) : nullptr;
}

bool Selection::looks_at_associations(Key own) const {
  constexpr Key kKeys[] = {Key::account, Key::cluster, Key::partition,   Key::user,
                           Key::parent,  Key::qos,     Key::default_qos, Key::only_defaults};
  return std::ranges::any_of(kKeys, [&](Key key) { return key != own && has(key); });
}

bool Selection::admits_account_of(const model::Registry& registry, const pb::Association& association) const {
  if (!has(Key::with_subaccounts)) return admits(Key::account, association.account());
  for (const auto* each = &association; each != nullptr; each = registry.parent_of(*each)) {
    if (admits(Key::account, each->account())) return true;
  }
  return false;
}

bool Selection::admits(const model::Registry& registry, const pb::Account& account) const {
  const auto has_fitting_place = [&](const auto& cluster) {
    const pb::Association* own = registry.find_association(cluster.second->name(), account.name());
    return own != nullptr && admits_account_of(registry, *own);
  };
  return admits(Key::description, account.description()) &&
         admits(Key::organization, account.organization()) &&
         (has(Key::with_subaccounts) ? std::ranges::any_of(registry.clusters().by_name(), has_fitting_place)
                                     : admits(Key::account, account.name()));
}

bool Selection::admits(const model::Registry& registry, const pb::Association& association) const {
  if (!admits(Key::user, association.user()) || !admits(Key::cluster, association.cluster()) ||
      !admits(Key::partition, association.partition()) || !admits_account_of(registry, association))
    return false;
  if (has(Key::id) && !admits(Key::id, std::to_string(association.id()))) return false;
  if (has(Key::only_defaults) && !association.is_default()) return false;
  if (has(Key::default_qos) && !admits(Key::default_qos, model::default_qos(registry, association)))
    return false;
  if (has(Key::parent)) {
    const pb::Association* parent = association.has_user() ? nullptr : registry.parent_of(association);
    if (!admits(Key::parent, parent != nullptr ? parent->account() : "")) return false;
  }
  return !has(Key::qos) ||
         std::ranges::any_of(model::allowed_qos(registry, association),
                             [&](const std::string& name) { return admits(Key::qos, name); });
}

bool Selection::admits(const model::Registry& /*registry*/, const pb::Cluster& cluster) const {
  return admits(Key::cluster, cluster.name());
}

bool Selection::admits(const model::Registry& /*registry*/, const pb::LicensePool& pool) const {
  const std::string flags = to_lower(model::flags_text(pool));
  const auto is_wanted_flag = [&](std::string_view flag) { return admits(Key::flags, std::string(flag)); };
  const auto is_wanted_share = [&](const auto& share) { return admits(Key::cluster, share.cluster()); };
  return admits(Key::resource, pool.name()) && admits(Key::server, pool.server()) &&
         admits(Key::id, std::to_string(pool.id())) && admits(Key::count, std::to_string(pool.count())) &&
         admits(Key::last_consumed, std::to_string(pool.last_consumed())) &&
         admits(Key::description, to_lower(pool.description())) &&
         admits(Key::server_type, to_lower(pool.server_type())) && admits(Key::resource_type, "license") &&
         (!has(Key::flags) || std::ranges::any_of(split(flags, ','), is_wanted_flag)) &&
         (!has(Key::cluster) || std::ranges::any_of(pool.shares(), is_wanted_share));
}

bool Selection::admits(const model::Registry& registry, const pb::Member& member) const {
  const auto has_default = [&](Key key, auto records_of, auto name_of) {
    return !has(key) || std::ranges::any_of((registry.*records_of)(member.name()), [&](const auto* each) {
      return each->is_default() && admits(Key::cluster, each->cluster()) && admits(key, (each->*name_of)());
    });
  };
  return admits(Key::user, member.name()) &&
         admits(Key::admin_level, std::string(model::level_text(member.admin_level()))) &&
         has_default(Key::default_account, &model::Registry::associations_of, &pb::Association::account) &&
         has_default(Key::default_wckey, &model::Registry::wckeys_of, &pb::Wckey::name);
}

bool Selection::admits(const model::Registry& /*registry*/, const pb::Qos& qos) const {
  const std::string modes = model::preempt_mode_text(qos);
  const auto is_wanted = [&](std::string_view mode) { return admits(Key::preempt_mode, std::string(mode)); };
  return admits(Key::qos_name, qos.name()) && admits(Key::id, std::to_string(qos.id())) &&
         admits(Key::description, to_lower(qos.description())) &&
         std::ranges::any_of(split_list(modes), is_wanted);
}

bool Selection::admits(const model::Registry& /*registry*/, const pb::Wckey& wckey) const {
  return admits(Key::user, wckey.user()) && admits(Key::cluster, wckey.cluster()) &&
         admits(Key::wckey, wckey.name()) && admits(Key::id, std::to_string(wckey.id())) &&
         (wckey.is_default() || !has(Key::only_defaults));
}

Result<Order> Order::read(const Edit& edit, const model::Settings& settings) {
  const bool adds = edit.verb() == Edit::ADD || edit.verb() == Edit::DECLARE;
  if (adds && !edit.where().empty()) return fail("An addition takes no conditions");
  if (!adds && edit.verb() != Edit::MODIFY && !edit.set().empty()) return fail("A removal takes no settings");
  ALLOT_TRY(check_count(edit.set()));
  Order order{.verb = edit.verb()};
  ALLOT_ASSIGN(order.where, Selection::read(edit.entity(), edit.where(), settings));
  for (const pb::Setting& setting : edit.set()) {
    ALLOT_ASSIGN(const Clause clause,
                 model::read_clause(edit.entity(), adds ? model::KeyUse::add : model::KeyUse::set, setting));
    if (model::is_naming(clause.meaning)) {
      ALLOT_TRY(order.where.add(clause, settings));
    } else {
      order.set.push_back(clause);
    }
  }
  if (edit.verb() == Edit::MODIFY && order.set.empty()) return fail("You didn't give me anything to set");
  if (edit.verb() == Edit::REMOVE && order.where.is_empty())
    return fail("No conditions given to remove, not executing.");
  return order;
}

const Clause* Order::find(Key key) const {
  const auto found = std::ranges::find(set.rbegin(), set.rend(), key, &Clause::meaning);
  return found == set.rend() ? nullptr : &*found;
}

}  // namespace allot::core
