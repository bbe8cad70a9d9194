// Slurm's order of precedence: the partition's QOS, the job's QOS, and then the association and those above
// it. For each kind of limit and each resource, the first that sets it decides. Only the limits on a group of
// associations hold at every level of the tree.

#include "sched/limits/bounds.h"

#include <algorithm>
#include <array>
#include <set>

#include "model/accounts/inheritance.h"
#include "model/accounts/limit_kinds.h"

namespace allot::sched {
namespace {

using Limit = pb::Limit;

struct KindRule {
  Metric metric;
  LimitScope scope = LimitScope::all;
  std::optional<Limit::Kind> replaces = std::nullopt;  // An association's limit of another name.
};

// Indexed by pb::Limit::Kind.
constexpr auto kKindRules = [] {
  using enum Metric;
  using enum LimitScope;
  return std::array<KindRule, Limit::Kind_ARRAYSIZE>{{
      {running},
      {accruing},
      {submitted},
      {held},
      {budget},
      {run_minutes},
      {budget},
      {running},
      {accruing},
      {submitted},
      {per_job},
      {per_node},
      {job_minutes},
      {job_minutes},
      {priority},
      {at_least},
      {running, each_user, Limit::MAX_JOBS},
      {running, each_account},
      {accruing, each_user, Limit::MAX_JOBS_ACCRUING},
      {accruing, each_account},
      {submitted, each_user, Limit::MAX_SUBMITTED_JOBS},
      {submitted, each_account},
      {held, each_user},
      {held, each_account},
      {run_minutes, each_user},
      {run_minutes, each_account},
  }};
}();

// Of two limits that a job breaks, the one on the earlier resource is reported.
std::ptrdiff_t rank_of_tres(const std::string& name) {
  constexpr std::array<std::string_view, 5> kFirst{"", "cpu", "mem", "node", "billing"};
  return std::ranges::find(kFirst, name) - kFirst.begin();
}

std::uint64_t scaled(std::uint64_t value, double factor) {
  constexpr double kMost = 9e18;
  constexpr double kRoundingError = 1e-9;
  return static_cast<std::uint64_t>(std::min(static_cast<double>(value) * factor + kRoundingError, kMost));
}

bool is_an_amount(const Limit& limit) {
  return model::describe(limit.kind()).measure == model::LimitKind::Measure::tres;
}

class BoundFinder {
 public:
  BoundFinder(Census& census, const Capacity& capacity, const Authorities& authorities)
      : census_(census),
        capacity_(capacity),
        authorities_(authorities),
        own_(census.of_association(
            AssociationId{authorities.association == nullptr ? 0 : authorities.association->id()})) {}

  void add_qos(const pb::Qos* qos) {
    if (qos == nullptr) return;
    const bool is_partitions = qos == authorities_.partition_qos;
    for (const Limit& limit : qos->limits()) {
      const KindRule& rule = kKindRules.at(limit.kind());
      if (rule.metric == Metric::accruing && qos != authorities_.qos) continue;
      if (!decided_.emplace(rule.replaces.value_or(limit.kind()), limit.tres()).second) continue;
      Tally& tally = tally_in_qos(census_, qos->name(), limit.kind(), own_.user, own_.account);
      pb::BindingLimit& shown = add(limit, tally, QosId{qos->id()});
      shown.set_qos(qos->name());
      if (rule.scope == LimitScope::each_user) shown.set_user(own_.user);
      if (rule.scope == LimitScope::each_account) shown.set_account(own_.account);
      if (is_partitions) shown.set_partition(authorities_.partition->name());
      if (has_flag(qos, pb::Qos::RELATIVE) && is_an_amount(limit))
        shown.mutable_limit()->set_value(part_of_capacity(limit, is_partitions));
    }
  }

  void add_association(const pb::Association& holder, const Limit& limit, const pb::Association& source) {
    if (decided_.contains({limit.kind(), limit.tres()})) return;
    const AssociationId id{holder.id()};
    pb::BindingLimit& shown = add(limit, census_.of_association(id), id);
    shown.set_account(holder.account());
    if (!holder.user().empty()) shown.set_user(holder.user());
    if (!holder.partition().empty()) shown.set_partition(holder.partition());
    if (&source != &holder) shown.set_inherited_from(source.account());
    const pb::Qos* qos = authorities_.qos;
    if (qos != nullptr && qos->limit_factor() > 0 && is_an_amount(limit))
      shown.mutable_limit()->set_value(scaled(limit.value(), qos->limit_factor()));
  }

  std::vector<Bound> take() {
    for (Bound& bound : bounds_) {
      bound.take_gist();
      if (bound.counts_nodes()) census_.count_nodes();
    }
    std::ranges::stable_sort(bounds_, {}, [](const Bound& bound) {
      return std::pair(bound.metric, rank_of_tres(bound.tres_name()));
    });
    return std::move(bounds_);
  }

 private:
  pb::BindingLimit& add(const Limit& limit, Tally& tally, Ledger::Spender spender) {
    Bound& bound = bounds_.emplace_back();
    *bound.shown.mutable_limit() = limit;
    bound.metric = metric_of(limit.kind());
    bound.tres = limit.tres().empty() ? kWallIndex : census_.index_of(limit.tres());
    bound.tally = &tally;
    bound.spender = spender;
    return bound.shown;
  }

  std::uint64_t part_of_capacity(const Limit& limit, bool is_partitions) const {
    constexpr std::uint64_t kWhole = 100;
    const model::TresTotals all = capacity_(is_partitions ? authorities_.partition : nullptr);
    const auto found = all.find(limit.tres());
    return found == all.end() ? 0 : found->second * std::min(limit.value(), kWhole) / kWhole;
  }

  Census& census_;
  const Capacity& capacity_;
  const Authorities& authorities_;
  const Tally& own_;
  std::set<std::pair<Limit::Kind, std::string>> decided_;  // By a QOS.
  std::vector<Bound> bounds_;
};

}  // namespace

Metric metric_of(Limit::Kind kind) { return kKindRules.at(kind).metric; }
LimitScope scope_of(Limit::Kind kind) { return kKindRules.at(kind).scope; }

Tally& tally_in_qos(Census& census, const std::string& qos, Limit::Kind kind, const std::string& user,
                    const std::string& account) {
  Census::QosTallies& tallies = census.of_qos(qos);
  switch (scope_of(kind)) {
    case LimitScope::each_user: return census.part_of(tallies.by_user, user);
    case LimitScope::each_account: return census.part_of(tallies.by_account, account);
    case LimitScope::all: break;
  }
  return tallies.all;
}

std::vector<Bound> find_bounds(const model::Registry& registry, Census& census, const Capacity& capacity,
                               const Authorities& authorities) {
  BoundFinder finder(census, capacity, authorities);
  if (has_flag(authorities.qos, pb::Qos::OVER_PARTITION_QOS)) finder.add_qos(authorities.qos);
  finder.add_qos(authorities.partition_qos);
  finder.add_qos(authorities.qos);
  const pb::Association* own = authorities.association;
  if (own == nullptr) return finder.take();
  for (const auto& [limit, source] : model::limits_of(registry, *own))
    finder.add_association(*own, *limit, *source);
  for (const auto* above = registry.parent_of(*own); above != nullptr; above = registry.parent_of(*above)) {
    for (const Limit& limit : above->limits()) {
      if (model::describe(limit.kind()).is_for_group) finder.add_association(*above, limit, *above);
    }
  }
  return finder.take();
}

}  // namespace allot::sched
