#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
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
  Time now{};
  pb::RegistryChanged report;
  std::vector<pb::Transaction> transactions;  // Without their keys, times and actors.
  std::vector<UsageReset> resets;
  bool has_matched = false;  // An edit has found its object, even if that was already as wanted.
  std::size_t untold_lines = 0;

  const model::Registry& registry() const { return draft.registry(); }

  // A line for the user. Only so many are kept.
  void say(std::string line);
};

struct RegistryInquiry {
  const model::Registry& registry;
  const Actor& actor;
  const model::Settings& settings;
  const pb::RegistryQuery& query;
};

// Makes the edits in the draft, and fills in the report and the transactions. Returns what became of the
// records.
Result<std::vector<model::Revision>> make_edits(Editing& editing, const pb::RegistryChange& change);

Result<pb::RegistryPage> list_records(const RegistryInquiry& inquiry);

// Adds this cluster, root and the QOS `normal`, if they are missing. A cluster that was this one under
// another name is renamed.
void seed(Draft& draft, const model::Settings& settings);

}  // namespace allot::core
