#include "sched/limits/quotas.h"

namespace allot::sched {

std::optional<Hindrance> Quotas::check(const Ask& /*ask*/) const { return std::nullopt; }

std::uint32_t Quotas::longest_allowed(const Ask& ask) const { return ask.minutes; }

bool Quotas::may_plan(const Party& /*party*/, const pb::Partition& /*partition*/,
                      std::uint32_t /*priority*/) const {
  return true;
}

}  // namespace allot::sched
