#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sched/limits/census.h"
#include "sched/shares/ledger.h"

namespace allot::sched {

// What a limit is compared with. A job's limits are checked in this order.
enum class Metric {
  running,
  job_minutes,  // These four concern the job alone.
  per_job,
  per_node,
  at_least,
  budget,
  held,
  run_minutes,
  submitted,  // The rest keep no job from starting.
  accruing,
  priority,
};

Metric metric_of(pb::Limit::Kind kind);
constexpr bool concerns_one_job(Metric metric) {
  return metric >= Metric::job_minutes && metric <= Metric::at_least;
}

// A limit that is in force for a job. It points to nothing in the registry.
struct Bound {
  pb::BindingLimit shown;  // With LimitFactor and Relative applied to its value.
  Metric metric = Metric::running;
  TresIndex tres = kWallIndex;
  Tally* tally = nullptr;  // Whose use it bounds.
  Ledger::Spender spender;

  // Copied from `shown`, whose parts are slow to reach.
  struct Gist {
    pb::Limit::Kind kind{};
    bool counts_nodes = false;
    std::uint64_t value = 0;
  } gist;

  void take_gist() {
    gist = {shown.limit().kind(), metric == Metric::held && tres_name() == "node", shown.limit().value()};
  }

  pb::Limit::Kind kind() const { return gist.kind; }
  std::uint64_t value() const { return gist.value; }
  const std::string& tres_name() const { return shown.limit().tres(); }  // Empty for wall time.
  bool counts_nodes() const { return gist.counts_nodes; }                // Each only once.
  std::string_view ledger_name() const { return tres == kWallIndex ? Ledger::kWall : tres_name(); }
};

// All that a partition has, or for null the cluster.
using Capacity = std::function<model::TresTotals(const pb::Partition* partition)>;

inline bool has_flag(const pb::Qos* qos, pb::Qos::Flag flag) {
  return qos != nullptr && (qos->flags() & flag) != 0;
}

// Those who set a job's limits. Any may be missing.
struct Authorities {
  const pb::Association* association = nullptr;
  const pb::Qos* qos = nullptr;
  const pb::Partition* partition = nullptr;
  const pb::Qos* partition_qos = nullptr;
};

// The limits that bind a job once precedence has been applied, in the order in which they are checked.
std::vector<Bound> find_bounds(const model::Registry& registry, Census& census, const Capacity& capacity,
                               const Authorities& authorities);

// The tally of a QOS that this kind of limit bounds, for a job of that user and account.
Tally& tally_in_qos(Census& census, const std::string& qos, pb::Limit::Kind kind, const std::string& user,
                    const std::string& account);

enum class LimitScope { all, each_user, each_account };
LimitScope scope_of(pb::Limit::Kind kind);

}  // namespace allot::sched
