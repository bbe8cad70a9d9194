#include "config/priority_keys.h"

#include <cmath>

#include "base/time.h"
#include "config/account_keys.h"
#include "config/cluster_values.h"

namespace allot::config {
namespace priority {
namespace {

using namespace setting;  // NOLINT(google-build-using-namespace): the tables are written in its words.
using model::PriorityPolicy;
using model::ShareAlgorithm;
using model::UsageReset;
using Cluster = ClusterDraft;
using Entry = Key<Cluster>;

constexpr Verdict kOnlyMultifactor = needless("it matters only with priority/multifactor");

Verdict if_multifactor(const Cluster& cluster, Verdict verdict = {}) {
  return cluster.priority.multifactor ? verdict : kOnlyMultifactor;
}

Result<Verdict> priority_type(Cluster& cluster, std::string_view value) {
  const std::string name = value.empty() ? "multifactor" : plugin_name(value);
  if (name == "multifactor2") return lacking("priority/multifactor is used instead");
  ALLOT_ASSIGN(cluster.priority.multifactor,
               read_choice<bool>(name, {{"multifactor", true}, {"basic", false}}));
  return {};
}

template <auto kField>
Result<Verdict> weight(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.priority.*kField, read_number(value, 0, UINT32_MAX));
  return if_multifactor(cluster);
}

Result<Verdict> tres_weights(Cluster& cluster, std::string_view value) {
  std::vector<model::TresWeight>& weights = cluster.priority.tres_weights;
  for (const std::string_view item : split_list(value)) {
    const std::vector<std::string_view> sides = split(item, '=');
    const std::string name = to_lower(trim(sides[0]));
    const auto amount = sides.size() == 2 ? parse_number<double>(trim(sides[1])) : std::nullopt;
    if (!amount || !std::isfinite(*amount) || std::abs(*amount) > UINT32_MAX)
      return fail("expected TRES=WEIGHT, such as CPU=1000, with a weight up to {}", UINT32_MAX);
    if (!is_tres_name(name))
      return fail("\"{:.60}\" is not one of cpu, mem, node, billing, gres/NAME and license/NAME", name);
    if (std::ranges::count(weights, name, &model::TresWeight::name) > 0)
      return fail("{:.60} is named twice", name);
    weights.push_back({name, *amount});
  }
  return if_multifactor(cluster);
}

template <auto kField, std::uint32_t kLeastMinutes>
Result<Verdict> priority_time(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t minutes, read_minutes(value));
  if (minutes < kLeastMinutes || minutes == kUnlimited)
    return fail("expected a finite time of {} min or more", kLeastMinutes);
  cluster.priority.*kField = std::chrono::minutes{minutes};
  return if_multifactor(cluster);
}

template <auto kField, bool kValue = true>
Result<Verdict> priority_flag(Cluster& cluster, std::string_view value) {
  ALLOT_TRY((turn<&Cluster::priority, kField, kValue>(cluster, value)));
  return if_multifactor(cluster);
}

Result<Verdict> normalize_nothing(Cluster& cluster, std::string_view value) {
  ALLOT_TRY((priority_flag<&PriorityPolicy::normalize_partition, false>(cluster, value)));
  ALLOT_TRY((priority_flag<&PriorityPolicy::normalize_association, false>(cluster, value)));
  ALLOT_TRY((priority_flag<&PriorityPolicy::normalize_qos, false>(cluster, value)));
  return priority_flag<&PriorityPolicy::normalize_tres, false>(cluster, value);
}

// Of two flags that choose, the later in its enumeration wins.
template <auto kField, auto kChoice>
Result<Verdict> share_flag(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  if (is_set) cluster.shares.*kField = std::max(cluster.shares.*kField, kChoice);
  return {};
}

Result<Verdict> half_life(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t minutes, read_minutes(value));
  cluster.shares.half_life = std::chrono::minutes{minutes == kUnlimited ? 0 : minutes};
  return {};
}

constexpr std::array<std::string_view, 7> kResets{"NONE",    "NOW",       "DAILY", "WEEKLY",
                                                  "MONTHLY", "QUARTERLY", "YEARLY"};

Result<Verdict> usage_reset(Cluster& cluster, std::string_view value) {
  const auto* const reset = std::ranges::find(kResets, to_upper(value));
  if (reset == kResets.end()) return fail("expected one of {}", join(kResets, ", "));
  cluster.shares.reset = static_cast<UsageReset>(reset - kResets.begin());
  return {};
}

Result<Verdict> dampening(Cluster& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t factor, read_number(value, 0, kLargestShort));
  cluster.shares.dampening = std::max(factor, 1U);
  if (cluster.shares.algorithm != ShareAlgorithm::fair_tree) return {};
  return needless("it matters only with PriorityFlags=NO_FAIR_TREE");
}

std::string show_half_life(const Cluster& cluster) { return format_long_duration(cluster.shares.half_life); }

std::string show_usage_reset(const Cluster& cluster) {
  return std::string(kResets.at(static_cast<std::size_t>(cluster.shares.reset)));
}

std::string show_dampening(const Cluster& cluster) { return printed(cluster.shares.dampening); }

// Slurm lists the settings of multifactor priority only where it is in use.
template <auto kField>
std::string show_priority(const Cluster& cluster) {
  if (!cluster.priority.multifactor) return "";
  const auto value = cluster.priority.*kField;
  if constexpr (std::is_same_v<decltype(value), const bool>) {
    return value ? "Yes" : "No";
  } else if constexpr (std::is_integral_v<decltype(value)>) {
    return printed(value);
  } else {
    return format_long_duration(value);
  }
}

std::string show_priority_type(const Cluster& cluster) {
  return cluster.priority.multifactor ? "priority/multifactor" : "priority/basic";
}

constexpr Entry kPriorityFlags[] = {
    {"ACCRUE_ALWAYS", priority_flag<&PriorityPolicy::accrue_always>},
    {"SMALL_RELATIVE_TO_TIME", priority_flag<&PriorityPolicy::small_relative_to_time>},
    {"NO_NORMAL_PART", priority_flag<&PriorityPolicy::normalize_partition, false>},
    {"NO_NORMAL_TRES", priority_flag<&PriorityPolicy::normalize_tres, false>},
    {"NO_NORMAL_ALL", normalize_nothing},
    {"NO_NORMAL_ASSOC", priority_flag<&PriorityPolicy::normalize_association, false>},
    {"NO_NORMAL_QOS", priority_flag<&PriorityPolicy::normalize_qos, false>},
    {"CALCULATE_RUNNING", priority_flag<&PriorityPolicy::calculate_running>},
    {"INCR_ONLY", priority_flag<&PriorityPolicy::increase_only>},
    {"NO_FAIR_TREE", share_flag<&model::SharePolicy::algorithm, ShareAlgorithm::classic>},
    {"DEPTH_OBLIVIOUS", share_flag<&model::SharePolicy::algorithm, ShareAlgorithm::depth_oblivious>},
    {"MAX_TRES", share_flag<&model::SharePolicy::billing, model::BillingRule::max>},
    {"MAX_TRES_GRES", share_flag<&model::SharePolicy::billing, model::BillingRule::max_plus_gres>},
    {"FAIR_TREE", needless("Fair Tree is the default")},
    {"TICKET_BASED", lacking("Slurm has dropped it too")},
};

// The type comes before the keys whose class it decides.
constexpr Entry kPriorityKeys[] = {
    Entry{"PriorityType", priority_type}.shows(show_priority_type),
    Entry{"PriorityWeightAge", weight<&PriorityPolicy::age_weight>}.shows(
        show_priority<&PriorityPolicy::age_weight>),
    Entry{"PriorityWeightJobSize", weight<&PriorityPolicy::size_weight>}.shows(
        show_priority<&PriorityPolicy::size_weight>),
    Entry{"PriorityWeightPartition", weight<&PriorityPolicy::partition_weight>}.shows(
        show_priority<&PriorityPolicy::partition_weight>),
    Entry{"PriorityWeightTRES", tres_weights}.shows(kUnset),
    Entry{"PriorityMaxAge", priority_time<&PriorityPolicy::max_age, 0>}.shows(
        show_priority<&PriorityPolicy::max_age>),
    Entry{"PriorityCalcPeriod", priority_time<&PriorityPolicy::period, 1>}.shows(
        show_priority<&PriorityPolicy::period>),
    Entry{"PriorityFavorSmall", priority_flag<&PriorityPolicy::favor_small>}.shows(
        show_priority<&PriorityPolicy::favor_small>),
    Entry{"PriorityFlags", kPriorityFlags}.shows(kUnset),
    Entry{"PriorityWeightAssoc", weight<&PriorityPolicy::association_weight>}.shows(
        show_priority<&PriorityPolicy::association_weight>),
    Entry{"PriorityWeightFairShare", weight<&PriorityPolicy::fair_share_weight>}.shows(
        show_priority<&PriorityPolicy::fair_share_weight>),
    Entry{"PriorityWeightQOS", weight<&PriorityPolicy::qos_weight>}.shows(
        show_priority<&PriorityPolicy::qos_weight>),
    Entry{"PriorityDecayHalfLife", half_life}.shows(show_half_life),
    Entry{"PriorityUsageResetPeriod", usage_reset}.shows(show_usage_reset),
    Entry{"FairShareDampeningFactor", dampening}.shows(show_dampening),
    {"PrioritySiteFactorPlugin", lacking("only scontrol and job_submit.lua set a site factor")},
    {"PrioritySiteFactorParameters", kNoPlugins},
    {"PriorityParameters", kNoPlugins},
};

}  // namespace
}  // namespace priority

Keys<ClusterDraft> priority_keys() { return priority::kPriorityKeys; }

void check_priority(const ClusterDraft& cluster, std::span<const Pair> pairs, Findings& findings) {
  for (const model::TresWeight& tres : cluster.priority.tres_weights) {
    if (tres.weight == 0 || is_requestable(cluster, tres.name)) continue;
    findings.doubt(last_place_of("PriorityWeightTRES", pairs),
                   fmt::format("the weight of {:.60} is ignored: no job can ask for it", tres.name));
  }
}

}  // namespace allot::config
