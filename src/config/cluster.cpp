#include "config/cluster.h"

#include "base/version.h"
#include "config/account_keys.h"
#include "config/priority_keys.h"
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
void show_settings(const ClusterDraft& cluster, const Written& written, model::Config& config) {
  for (const Key<ClusterDraft>& key : cluster_keys()) {
    const std::string value = key.print == nullptr ? "" : key.print(cluster);
    if (!value.empty() && key.repeatable) {
      std::size_t mention = 0;
      for (const std::string_view line : split(value, '\n'))
        show_setting(config, fmt::format("{}[{}]", key.name(), mention++), line);
    } else if (!value.empty()) {
      show_setting(config, key.name(), value);
    } else if (!key.shown.empty()) {
      const auto given = written.find(key.name());
      const bool is_set = key.print == nullptr && given != written.end() && !given->second.empty();
      show_setting(config, key.name(), is_set ? in_form_of(key.shown, given->second) : key.shown);
    }
  }
  show_setting(config, "SLURM_VERSION", kSlurmVersion);
}

}  // namespace

void show_setting(model::Config& config, std::string_view key, std::string_view value) {
  const auto name_of = [](const pb::Setting& setting) { return to_lower(setting.key()); };
  const auto place = std::ranges::upper_bound(config.shown, to_lower(key), {}, name_of);
  pb::Setting& setting = *config.shown.emplace(place);
  setting.set_key(std::string(key));
  setting.set_value(std::string(value));
}

ClusterDraft read_cluster(std::span<const Pair> pairs, std::string folder, bool has_server,
                          model::Config& config, Findings& findings) {
  ClusterDraft cluster;
  cluster.folder = std::move(folder);
  cluster.has_server = has_server;
  Written written;
  KeyReader(cluster_keys(), cluster, findings, &written).read(pairs);
  add_declared_gres_types(config.nodes, cluster.gres_types);
  check_priority(cluster, pairs, findings);
  check_scheduling(cluster, pairs, findings);
  check_accounting(cluster, pairs, findings);
  cluster.node_policy.set_cluster(cluster.cluster_name);
  cluster.node_policy.set_trusts_devices(cluster.trust_node_sizes);
  show_settings(cluster, written, config);
  config.licenses = cluster.licenses;
  config.settings = static_cast<const model::Settings&>(cluster);
  return cluster;
}

}  // namespace allot::config
