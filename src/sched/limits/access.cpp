#include "sched/limits/access.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "model/accounts/inheritance.h"

namespace allot::sched {
namespace {

bool has_name(const auto& list, std::string_view name) {
  return std::ranges::any_of(list, [&](const std::string& entry) { return equals_any_case(entry, name); });
}

}  // namespace

std::optional<std::string> account_objection(const model::Registry& registry, const std::string& cluster,
                                             const pb::Partition& partition, const std::string& account) {
  const bool has_guest_list = !partition.allow_accounts().empty();
  const auto& list = has_guest_list ? partition.allow_accounts() : partition.deny_accounts();
  if (list.empty()) return std::nullopt;
  bool is_listed = has_name(list, account);
  for (const auto* each = registry.find_association(cluster, to_lower(account));
       each != nullptr && !is_listed; each = registry.parent_of(*each))
    is_listed = has_name(list, each->account());
  if (is_listed == has_guest_list) return std::nullopt;
  return fmt::format("partition {} does not take the account \"{}\"", partition.name(), account);
}

std::optional<std::string> qos_objection(const pb::Partition& partition, const std::string& qos, Uid user) {
  const std::string_view name = qos.empty() ? model::kNormalQos : qos;
  if (partition.allow_qos().empty() ? !has_name(partition.deny_qos(), name)
                                    : user == kRoot || has_name(partition.allow_qos(), name))
    return std::nullopt;
  return fmt::format("partition {} does not take the QOS \"{}\"", partition.name(), name);
}

std::optional<std::string> unlisted_qos(const model::Registry& registry, const pb::Association& association,
                                        const std::string& qos) {
  const std::set<std::string> allowed = model::allowed_qos(registry, association);
  if (allowed.contains(qos)) return std::nullopt;
  return fmt::format("in account {}, user {} may not use the QOS \"{}\"{}{}", association.account(),
                     association.user(), qos, allowed.empty() ? "" : ", only ", join(allowed, ", "));
}

}  // namespace allot::sched
