#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/cluster_values.h"

// How the keys of running_keys.cpp are read and shown.
namespace allot::config::running {

using setting::kUnset;
using setting::printed;
using setting::turn;

// A program's absolute path, or nothing if the value names none.
std::string program_path(const ClusterDraft& cluster, std::string_view value);

// The same as a glob, in which only the value's own wildcards count.
std::string program_pattern(const ClusterDraft& cluster, std::string_view value);

// Seconds, or nothing for 0 and UNLIMITED.
Result<std::optional<std::uint32_t>> read_timeout(std::string_view value);

template <auto kField>
Result<Verdict> step_text(ClusterDraft& cluster, std::string_view value) {
  if (!value.empty()) cluster.steps.*kField = value;
  return {};
}

template <auto kField>
Result<Verdict> step_program(ClusterDraft& cluster, std::string_view value) {
  cluster.steps.*kField = program_path(cluster, value);
  return {};
}

template <auto kField, std::uint32_t kLeast>
Result<Verdict> step_number(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.steps.*kField, read_number(value, kLeast));
  return {};
}

template <auto kField>
std::string show_step(const ClusterDraft& cluster) {
  return printed(cluster.steps.*kField);
}

template <auto kField>
Result<Verdict> add_controller_hook(ClusterDraft& cluster, std::string_view value) {
  std::string pattern = program_pattern(cluster, value);
  if (!pattern.empty()) (cluster.controller_hooks.*kField).push_back(std::move(pattern));
  return {};
}

template <auto kField>
std::string show_controller_hooks(const ClusterDraft& cluster) {
  return join(cluster.controller_hooks.*kField, "\n");
}

template <auto kField>
Result<Verdict> hook_program(ClusterDraft& cluster, std::string_view value) {
  std::string path = program_path(cluster, value);
  if (!path.empty()) *(cluster.node_policy.mutable_hooks()->*kField)() = std::move(path);
  return {};
}

template <auto kField>
std::string show_hook(const ClusterDraft& cluster) {
  return printed((cluster.node_policy.hooks().*kField)());
}

template <bool kProlog, bool kEpilog>
Result<Verdict> hook_timeout(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const auto seconds, read_timeout(value));
  pb::HookPolicy& hooks = *cluster.node_policy.mutable_hooks();
  if (kProlog) seconds ? hooks.set_prolog_timeout_seconds(*seconds) : hooks.clear_prolog_timeout_seconds();
  if (kEpilog) seconds ? hooks.set_epilog_timeout_seconds(*seconds) : hooks.clear_epilog_timeout_seconds();
  return {};
}

// 0 leaves the default.
template <auto kSetter>
Result<Verdict> health_seconds(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t seconds, read_number(value, 0, UINT16_MAX));
  if (seconds != 0) (cluster.node_policy.mutable_health()->*kSetter)(seconds);
  return {};
}

template <auto kField>
std::string show_health_seconds(const ClusterDraft& cluster) {
  return printed(std::chrono::seconds{(cluster.node_policy.health().*kField)()});
}

Result<Verdict> process_tracking(ClusterDraft& cluster, std::string_view value);
Result<Verdict> task_affinity(ClusterDraft& cluster, std::string_view value);
Result<Verdict> task_cgroup(ClusterDraft& cluster, std::string_view value);
Result<Verdict> add_default_binding(ClusterDraft& cluster, std::string_view word);
Result<Verdict> autobind(ClusterDraft& cluster, std::string_view value);
Result<Verdict> oom_kills_step(ClusterDraft& cluster, std::string_view value);
Result<Verdict> namespace_type(ClusterDraft& cluster, std::string_view value);
Result<Verdict> sampling(ClusterDraft& cluster, std::string_view value);
Result<Verdict> skip_gpu_use(ClusterDraft& cluster, std::string_view value);
Result<Verdict> energy_type(ClusterDraft& cluster, std::string_view value);
Result<Verdict> add_prolog(ClusterDraft& cluster, std::string_view value);
Result<Verdict> add_epilog(ClusterDraft& cluster, std::string_view value);
Result<Verdict> contain(ClusterDraft& cluster, std::string_view value);
Result<Verdict> run_in_job(ClusterDraft& cluster, std::string_view value);
Result<Verdict> serial_hooks(ClusterDraft& cluster, std::string_view value);
Result<Verdict> x11_flag(ClusterDraft& cluster, std::string_view value);
Result<Verdict> unkillable_timeout(ClusterDraft& cluster, std::string_view value);
Result<Verdict> health_program(ClusterDraft& cluster, std::string_view value);
Result<Verdict> health_states(ClusterDraft& cluster, std::string_view value);
Result<Verdict> mpi_default(ClusterDraft& cluster, std::string_view value);
Result<Verdict> inactive_limit(ClusterDraft& cluster, std::string_view value);
Result<Verdict> tree_width(ClusterDraft& cluster, std::string_view value);

std::string show_namespace_type(const ClusterDraft& cluster);
std::string show_sampling(const ClusterDraft& cluster);
std::string show_prologs(const ClusterDraft& cluster);
std::string show_epilogs(const ClusterDraft& cluster);
std::string show_prolog_timeout(const ClusterDraft& cluster);
std::string show_epilog_timeout(const ClusterDraft& cluster);
std::string show_unkillable_timeout(const ClusterDraft& cluster);
std::string show_health_program(const ClusterDraft& cluster);
std::string show_health_states(const ClusterDraft& cluster);
std::string show_tree_width(const ClusterDraft& cluster);

}  // namespace allot::config::running
