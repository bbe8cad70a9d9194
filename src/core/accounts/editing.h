#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "core/accounts/access.h"
#include "core/accounts/draft.h"
#include "model/config.h"

// What the edits and the listings of every entity are given.
namespace allot::core {

using Edit = pb::RegistryChange::Edit;

struct UsageReset {
  std::variant<AssociationId, QosId> spender;
  double raw_usage = 0;
};

// One RegistryChange in progress. An edit that fails may leave the draft half changed: it is thrown away.
struct Editing {
  Draft& draft;
  const Actor& actor;
  const model::Settings& settings;
  pb::RegistryChanged report;
  std::vector<pb::Transaction> transactions;
  std::vector<UsageReset> resets;
  std::size_t untold_lines = 0;

  const model::Registry& registry() const { return draft.registry(); }

  // A line for the user. Only so many are kept.
  void say(std::string line);
  void say_settings(const google::protobuf::RepeatedPtrField<pb::Setting>& settings);

  // Notes what the edit in progress has touched, so that its transaction can be searched for.
  void touch(const std::string& cluster, const std::string& account = {}, const std::string& user = {});

  struct Touched {
    std::set<std::string> clusters;
    std::set<std::string> accounts;
    std::set<std::string> users;
  } touched;
};

struct Inquiry {
  const model::Registry& registry;
  const Actor& actor;
  const model::Settings& settings;
  const pb::RegistryQuery& query;
};

}  // namespace allot::core
