#include "config/running_values.h"

#include "base/glob.h"
#include "model/binding.h"
#include "model/mpi.h"

namespace allot::config::running {
namespace {

bool names_nothing(std::string_view value) { return value.empty() || value == kUnset; }

// Whether they are optional is settled once cgroup.conf has been read.
void use_cgroups(ClusterDraft& cluster) { cluster.node_policy.mutable_cgroups()->set_is_used(true); }

std::string printed_timeout(bool is_set, std::uint32_t seconds) {
  return is_set ? printed(std::chrono::seconds{seconds}) : "UNLIMITED";
}

}  // namespace

std::string program_path(const ClusterDraft& cluster, std::string_view value) {
  return names_nothing(value) ? "" : path_within(cluster.folder, value);
}

std::string program_pattern(const ClusterDraft& cluster, std::string_view value) {
  return names_nothing(value) ? "" : path_within(without_wildcards(cluster.folder), value);
}

Result<std::optional<std::uint32_t>> read_timeout(std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t seconds, read_limit(value, UINT16_MAX));
  // The two numbers above kLargestShort are how Slurm prints "not set" and "unlimited".
  return seconds == 0 || seconds > kLargestShort ? std::nullopt : std::optional(seconds);
}

Result<Verdict> process_tracking(ClusterDraft& cluster, std::string_view value) {
  if (plugin_name(value) != "cgroup") return needless("allot-step tracks every process of a job");
  use_cgroups(cluster);
  return {};
}

Result<Verdict> task_affinity(ClusterDraft& cluster, std::string_view /*value*/) {
  cluster.node_policy.set_binds_tasks(true);
  return {};
}

Result<Verdict> task_cgroup(ClusterDraft& cluster, std::string_view /*value*/) {
  cluster.confines = true;
  use_cgroups(cluster);
  return {};
}

Result<Verdict> add_default_binding(ClusterDraft& cluster, std::string_view word) {
  if (!cluster.node_policy.binds_tasks()) return needless("it matters only with TaskPlugin=task/affinity");
  const std::string& earlier = cluster.node_policy.default_cpu_binding();
  std::string words = fmt::format("{}{}{}", earlier, earlier.empty() ? "" : ",", word);
  ALLOT_TRY(model::parse_cpu_binding(words));
  cluster.node_policy.set_default_cpu_binding(std::move(words));
  return {};
}

Result<Verdict> autobind(ClusterDraft& cluster, std::string_view value) {
  if (equals_any_case(value, "none")) return kChangesNothing;
  if (find_spelling("threads|cores|sockets", value).empty())
    return fail("expected Threads, Cores or Sockets");
  return add_default_binding(cluster, "autobind=" + to_lower(value));
}

Result<Verdict> oom_kills_step(ClusterDraft& cluster, std::string_view /*value*/) {
  if (!cluster.confines) return in_vain("it needs TaskPlugin=task/cgroup");
  cluster.node_policy.mutable_cgroups()->set_oom_kills_step(true);
  return {};
}

Result<Verdict> namespace_type(ClusterDraft& cluster, std::string_view value) {
  const std::string name = plugin_name(value);
  if (names_nothing(name) || name == "none") return kChangesNothing;
  if (name != "tmpfs") return lacking("only namespace/tmpfs, with job_container.conf, gives private folders");
  cluster.has_namespaces = true;
  return {};
}

// `30`, or `task=30,energy=0`.
Result<Verdict> sampling(ClusterDraft& cluster, std::string_view value) {
  Verdict verdict;
  for (const std::string_view item : split_list(value)) {
    const std::size_t equals = item.find('=');
    const std::string_view what = equals == std::string_view::npos ? "task" : item.substr(0, equals);
    ALLOT_ASSIGN(const bool is_task,
                 read_choice<bool>(
                     what, {{"task", true}, {"energy", false}, {"network", false}, {"filesystem", false}}));
    ALLOT_ASSIGN(const std::uint32_t seconds, read_number(item.substr(equals + 1)));
    if (is_task) cluster.node_policy.set_sampling_seconds(seconds);
    if (is_task || seconds == 0) continue;
    if (equals_any_case(what, "energy")) {
      cluster.node_policy.set_energy_seconds(seconds);
    } else {
      verdict = setting::kNoSampling;
    }
  }
  return verdict;
}

Result<Verdict> skip_gpu_use(ClusterDraft& cluster, std::string_view /*value*/) {
  cluster.node_policy.set_skips_gpu_use(true);
  return {};
}

Result<Verdict> energy_type(ClusterDraft& cluster, std::string_view value) {
  constexpr std::pair<std::string_view, pb::NodePolicy::EnergySource> kSources[] = {
      {"rapl", pb::NodePolicy::RAPL},
      {"pm_counters", pb::NodePolicy::PM_COUNTERS},
      {"ipmi", pb::NodePolicy::POWER_METER}};
  const std::string name = plugin_name(value);
  if (names_nothing(name) || name == "none") return kChangesNothing;
  for (const auto& [known, source] : kSources) {
    if (name != known) continue;
    cluster.node_policy.set_energy_source(source);
    return {};
  }
  return lacking("energy is read only by rapl, pm_counters or ipmi");
}

Result<Verdict> add_prolog(ClusterDraft& cluster, std::string_view value) {
  std::string pattern = program_pattern(cluster, value);
  if (!pattern.empty()) cluster.node_policy.mutable_hooks()->add_prologs(std::move(pattern));
  return {};
}

Result<Verdict> add_epilog(ClusterDraft& cluster, std::string_view value) {
  std::string pattern = program_pattern(cluster, value);
  if (!pattern.empty()) cluster.node_policy.mutable_hooks()->add_epilogs(std::move(pattern));
  return {};
}

Result<Verdict> contain(ClusterDraft& cluster, std::string_view /*value*/) {
  cluster.node_policy.set_adopts_logins(true);
  return {};
}

Result<Verdict> run_in_job(ClusterDraft& cluster, std::string_view value) {
  cluster.node_policy.mutable_hooks()->set_run_in_job(true);
  return contain(cluster, value);
}

Result<Verdict> serial_hooks(ClusterDraft& cluster, std::string_view /*value*/) {
  cluster.node_policy.mutable_hooks()->set_serial(true);
  return {};
}

Result<Verdict> x11_flag(ClusterDraft& cluster, std::string_view value) {
  ALLOT_TRY(contain(cluster, value));
  return lacking("X11 is not forwarded; the flag only implies Contain");
}

Result<Verdict> unkillable_timeout(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t seconds, read_number(value, 0, UINT16_MAX));
  if (seconds != 0) cluster.node_policy.mutable_hooks()->set_unkillable_seconds(seconds);
  return {};
}

Result<Verdict> health_program(ClusterDraft& cluster, std::string_view value) {
  std::string path = program_path(cluster, value);
  if (!path.empty()) cluster.node_policy.mutable_health()->set_program(std::move(path));
  return {};
}

// A node knows only whether it has jobs, so the finer states are rounded to those two.
Result<Verdict> health_states(ClusterDraft& cluster, std::string_view value) {
  enum State : std::uint8_t {
    idle = 1,
    undrained = 2,
    mixed = 4,
    full = 8,
    cycle = 16,
    start = 32,
    reboot = 64
  };
  unsigned states = 0;
  for (const std::string_view item : split_list(value)) {
    const auto named = read_choice<unsigned>(item, {{"ANY", idle | mixed | full},
                                                    {"IDLE", idle},
                                                    {"NONDRAINED_IDLE", undrained},
                                                    {"MIXED", mixed},
                                                    {"ALLOC", full},
                                                    {"CYCLE", cycle},
                                                    {"START_ONLY", start},
                                                    {"REBOOT_ONLY", reboot}});
    ALLOT_TRY(named);
    states |= *named;
  }
  const auto has = [&](unsigned any) { return (states & any) != 0; };
  if (has(start | reboot) && states != start && states != reboot)
    return fail("START_ONLY and REBOOT_ONLY each stand alone");
  if (!has(idle | undrained | mixed | full)) states |= idle | mixed | full;
  pb::HealthPolicy& health = *cluster.node_policy.mutable_health();
  health.set_when_idle(has(idle | undrained));
  health.set_when_busy(has(mixed | full));
  health.set_spread(has(cycle));
  health.set_only_at_start(has(start | reboot));
  if (has(reboot)) return lacking("the program runs whenever an agent starts, as with START_ONLY");
  if (has(mixed) != has(full)) return lacking("ALLOC and MIXED each stand for both");
  if (has(undrained) && !has(idle)) return lacking("the program runs on drained nodes too, as with IDLE");
  return {};
}

Result<Verdict> mpi_default(ClusterDraft& cluster, std::string_view value) {
  const Result<model::MpiKind> kind = model::find_mpi_kind(names_nothing(value) ? "" : to_lower(value));
  if (!kind) return lacking("the kinds of MPI are pmi2 and pmix, so the default is none");
  if (!kind->server.empty()) cluster.steps.mpi_default = kind->name;
  return {};
}

Result<Verdict> inactive_limit(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const auto seconds, read_timeout(value));
  if (!seconds) return needless("a job ends when its srun or salloc has been out of reach for two minutes");
  cluster.steps.client_grace = std::chrono::seconds{*seconds};
  return {};
}

Result<Verdict> tree_width(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t width, read_limit(value, UINT16_MAX));
  if (width != 0) cluster.node_policy.set_tree_width(std::min(width, kLargestShort));
  return {};
}

std::string show_namespace_type(const ClusterDraft& cluster) {
  return std::string(cluster.has_namespaces ? "namespace/tmpfs" : kUnset);
}

std::string show_sampling(const ClusterDraft& cluster) {
  return printed(cluster.node_policy.sampling_seconds());
}

std::string show_prologs(const ClusterDraft& cluster) {
  return join(cluster.node_policy.hooks().prologs(), "\n");
}

std::string show_epilogs(const ClusterDraft& cluster) {
  return join(cluster.node_policy.hooks().epilogs(), "\n");
}

std::string show_prolog_timeout(const ClusterDraft& cluster) {
  const pb::HookPolicy& hooks = cluster.node_policy.hooks();
  return printed_timeout(hooks.has_prolog_timeout_seconds(), hooks.prolog_timeout_seconds());
}

std::string show_epilog_timeout(const ClusterDraft& cluster) {
  const pb::HookPolicy& hooks = cluster.node_policy.hooks();
  return printed_timeout(hooks.has_epilog_timeout_seconds(), hooks.epilog_timeout_seconds());
}

std::string show_unkillable_timeout(const ClusterDraft& cluster) {
  return printed(std::chrono::seconds{cluster.node_policy.hooks().unkillable_seconds()});
}

std::string show_health_program(const ClusterDraft& cluster) {
  return printed(cluster.node_policy.health().program());
}

std::string show_health_states(const ClusterDraft& cluster) {
  const pb::HealthPolicy& health = cluster.node_policy.health();
  if (health.only_at_start()) return "START_ONLY";
  const std::string_view states = !health.when_busy() ? "IDLE" : health.when_idle() ? "ANY" : "ALLOC,MIXED";
  return fmt::format("{}{}", states, health.spread() ? ",CYCLE" : "");
}

std::string show_tree_width(const ClusterDraft& cluster) { return printed(cluster.node_policy.tree_width()); }

}  // namespace allot::config::running
