#include "core/licenses.h"

namespace allot::core {

std::vector<model::License> all_licenses(const State& state) { return state.site.config.licenses; }
void review_licenses(State& /*state*/, std::span<const model::Revision> /*revisions*/) {}

}  // namespace allot::core
