#include "core/limits.h"

namespace allot::core {

void enter_limits(State& /*state*/, Job& /*job*/) {}
void leave_limits(State& /*state*/, Job& /*job*/) {}

Time next_limits_review(const State& /*state*/) { return kNever; }
void review_limits(State& /*state*/) {}

Result<pb::LimitsView> query_limits(State& /*state*/, const Actor& /*actor*/,
                                    const pb::LimitsQuery& /*query*/) {
  return fail(Fault::not_supported);
}

}  // namespace allot::core
