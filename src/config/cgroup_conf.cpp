// cgroup.conf. As in Slurm, its limits take effect only with TaskPlugin=task/cgroup.

#include <cmath>

#include "config/node_files.h"
#include "config/values.h"

namespace allot::config {
namespace cgroup {
namespace {

using Policy = pb::CgroupPolicy;

struct Draft {
  const ClusterDraft& cluster;
  Policy& policy;
};

constexpr Verdict kOnlyWithCgroups = needless("it matters only with task/cgroup or proctrack/cgroup");
constexpr Verdict kOnlyWithMemory = needless("it matters only where memory is constrained");

Verdict if_limiting_memory(const Draft& draft) {
  return draft.policy.constrain_memory() || draft.policy.constrain_swap() ? Verdict{} : kOnlyWithMemory;
}

Result<Verdict> plugin(Draft& draft, std::string_view value) {
  const auto version = read_choice<int>(value.empty() ? "autodetect" : plugin_name(value),
                                        {{"autodetect", 0}, {"v1", 1}, {"v2", 2}, {"disabled", -1}});
  ALLOT_TRY(version);
  if (!draft.policy.is_used()) return kOnlyWithCgroups;
  if (*version < 0) draft.policy.Clear();
  if (*version > 0) draft.policy.set_version(*version);
  return {};
}

Result<Verdict> mount_point(Draft& draft, std::string_view value) {
  if (value.empty()) return kChangesNothing;
  if (!value.starts_with('/')) return fail("expected an absolute path");
  if (!draft.policy.is_used()) return kOnlyWithCgroups;
  draft.policy.set_mount_point(std::string(value));
  return {};
}

template <auto kSetter, bool kIsMemory = false>
Result<Verdict> constrain(Draft& draft, std::string_view value) {
  ALLOT_ASSIGN(const bool is_wanted, read_yes_no(value));
  if (!is_wanted) return kChangesNothing;
  if (!draft.cluster.confines) return in_vain("it needs TaskPlugin=task/cgroup in slurm.conf");
  if (!draft.policy.is_used()) return in_vain("CgroupPlugin is disabled");
  if (kIsMemory && !draft.cluster.count_memory)
    return in_vain("it needs SelectTypeParameters that count memory, such as CR_Core_Memory");
  (draft.policy.*kSetter)(true);
  return {};
}

template <auto kSetter>
Result<Verdict> percent(Draft& draft, std::string_view value) {
  constexpr int kMost = 1'000'000;
  if (value.ends_with('%')) value.remove_suffix(1);
  const std::optional<double> share = parse_number<double>(value);
  if (!share || std::isnan(*share) || *share < 0 || *share > kMost)
    return fail("expected a percentage from 0 to {}, such as 100 or 97.5", kMost);
  (draft.policy.*kSetter)(*share);
  return if_limiting_memory(draft);
}

Result<Verdict> least_memory(Draft& draft, std::string_view value) {
  ALLOT_ASSIGN(const std::uint64_t amount, read_mebibytes(value));
  draft.policy.set_min_ram_mib(amount);
  return if_limiting_memory(draft);
}

Result<Verdict> swappiness(Draft& draft, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t amount, read_number(value, 0, 100));
  if (!draft.policy.constrain_swap()) return needless("it matters only where swap is constrained");
  draft.policy.set_swappiness(amount);
  return {};
}

Result<Verdict> signal_children(Draft& /*draft*/, std::string_view value) {
  ALLOT_ASSIGN(const bool is_wanted, read_yes_no(value));
  return is_wanted ? kAlwaysSo : lacking("a signal for a step reaches all of its processes");
}

template <auto kField>
std::string show_flag(const Draft& draft) {
  return (draft.policy.*kField)() ? "yes" : "no";
}

template <auto kField>
std::string show_percent(const Draft& draft) {
  return fmt::format("{:.1f}%", (draft.policy.*kField)());
}

std::string show_plugin(const Draft& draft) {
  return draft.policy.has_version() ? fmt::format("cgroup/v{}", draft.policy.version()) : "autodetect";
}

std::string show_least_memory(const Draft& draft) { return fmt::format("{} MB", draft.policy.min_ram_mib()); }

std::string show_swappiness(const Draft& draft) {
  return draft.policy.has_swappiness() ? std::to_string(draft.policy.swappiness()) : "(null)";
}

using Row = Key<Draft>;

// A key comes after those that decide whether it matters.
constexpr Row kKeys[] = {
    Row{"CgroupPlugin", plugin}.shows(show_plugin),
    {"CgroupMountpoint", mount_point},
    Row{"ConstrainCores", constrain<&Policy::set_constrain_cores>}.shows(show_flag<&Policy::constrain_cores>),
    Row{"ConstrainDevices", constrain<&Policy::set_constrain_devices>}.shows(
        show_flag<&Policy::constrain_devices>),
    Row{"ConstrainRAMSpace", constrain<&Policy::set_constrain_memory, true>}.shows(
        show_flag<&Policy::constrain_memory>),
    Row{"ConstrainSwapSpace", constrain<&Policy::set_constrain_swap, true>}.shows(
        show_flag<&Policy::constrain_swap>),
    Row{"AllowedRAMSpace", percent<&Policy::set_allowed_ram_percent>}.shows(
        show_percent<&Policy::allowed_ram_percent>),
    Row{"AllowedSwapSpace", percent<&Policy::set_allowed_swap_percent>}.shows(
        show_percent<&Policy::allowed_swap_percent>),
    Row{"MaxRAMPercent", percent<&Policy::set_max_ram_percent>}.shows(show_percent<&Policy::max_ram_percent>),
    Row{"MaxSwapPercent", percent<&Policy::set_max_swap_percent>}.shows(
        show_percent<&Policy::max_swap_percent>),
    Row{"MinRAMSpace", least_memory}.shows(show_least_memory),
    Row{"MemorySwappiness", swappiness}.shows(show_swappiness),
    {"SignalChildrenProcesses", signal_children},
    Row{"TaskAffinity", lacking("TaskPlugin=task/affinity binds tasks")}.unless(kOff),
    Row{"ConstrainKmemSpace", lacking("kernel memory has no limit of its own")}.unless(kOff),
    Row{"CgroupJobIdPaths", lacking("the names of cgroups are not Slurm's")}.unless(kOff),
    {"EnableExtraControllers", lacking("only the controllers that Allot uses are enabled")},
    Row{"CgroupSlice|SystemdTimeout|IgnoreSystemd|IgnoreSystemdOnFailure|EnableControllers",
        needless("jobs stay within the cgroup that their agent is given")}
        .repeats(),
    Row{"CgroupAutomount|CgroupReleaseAgentDir|CgroupSubsystems|AllowedDevicesFile|AllowedKmemSpace|"
        "MaxKmemPercent|MinKmemSpace",
        kRetired}
        .repeats(),
};

}  // namespace
}  // namespace cgroup

void read_cgroup_conf(std::span<const Line> lines, const ClusterDraft& cluster, model::Config& config,
                      Findings& findings) {
  std::vector<Pair> pairs;
  for (const Line& line : lines) pairs.insert(pairs.end(), line.begin(), line.end());
  pb::CgroupPolicy& policy = *config.settings.node_policy.mutable_cgroups();
  cgroup::Draft draft{cluster, policy};
  KeyReader<cgroup::Draft>(cgroup::kKeys, draft, findings).read(pairs);
  if (!policy.is_used()) {
    config.settings.node_policy.clear_cgroups();
    return;
  }
  // Processes are tracked without cgroups too, so only a limit is worth draining a node for.
  if (!policy.constrain_cores() && !policy.constrain_devices() && !policy.constrain_memory() &&
      !policy.constrain_swap())
    policy.set_is_optional(true);
  for (const cgroup::Row& key : cgroup::kKeys) {
    if (key.print != nullptr) show_setting(config, key.name(), key.print(draft));
  }
}

}  // namespace allot::config
