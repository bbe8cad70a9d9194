#pragma once

#include <optional>
#include <set>
#include <string>

#include "accounts.pb.h"
#include "base/options.h"

// sacctmgr's command lines. Their keys go to the controller as typed.
namespace allot::cli::sacctmgr {

std::optional<pb::Entity> find_entity(std::string_view word);

// `Key=Value`, without any quotes around the value. A word with no `=` is a value of `bare_key`.
pb::Setting read_setting(std::string_view word, std::string_view bare_key);

// The words after the verb: `user where name=ada set maxjobs=2`.
Result<pb::RegistryChange> read_change(pb::RegistryChange::Edit::Verb verb, Arguments words);

// The words that shape a listing without selecting anything.
enum class Switch {
  tree,
  with_associations,
  with_clusters,
  with_coordinators,
  with_deleted,
  with_federation,
  with_raw_qos,
  without_limits,
  without_parent_info,
  without_parent_limits,
};

struct Listing {
  pb::RegistryQuery query;
  std::string format;  // Empty: the entity's usual columns.
  std::set<Switch> switches;

  bool has(Switch which) const { return switches.contains(which); }
};

// The words after the entity.
Listing read_listing(pb::Entity entity, Arguments words);

std::vector<std::string> switch_names();

}  // namespace allot::cli::sacctmgr
