#pragma once

#include <map>

#include <absl/container/node_hash_map.h>

#include "sched/limits/bounds.h"

namespace allot::sched {

// All that the registry says about one party's jobs in one partition.
struct Rules {
  const Tally* own = nullptr;  // Of the association.
  std::optional<pb::Reason> refusal;
  std::optional<pb::Reason> unlisted_qos;
  std::vector<Bound> bounds;  // None unless limits are enforced.
  std::uint32_t flags = 0;    // Of the job's QOS, with DenyOnLimit and NoReserve from the partition's too.
  double usage_factor = 1;
  bool limits_accrual = false;
  bool has_budgets = false;
  std::optional<double> least_fair_share;

  bool has(pb::Qos::Flag flag) const { return (flags & flag) != 0; }
};

// Works rules out when they are first needed, and keeps them.
class RuleBook {
 public:
  RuleBook(const model::Registry& registry, const model::Settings& settings, Census& census)
      : registry_(registry), settings_(settings), census_(census) {}

  void set_capacity(Capacity capacity) { capacity_ = std::move(capacity); }
  void forget() { known_.clear(); }

  // Good until forget().
  const Rules& rules_for(const Party& party, const pb::Partition& partition);

  // Whether or not they are enforced.
  std::vector<Bound> bounds_set_by(const Authorities& authorities) {
    return find_bounds(registry_, census_, capacity_, authorities);
  }

 private:
  std::optional<pb::Reason> refusal_by(const Authorities& authorities, const Party& party) const;

  const model::Registry& registry_;
  const model::Settings& settings_;
  Census& census_;
  Capacity capacity_;
  absl::node_hash_map<std::tuple<AssociationId, QosId, Uid, const pb::Partition*>, Rules> known_;
};

}  // namespace allot::sched
