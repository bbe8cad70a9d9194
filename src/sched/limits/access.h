#pragma once

#include <optional>
#include <string>

#include "base/ids.h"
#include "model/accounts/registry.h"

// Which accounts and QOS may be used where. Each check gives the cause of a refusal, or nothing.
namespace allot::sched {

// AllowAccounts and DenyAccounts, which cover the subaccounts of those that they list.
std::optional<std::string> account_objection(const model::Registry& registry, const std::string& cluster,
                                             const pb::Partition& partition, const std::string& account);

// AllowQos and DenyQos. A job that names no QOS has `normal`.
std::optional<std::string> qos_objection(const pb::Partition& partition, const std::string& qos, Uid user);

// The association's list of QOS.
std::optional<std::string> unlisted_qos(const model::Registry& registry, const pb::Association& association,
                                        const std::string& qos);

}  // namespace allot::sched
