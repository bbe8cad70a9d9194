#include "config/cluster_values.h"

#include <array>

#include "base/task_set.h"
#include "base/time.h"
#include "config/gres.h"

namespace allot::config::setting {
namespace {

constexpr std::array<std::string_view, 10> kLogLevels{"quiet", "fatal",  "error",  "info",   "verbose",
                                                      "debug", "debug2", "debug3", "debug4", "debug5"};
constexpr std::size_t kErrorLevel = 2;
constexpr std::size_t kDebugLevel = 5;

constexpr std::array<std::string_view, 10> kResourceLimits{"AS",      "CORE",   "CPU",   "DATA", "FSIZE",
                                                           "MEMLOCK", "NOFILE", "NPROC", "RSS",  "STACK"};

// The resource limits that `list` names, or those that it does not.
Result<std::vector<std::string>> select_limits(std::string_view list, bool named) {
  const std::string upper = to_upper(list);
  std::vector<std::string_view> names = split_list(upper);
  for (std::string_view& name : names) {
    constexpr std::string_view kPrefix = "RLIMIT_";
    if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
    if (name != "ALL" && name != "NONE" && std::ranges::count(kResourceLimits, name) == 0) {
      return fail("expected ALL, NONE, or some of {}", join(kResourceLimits));
    }
  }
  std::vector<std::string> selected;
  for (const std::string_view limit : kResourceLimits) {
    const bool listed = std::ranges::count(names, limit) + std::ranges::count(names, "ALL") > 0;
    if (listed == named) selected.emplace_back(limit);
  }
  return selected;
}

}  // namespace

Result<std::vector<std::uint32_t>> read_exit_codes(std::string_view value) {
  if (value.empty()) return {};
  const Result<TaskSet> codes = TaskSet::parse(value);
  if (!codes || codes->last() > UINT8_MAX) return fail("expected exit codes up to 255, such as 1-9,18");
  return codes->to_vector();
}

Result<Verdict> cluster_name(ClusterDraft& cluster, std::string_view value) {
  ALLOT_TRY(check_name(value, "._-"));
  cluster.cluster_name = to_lower(value);
  return {};
}

// Of a range, the first port is enough.
Result<Verdict> controller_port(ClusterDraft& cluster, std::string_view value) {
  if (value.starts_with('[')) value.remove_prefix(1);
  ALLOT_ASSIGN(const std::uint32_t port, read_number(value.substr(0, value.find('-')), 1, UINT16_MAX));
  cluster.controller_port = static_cast<std::uint16_t>(port);
  return {};
}

Result<Verdict> log_level(ClusterDraft& cluster, std::string_view value) {
  auto level = static_cast<std::size_t>(std::ranges::find(kLogLevels, to_lower(value)) - kLogLevels.begin());
  if (const auto number = parse_number<std::size_t>(value)) level = std::min(*number, kLogLevels.size() - 1);
  if (level == kLogLevels.size()) return fail("expected a number or one of {}", join(kLogLevels, ", "));
  cluster.log_level = kLogLevels.at(level);
  cluster.quiet_log = level <= kErrorLevel;
  cluster.debug_log = level >= kDebugLevel;
  return {};
}

Result<Verdict> scheduler_type(ClusterDraft& cluster, std::string_view value) {
  const std::string name = plugin_name(value);
  if (name == "wiki" || name == "wiki2" || name == "hold") return lacking("sched/backfill is used instead");
  ALLOT_ASSIGN(cluster.backfill, read_choice<bool>(name, {{"backfill", true}, {"builtin", false}}));
  return {};
}

Result<Verdict> send_user_signal(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.preemption.send_user_signal, read_yes_no(value));
  return {};
}

Result<Verdict> select_type(ClusterDraft& cluster, std::string_view value) {
  const std::string name = plugin_name(value);
  if (!find_spelling("cray|cray_aries|alps|bluegene|serial", name).empty()) {
    return lacking("select/cons_tres is used instead");
  }
  ALLOT_ASSIGN(const bool linear, read_choice<bool>(name, {{"cons_tres|cons_res", false}, {"linear", true}}));
  if (linear) {
    cluster.cpu_unit = model::CpuUnit::node;
    cluster.count_memory = false;
  }
  return {};
}

Result<Verdict> topology_plugin(ClusterDraft& cluster, std::string_view value) {
  using enum TopologyPlugin;
  const std::string name = value.empty() ? "flat" : plugin_name(value);
  if (!find_spelling("ring|torus3d|3d_torus|hypercube|node_rank", name).empty()) return kOtherTopology;
  const auto choice =
      read_choice<TopologyPlugin>(name, {{"flat|default|none", flat}, {"tree", tree}, {"block", block}});
  ALLOT_ASSIGN(cluster.topology_plugin, choice);
  return {};
}

Result<Verdict> enforce_part_limits(ClusterDraft& cluster, std::string_view value) {
  using enum model::PartitionEnforcement;
  const auto choice = read_choice<model::PartitionEnforcement>(
      value, {{"NO|false|down|0", no}, {"ANY|yes|true|up|1", any}, {"ALL", all}});
  ALLOT_ASSIGN(cluster.enforce_partition_limits, choice);
  return {};
}

Result<Verdict> gres_types(ClusterDraft& cluster, std::string_view value) {
  for (const std::string_view item : split_list(value)) {
    ALLOT_ASSIGN(std::string name, read_gres_name(item));
    if (std::ranges::count(cluster.gres_types, name) == 0) cluster.gres_types.push_back(std::move(name));
  }
  return {};
}

// `name[:count],...`, where old files have `*` for the colon and `;` for the comma.
Result<Verdict> licenses(ClusterDraft& cluster, std::string_view value) {
  std::string list(value);
  std::ranges::replace(list, ';', ',');
  for (const std::string_view item : split_list(list)) {
    const std::string_view name = item.substr(0, item.find_first_of(":*"));
    ALLOT_TRY(check_name(name, "._-+@/"));
    ALLOT_ASSIGN(const std::uint32_t count, read_number(name == item ? "1" : item.substr(name.size() + 1)));
    const auto earlier = std::ranges::find(cluster.licenses, name, &model::License::name);
    if (earlier == cluster.licenses.end()) {
      cluster.licenses.push_back({std::string(name), count});
    } else {
      earlier->count += count;
    }
  }
  return {};
}

Result<Verdict> max_job_id(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.max_job_id, read_number(value, cluster.first_job_id + 1));
  return {};
}

Result<Verdict> over_time_limit(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.over_time_limit_minutes, read_limit(value, kLargestShort));
  return {};
}

Result<Verdict> propagate_limits(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.unpropagated_limits, select_limits(value.empty() ? "ALL" : value, false));
  return {};
}

Result<Verdict> propagate_limits_except(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(cluster.unpropagated_limits, select_limits(value, true));
  return {};
}

Result<Verdict> return_to_service(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t policy, read_number(value, 0, 2));
  cluster.return_to_service = static_cast<model::ReturnToService>(policy);
  return {};
}

Result<Verdict> fast_schedule(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t mode, read_number(value, 0, 2));
  if (mode == 0) return lacking("nodes are scheduled by their declared sizes, not their measured ones");
  if (mode == 1) return needless("nodes are always scheduled by their declared sizes");
  cluster.trust_node_sizes = true;
  return {};
}

Result<Verdict> storage_type(ClusterDraft& cluster, std::string_view value) {
  const auto is_database = read_choice<bool>(
      plugin_name(value), {{"slurmdbd|mysql|pgsql", true}, {"none|filetxt|ctld_relay", false}});
  if (!value.empty()) {
    ALLOT_ASSIGN(cluster.accounting_configured, is_database);
  }
  return cluster.accounting_configured ? Verdict{} : needless("history is always kept");
}

Result<Verdict> tracked_tres(ClusterDraft& cluster, std::string_view value) {
  for (const std::string_view item : split_list(value)) cluster.tracked_tres.push_back(to_lower(item));
  return {};
}

std::string printed(const std::string& value) { return value.empty() ? std::string(kUnset) : value; }

std::string printed(std::uint32_t value) { return std::to_string(value); }

std::string printed(std::chrono::seconds value) { return fmt::format("{} sec", value.count()); }

std::string printed(const std::vector<std::string>& values) { return printed(join(values)); }

std::string printed(const std::vector<std::uint32_t>& values) {
  std::vector<std::string> numbers;
  numbers.reserve(values.size());
  for (const std::uint32_t value : values) numbers.push_back(printed(value));
  return printed(numbers);
}

// Of an amount per CPU and one per node, Slurm lists the first if it is set, and else the second.
std::string printed(const pb::MemoryPolicy& policy, MemoryKey key) {
  const auto if_set = [](std::uint64_t amount) { return amount == 0 ? "" : std::to_string(amount); };
  const auto per_node = [](std::uint64_t amount, std::uint64_t per_cpu) -> std::string {
    if (per_cpu != 0) return "";
    return amount == 0 ? "UNLIMITED" : std::to_string(amount);
  };
  switch (key) {
    case MemoryKey::default_per_cpu: return if_set(policy.default_per_cpu_mib());
    case MemoryKey::default_per_gpu: return if_set(policy.default_per_gpu_mib());
    case MemoryKey::max_per_cpu: return if_set(policy.max_per_cpu_mib());
    case MemoryKey::default_per_node:
      return per_node(policy.default_per_node_mib(), policy.default_per_cpu_mib());
    case MemoryKey::max_per_node: return per_node(policy.max_per_node_mib(), policy.max_per_cpu_mib());
  }
  return {};
}

std::string show_scheduler_type(const ClusterDraft& cluster) {
  return cluster.backfill ? "sched/backfill" : "sched/builtin";
}

std::string show_select_type(const ClusterDraft& cluster) {
  return cluster.cpu_unit == model::CpuUnit::node ? "select/linear" : "select/cons_tres";
}

std::string show_select_parameters(const ClusterDraft& cluster) {
  constexpr std::array kUnits{"CR_CPU", "CR_CORE", "CR_SOCKET", "CR"};
  std::string text = kUnits.at(static_cast<std::size_t>(cluster.cpu_unit));
  if (cluster.count_memory) text += "_MEMORY";
  if (text == "CR") text = "NONE";
  if (cluster.one_task_per_core) text += ",CR_ONE_TASK_PER_CORE";
  if (cluster.fill_sockets) text += ",CR_CORE_DEFAULT_DIST_BLOCK";
  if (cluster.least_loaded_first) text += ",CR_LLN";
  if (cluster.pack_nodes) text += ",CR_PACK_NODES";
  if (cluster.enforce_binding) text += ",ENFORCE_BINDING_GRES";
  return text.starts_with("NONE,") ? text.substr(text.find(',') + 1) : text;
}

std::string show_topology_plugin(const ClusterDraft& cluster) {
  constexpr std::array kPlugins{"topology/flat", "topology/tree", "topology/block"};
  return kPlugins.at(static_cast<std::size_t>(cluster.topology_plugin));
}

std::string show_enforce_part_limits(const ClusterDraft& cluster) {
  return std::array{"NO", "ANY", "ALL"}.at(static_cast<std::size_t>(cluster.enforce_partition_limits));
}

std::string show_licenses(const ClusterDraft& cluster) {
  std::vector<std::string> items;
  items.reserve(cluster.licenses.size());
  for (const model::License& license : cluster.licenses)
    items.push_back(fmt::format("{}:{}", license.name, license.count));
  return printed(items);
}

std::string show_over_time_limit(const ClusterDraft& cluster) {
  const std::uint32_t minutes = cluster.over_time_limit_minutes;
  return minutes == kUnlimited ? "UNLIMITED" : fmt::format("{} min", minutes);
}

std::string show_disable_root_jobs(const ClusterDraft& cluster) {
  return cluster.disable_root_jobs ? "Yes" : "No";
}

std::string show_propagate_limits(const ClusterDraft& cluster) {
  return std::string(cluster.unpropagated_limits.empty() ? "ALL" : kUnset);
}

std::string show_return_to_service(const ClusterDraft& cluster) {
  return printed(static_cast<std::uint32_t>(cluster.return_to_service));
}

std::string show_storage_type(const ClusterDraft& cluster) {
  return cluster.accounting_configured ? "accounting_storage/slurmdbd" : "accounting_storage/none";
}

std::string show_tracked_tres(const ClusterDraft& cluster) {
  std::vector<std::string_view> names{"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"};
  for (const std::string& name : cluster.tracked_tres) {
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  return join(names);
}

}  // namespace allot::config::setting
