#pragma once

#include "cluster.pb.h"
#include "model/config.h"
#include "model/job_facts.h"

namespace allot::sched {

// What these resources come to under the partition's TRESBillingWeights, or their CPUs if it has none.
// Fair share counts the fraction, and the `billing` resource drops it.
double billing_of(const model::TresTotals& tres, const pb::Partition& partition, model::BillingRule rule);

}  // namespace allot::sched
