#include "sched/shares/billing.h"

namespace allot::sched {

double billing_of(const model::TresTotals& tres, const pb::Partition& /*partition*/,
                  model::BillingRule /*rule*/) {
  const auto cpus = tres.find("cpu");
  return cpus == tres.end() ? 0 : static_cast<double>(cpus->second);
}

}  // namespace allot::sched
