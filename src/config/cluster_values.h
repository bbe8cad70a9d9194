#pragma once

#include <string>
#include <string_view>

#include "config/cluster.h"
#include "config/values.h"

// How the cluster-wide keys that are honoured are read and shown. cluster_keys.cpp says which is which.
namespace allot::config::setting {

inline constexpr std::string_view kUnset = "(null)";
inline constexpr Verdict kOnlyWithPower = needless("it matters only with power saving");
inline constexpr Verdict kNoHooks = lacking("the program is not run");
inline constexpr Verdict kOtherPlacement = lacking("placement does not follow this rule");
inline constexpr Verdict kNoSampling =
    lacking("network and file-system use are not sampled, and no profiles are kept");

// No value leaves the default.
template <auto kField>
Result<Verdict> text(ClusterDraft& cluster, std::string_view value) {
  if (!value.empty()) cluster.*kField = value;
  return {};
}

template <auto kField>
Result<Verdict> flag(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.*kField, read_yes_no(value));
  return {};
}

// A flag within one of the cluster's groups of settings.
template <auto kPolicy, auto kField, bool kValue = true>
Result<Verdict> turn(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  cluster.*kPolicy.*kField = is_set == kValue;
  return {};
}

template <auto kField, std::uint32_t kLeast, std::uint32_t kMost>
Result<Verdict> number(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t count, read_number(value, kLeast, kMost));
  cluster.*kField = std::remove_reference_t<decltype(cluster.*kField)>{count};
  return {};
}

template <MemoryKey kKey>
Result<Verdict> memory(ClusterDraft& cluster, std::string_view value) {
  return read_memory_policy(cluster.memory, kKey, value);
}

// CR_Core and its kin. select/linear gives out whole nodes whatever they say.
template <model::CpuUnit kUnit, bool kCountMemory>
Result<Verdict> consumable(ClusterDraft& cluster, std::string_view /*value*/) {
  if (cluster.cpu_unit != model::CpuUnit::node) cluster.cpu_unit = kUnit;
  cluster.count_memory = kCountMemory;
  return {};
}

Result<std::vector<std::uint32_t>> read_exit_codes(std::string_view value);

template <auto kField>
Result<Verdict> exit_codes(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.*kField, read_exit_codes(value));
  return {};
}

Result<Verdict> cluster_name(ClusterDraft& cluster, std::string_view value);
Result<Verdict> controller_port(ClusterDraft& cluster, std::string_view value);
Result<Verdict> log_level(ClusterDraft& cluster, std::string_view value);
Result<Verdict> scheduler_type(ClusterDraft& cluster, std::string_view value);
Result<Verdict> send_user_signal(ClusterDraft& cluster, std::string_view value);
Result<Verdict> select_type(ClusterDraft& cluster, std::string_view value);
Result<Verdict> topology_plugin(ClusterDraft& cluster, std::string_view value);
Result<Verdict> enforce_part_limits(ClusterDraft& cluster, std::string_view value);
Result<Verdict> gres_types(ClusterDraft& cluster, std::string_view value);
Result<Verdict> licenses(ClusterDraft& cluster, std::string_view value);
Result<Verdict> max_job_id(ClusterDraft& cluster, std::string_view value);
Result<Verdict> over_time_limit(ClusterDraft& cluster, std::string_view value);
Result<Verdict> propagate_limits(ClusterDraft& cluster, std::string_view value);
Result<Verdict> propagate_limits_except(ClusterDraft& cluster, std::string_view value);
Result<Verdict> return_to_service(ClusterDraft& cluster, std::string_view value);
Result<Verdict> fast_schedule(ClusterDraft& cluster, std::string_view value);
Result<Verdict> storage_type(ClusterDraft& cluster, std::string_view value);
Result<Verdict> tracked_tres(ClusterDraft& cluster, std::string_view value);

std::string printed(const std::string& value);
std::string printed(std::uint32_t value);
std::string printed(std::chrono::seconds value);
std::string printed(const std::vector<std::string>& values);
std::string printed(const std::vector<std::uint32_t>& values);

// An empty string leaves the key out of `scontrol show config`.
template <auto kField>
std::string show(const ClusterDraft& cluster) {
  return printed(cluster.*kField);
}

std::string printed(const pb::MemoryPolicy& policy, MemoryKey key);

template <MemoryKey kKey>
std::string show_memory(const ClusterDraft& cluster) {
  return printed(cluster.memory, kKey);
}

std::string show_scheduler_type(const ClusterDraft& cluster);
std::string show_select_type(const ClusterDraft& cluster);
std::string show_select_parameters(const ClusterDraft& cluster);
std::string show_topology_plugin(const ClusterDraft& cluster);
std::string show_enforce_part_limits(const ClusterDraft& cluster);
std::string show_licenses(const ClusterDraft& cluster);
std::string show_over_time_limit(const ClusterDraft& cluster);
std::string show_disable_root_jobs(const ClusterDraft& cluster);
std::string show_propagate_limits(const ClusterDraft& cluster);
std::string show_return_to_service(const ClusterDraft& cluster);
std::string show_storage_type(const ClusterDraft& cluster);
std::string show_tracked_tres(const ClusterDraft& cluster);

}  // namespace allot::config::setting
