#include "cli/slurm/sacctmgr/language/dump_writer.h"

#include <algorithm>

#include "base/text.h"
#include "model/accounts/spelling.h"

namespace allot::cli::sacctmgr {
namespace {

using Facts = std::vector<model::Fact>;

std::string in_quotes(std::string_view text) {
  if (text.find('\'') == std::string_view::npos) return fmt::format("'{}'", text);
  return fmt::format("\"{}\"", join(split(text, '"'), R"("'"'")"));
}

void append_facts(Facts& facts, const Facts& more) { facts.insert(facts.end(), more.begin(), more.end()); }

void write_line(std::string& text, std::string_view title, std::string_view name, const Facts& facts) {
  text += fmt::format("{} - {}", title, in_quotes(name));
  for (const auto& [key, value, is_text] : facts)
    text += fmt::format(":{}={}", key,
                        is_text || value.find(':') != std::string::npos ? in_quotes(value) : value);
  text += '\n';
}

Facts user_facts(const model::Registry& registry, const pb::Association& association) {
  const std::string& user = association.user();
  const std::string& cluster = association.cluster();
  Facts facts;
  const auto add = [&](std::string_view key, std::string value) {
    if (!value.empty()) facts.push_back({key, std::move(value), true});
  };
  add("Partition", association.partition());
  add("DefaultAccount", registry.default_account(cluster, user));
  add("DefaultWCKey", registry.default_wckey(cluster, user));
  if (const pb::Member* member = registry.members().named({user}))
    append_facts(facts, model::facts_of(*member));
  std::vector<std::string_view> names;
  for (const std::string& account : registry.accounts_naming(user)) {
    if (registry.find_association(cluster, account) != nullptr) names.push_back(account);
  }
  add("Coordinator", join(std::exchange(names, {})));
  for (const pb::Wckey* wckey : registry.wckeys_of(user)) {
    if (wckey->cluster() == cluster) names.push_back(wckey->name());
  }
  add("WCKeys", join(names));
  return facts;
}

// Its users, then its accounts, and then what is under each of those.
void write_children(std::string& text, const model::Registry& registry, const pb::Association& parent) {
  std::vector<const pb::Association*> children;
  for (const AssociationId id : registry.children_of(parent)) children.push_back(registry.find(id));
  if (children.empty()) return;
  std::ranges::sort(children, {}, [](const pb::Association* each) {
    using Order = std::tuple<bool, std::string_view, std::string_view, std::string_view>;
    return Order(!each->has_user(), each->account(), each->user(), each->partition());
  });
  write_line(text, "Parent", parent.account(), {});
  for (const pb::Association* child : children) {
    Facts facts;
    if (child->has_user()) {
      facts = user_facts(registry, *child);
    } else if (const pb::Account* account = registry.accounts().named({child->account()})) {
      facts = model::facts_of(*account);
    }
    append_facts(facts, model::facts_of(*child));
    write_line(text, child->has_user() ? "User" : "Account",
               child->has_user() ? child->user() : child->account(), facts);
  }
  for (const pb::Association* child : children) write_children(text, registry, *child);
}

}  // namespace

std::string write_dump(const model::Registry& registry, const std::string& cluster) {
  std::string text = "# Accounts, users and QOS. Edit this, and apply it with `sacctmgr load FILE`.\n";
  for (const auto& [name, qos] : registry.qos().by_name())
    write_line(text, "QOS", qos->name(), model::facts_of(*qos));
  const pb::Association& root = *registry.find_association(cluster, std::string(model::kRootAccount));
  write_line(text, "Cluster", cluster, model::facts_of(root));
  write_children(text, registry, root);
  return text;
}

}  // namespace allot::cli::sacctmgr
