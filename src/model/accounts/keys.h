#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "accounts.pb.h"
#include "base/result.h"

// sacctmgr's keys: how they are spelt, and which entity takes which where.
namespace allot::model {

// Whether `word`, in any letter case, is one of the spellings between `|`. A dot in one marks its shortest
// abbreviation: "Ac.counts|Acct" takes `ac`, `account` and `acct`.
bool spells(std::string_view spellings, std::string_view word);
std::string main_spelling(std::string_view spellings);

// `Key=value`, `Key+=value` or `Key-=value`. It points into the setting.
struct Term {
  std::string_view key;
  char change = 0;  // + or -
  std::string_view value;
};
Term term_of(const pb::Setting& setting);

struct LimitKey {
  pb::Limit::Kind kind{};
  std::string_view tres;  // For an older key that bounds one resource, such as GrpCPUs.
};
std::optional<LimitKey> find_limit_key(std::string_view word, bool is_of_qos);

enum class Key {
  // These name a record.
  account,
  cluster,
  partition,
  qos_name,
  resource,
  server,
  user,
  wckey,

  admin_level,
  allowed,
  comment,
  count,
  default_account,
  default_qos,
  default_wckey,
  description,
  flags,
  grace_time,
  id,
  last_consumed,
  limit,
  limit_factor,
  new_name,
  only_defaults,
  organization,
  parent,
  preempt,
  preempt_exempt_time,
  preempt_mode,
  priority,
  qos,
  raw_usage,
  resource_type,
  server_type,
  shares,
  usage_factor,
  usage_threshold,
  with_subaccounts,
  unsupported,
};

constexpr bool is_naming(Key key) { return key <= Key::wckey; }

enum class KeyUse { find, add, set };

// A term whose key is known.
struct Clause : Term {
  Key meaning{};
  LimitKey limit;
};

Result<Clause> read_clause(pb::Entity entity, KeyUse use, const pb::Setting& setting);
Failed refuse_value(const Term& term, std::string_view wanted);

std::vector<std::string> key_names(pb::Entity entity, KeyUse use);  // But for the limits.

struct QosFlagName {
  std::string_view spellings;
  pb::Qos::Flag flag;
};
std::span<const QosFlagName> qos_flag_names();

}  // namespace allot::model
