#include "config/cluster.h"

#include "base/version.h"
#include "config/scheduling_keys.h"

namespace allot::config {
namespace {

void add_declared_gres_types(std::span<const pb::NodeSpec> nodes, std::vector<std::string>& types) {
  for (const pb::NodeSpec& node : nodes) {
    for (const pb::GresSpec& gres : node.gres()) {
      if (std::ranges::find(types, gres.name()) == types.end()) types.push_back(gres.name());
    }
  }
}

// What the site wrote, with the unit or the plugin prefix that the key's default has.
std::string in_form_of(std::string_view standard, const std::string& written) {
  if (const std::size_t unit = standard.find(' '); unit != std::string_view::npos) {
    return written + std::string(standard.substr(unit));
  }
  const std::size_t slash = standard.find('/');
  if (slash == 0 || slash == std::string_view::npos) return written;
  return std::string(standard.substr(0, slash + 1)) + plugin_name(written);
}

// Only keys whose rows ask for it are listed, so a secret cannot slip in.
std::vector<pb::Setting> shown_settings(const ClusterDraft& cluster, const Written& written) {
  std::vector<pb::Setting> shown;
  const auto add = [&](std::string_view key, std::string_view value) {
    pb::Setting& setting = shown.emplace_back();
    setting.set_key(std::string(key));
    setting.set_value(std::string(value));
  };
  for (const Key<ClusterDraft>& key : cluster_keys()) {
    if (key.print != nullptr) {
      const std::string value = key.print(cluster);
      if (!value.empty()) add(key.repeatable ? fmt::format("{}[0]", key.name()) : key.name(), value);
    } else if (!key.shown.empty()) {
      const auto given = written.find(key.name());
      const bool is_set = given != written.end() && !given->second.empty();
      add(key.name(), is_set ? in_form_of(key.shown, given->second) : key.shown);
    }
  }
  add("SLURM_VERSION", kSlurmVersion);
  std::ranges::sort(shown, {}, [](const pb::Setting& setting) { return to_lower(setting.key()); });
  return shown;
}

}  // namespace

TopologyPlugin read_cluster(std::span<const Pair> pairs, model::Config& config, Findings& findings) {
  ClusterDraft cluster;
  Written written;
  KeyReader(cluster_keys(), cluster, findings, &written).read(pairs);
  if (cluster.controller_address == cluster.controller_host) cluster.controller_address.clear();
  add_declared_gres_types(config.nodes, cluster.gres_types);
  check_scheduling(cluster, pairs, findings);
  cluster.private_data.history = cluster.private_data.jobs;  // Unless slurmdbd.conf says otherwise.
  config.shown = shown_settings(cluster, written);
  config.licenses = cluster.licenses;
  config.settings = static_cast<const model::Settings&>(cluster);
  return cluster.topology_plugin;
}

}  // namespace allot::config
