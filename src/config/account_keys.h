#pragma once

#include <string_view>

#include "config/cluster.h"

// The cluster-wide keys that say what is enforced, what is counted, and who may see it.
namespace allot::config {

Keys<ClusterDraft> account_keys();

// cpu, mem, gres/NAME and their kin, in lower case.
bool is_tres_name(std::string_view name);

// Whether a job can ask for it. The GRES and licences must all be known.
bool is_requestable(const ClusterDraft& cluster, std::string_view tres);

// Reports what only the keys together show.
void check_accounting(const ClusterDraft& cluster, std::span<const Pair> pairs, Findings& findings);

// A partition's TRESBillingWeights.
Result<Verdict> read_billing_weights(pb::Partition& partition, std::string_view value);

}  // namespace allot::config
