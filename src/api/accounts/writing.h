#pragma once

#include "api/accounts/records.h"
#include "api/reply.h"
#include "api/slurm/common.h"

// What this folder's tables share.
namespace allot::api::accounts {

using slurm::kAnyObjects;
using slurm::kLacking;

// An association or a QOS.
struct Limited {
  const pb::RegistryRow& row;
  const TresCatalog& tres;
  bool without_parent = false;

  const pb::Association& association() const { return row.entry().association(); }
  const pb::Qos& qos() const { return row.entry().qos(); }

  // A kLimit, which is infinite if none is set, or a kTresList.
  void write(pb::Limit::Kind kind, Out out) const;
};

// Writes the list of all that the query finds. `write` may leave a row out.
void write_rows(const Records& records, pb::Entity entity, Out out,
                const std::function<void(const pb::RegistryRow&, Items&)>& write);

void write_limited(const Records& records, pb::Entity entity, const Shape<Limited>& shape, Out out);

}  // namespace allot::api::accounts
