#include "core/charging.h"

namespace allot::core {

void charge(State& /*state*/, Job& /*job*/) {}
void set_price(const State& /*state*/, const pb::Submission& /*submission*/, pb::JobRecord& /*record*/) {}

Time next_share_update(const State& /*state*/) { return kNever; }
void update_shares(State& /*state*/) {}
void review_shares(State& /*state*/, std::span<const model::Revision> /*revisions*/) {}
void reset_usage(State& /*state*/, sched::Ledger::Spender /*spender*/, double /*raw_usage*/) {}

bool has_unsaved_usage(const State& /*state*/) { return false; }
void save_usage(State& /*state*/) {}
Result<> restore_usage(State& /*state*/, std::uint64_t /*key*/, const pb::UsageRecord& /*record*/) {
  return {};
}

Result<pb::SharePage> query_shares(State& /*state*/, const Actor& /*actor*/,
                                   const pb::ShareQuery& /*query*/) {
  return fail(Fault::not_supported);
}

}  // namespace allot::core
