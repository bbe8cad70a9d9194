#include "core/registry.h"

#include "core/charging.h"
#include "core/licenses.h"
#include "core/parties.h"
#include "core/reservations.h"

namespace allot::core {

void seed_registry(State& /*state*/) {}

void take_in(State& state, std::span<const model::Revision> revisions) {
  for (const auto& [before, after] : revisions) {
    if (after) {
      state.journal.put(pb::Change::REGISTRY, raw(model::key_of(*after)), after->SerializeAsString());
    } else if (before) {
      state.journal.erase(pb::Change::REGISTRY, raw(model::key_of(*before)));
    }
  }
  review_shares(state, revisions);
  review_parties(state, revisions);
  review_licenses(state, revisions);
  review_reserved_accounts(state, revisions);
  state.scheduler->note_registry_change();
}

Result<pb::RegistryChanged> change_registry(State& /*state*/, const Actor& /*actor*/,
                                            const pb::RegistryChange& /*change*/) {
  return fail(Fault::not_supported);
}

Result<pb::RegistryPage> query_registry(State& /*state*/, const Actor& /*actor*/,
                                        const pb::RegistryQuery& /*query*/) {
  return fail(Fault::not_supported);
}

}  // namespace allot::core
