#include "config/load.h"

#include <unistd.h>

#include "config/check.h"
#include "config/cluster.h"
#include "config/companions.h"
#include "config/database_conf.h"
#include "config/files.h"
#include "config/gres.h"
#include "config/node_files.h"
#include "config/nodes.h"
#include "config/partitions.h"
#include "config/store_keys.h"
#include "config/topology.h"

namespace allot::config {
namespace {

// slurm.conf's lines by kind, so that the order of kinds in the file does not matter.
struct SortedLines {
  std::vector<Pair> cluster;
  std::vector<Line> nodes;
  std::vector<Line> node_sets;
  std::vector<Line> down_nodes;
  std::vector<Line> partitions;
  std::vector<Line> power_actions;
  std::vector<Line> front_ends;
};

constexpr std::pair<std::string_view, std::vector<Line> SortedLines::*> kLineKinds[] = {
    {"NodeName", &SortedLines::nodes},
    {"NodeSet", &SortedLines::node_sets},
    {"DownNodes", &SortedLines::down_nodes},
    {"PartitionName", &SortedLines::partitions},
    {"PowerAction", &SortedLines::power_actions},
    {"FrontendName", &SortedLines::front_ends},
};

auto kind_started_by(std::string_view key) -> std::vector<Line> SortedLines::* {
  for (const auto& [name, kind] : kLineKinds) {
    if (equals_any_case(name, key)) return kind;
  }
  return nullptr;
}

// A key that has lost its line, or a line that has lost its kind, must not pass for an unknown key.
Result<> check_cluster_line(const Line& line) {
  std::vector<std::string_view> kinds;
  for (const auto& [name, kind] : kLineKinds) kinds.push_back(name);
  for (const Pair& pair : line) {
    if (find_key(cluster_keys(), pair.key) != nullptr) continue;
    if (equals_any_case(pair.key, kInclude)) return fail("Include needs a file, and a line of its own");
    if (is_node_key(pair.key) || is_partition_key(pair.key)) {
      return fail("{} belongs on a line that starts with {}; is a \\ missing above?", pair.key,
                  is_node_key(pair.key) ? "NodeName" : "PartitionName");
    }
    if (const std::string_view kind = nearest_spelling(kinds, pair.key); !kind.empty()) {
      return fail("unknown key {}; did you mean {}?", pair.key, kind);
    }
  }
  return {};
}

SortedLines sort_lines(std::vector<Line> lines, Findings& findings) {
  SortedLines sorted;
  for (Line& line : lines) {
    const auto misplaced = std::find_if(line.begin() + 1, line.end(),
                                        [](const Pair& pair) { return kind_started_by(pair.key); });
    if (misplaced != line.end()) {
      findings.mistake(misplaced->place, misplaced->key + " must start a line of its own");
    } else if (const auto kind = kind_started_by(line[0].key)) {
      (sorted.*kind).push_back(std::move(line));
    } else if (const Result<> checked = check_cluster_line(line); !checked) {
      findings.mistake(line[0].place, checked.error().message);
    } else {
      std::ranges::move(line, std::back_inserter(sorted.cluster));
    }
  }
  return sorted;
}

// The files beside slurm.conf that shape the cluster.
struct CompanionLines {
  std::vector<Line> gres;
  std::vector<Line> topology;
  std::vector<Line> cgroup;
  std::vector<Line> job_container;
  std::vector<Line> allot;
};

struct CompanionFile {
  std::string_view name;
  std::vector<Line> CompanionLines::* lines;
  bool must_be_readable = false;  // If it is there.
};

constexpr CompanionFile kCompanionFiles[] = {
    {"gres.conf", &CompanionLines::gres, true},   {"topology.conf", &CompanionLines::topology, true},
    {"cgroup.conf", &CompanionLines::cgroup},     {"job_container.conf", &CompanionLines::job_container},
    {"allot.conf", &CompanionLines::allot, true},  // Without its StateStore, a controller would lead alone.
};

model::Config build_config(std::vector<Line> slurm_conf, const CompanionLines& companions, std::string folder,
                           Findings& findings) {
  const SortedLines lines = sort_lines(std::move(slurm_conf), findings);
  model::Config config;
  config.nodes = read_nodes(lines.nodes, findings);
  NodeIndex index(config.nodes);
  for (const Line& line : lines.node_sets) read_node_set(line, index, findings);
  for (const Line& line : lines.down_nodes) read_down_nodes(line, index, config.nodes, findings);
  read_gres_conf(companions.gres, index, config.nodes, findings);
  const ClusterDraft cluster = read_cluster(lines.cluster, std::move(folder),
                                            store_key::names_server(companions.allot), config, findings);
  config.topology = read_topology(companions.topology, cluster.topology_plugin, index, findings);
  read_cgroup_conf(companions.cgroup, cluster, config, findings);
  read_job_container_conf(companions.job_container, cluster, index, config.settings.node_policy, findings);
  read_allot_conf(companions.allot, config.settings, findings);
  config.partitions = read_partitions(lines.partitions, index, config.settings, findings);

  for (const Line& line : lines.power_actions) check_power_action(line, findings);
  for (const Line& line : lines.front_ends) {
    findings.classify(line[0].place, Kind::unsupported, "FrontendName", "Slurm has dropped it too");
  }
  if (lines.nodes.empty()) findings.doubt({}, "no NodeName line declares a node, so no job can run");
  if (lines.partitions.empty()) findings.doubt({}, "no PartitionName line declares a partition");
  return config;
}

Result<CompanionLines> read_companions(FileReader& reader, Findings& findings) {
  CompanionLines companions;
  for (const CompanionFile& file : kCompanionFiles) {
    const std::string path = reader.beside(file.name);
    if (access(path.c_str(), F_OK) != 0) continue;
    Result<std::vector<Line>> lines = reader.read(path);
    if (file.must_be_readable) ALLOT_TRY(lines);
    if (lines) {
      companions.*file.lines = std::move(*lines);
    } else {
      findings.doubt(findings.add_file(path), "none of it is in force: " + lines.error().message);
    }
  }
  return companions;
}

Result<Loaded> accept_report(Report report) {
  Loaded loaded{std::move(report.config)};
  std::vector<std::string> mistakes;
  for (const Finding& finding : report.findings) {
    if (finding.kind == Kind::mistake) mistakes.push_back(describe(finding));
    if (finding.kind == Kind::doubt || finding.kind == Kind::unsupported) {
      loaded.warnings.push_back(describe(finding));
    }
  }
  if (!mistakes.empty()) return fail("{}", join(mistakes, "\n"));
  return loaded;
}

}  // namespace

Result<Report> check(const std::string& path) {
  Findings findings;
  FileReader reader(path, findings);
  ALLOT_ASSIGN(std::vector<Line> slurm_conf, reader.read(path));
  if (slurm_conf.empty() && !findings.has_mistakes()) findings.mistake({}, "the file holds no settings");
  ALLOT_ASSIGN(const CompanionLines companions, read_companions(reader, findings));
  model::Config config = build_config(std::move(slurm_conf), companions, reader.absolute_folder(), findings);
  report_unread_files(reader, config.settings, findings);
  read_database_file(reader, config, findings);
  return Report{std::move(config), std::move(findings).in_order()};
}

Result<Loaded> load(const std::string& path) {
  ALLOT_ASSIGN(Report report, check(path));
  return accept_report(std::move(report));
}

Result<Loaded> load_text(std::string_view slurm_conf, std::string_view gres_conf,
                         std::string_view topology_conf, const NodeFileTexts& more) {
  Findings findings;
  std::vector<Line> lines = parse_lines(slurm_conf, findings.add_file("slurm.conf"), findings);
  const std::string_view texts[] = {gres_conf, topology_conf, more.cgroup_conf, more.job_container_conf,
                                    more.allot_conf};
  CompanionLines companions;
  for (const std::string_view* text = texts; const CompanionFile& file : kCompanionFiles)
    companions.*file.lines = parse_lines(*text++, findings.add_file(std::string(file.name)), findings);
  model::Config config = build_config(std::move(lines), companions, "", findings);
  if (!more.slurmdbd_conf.empty())
    read_database_conf(parse_lines(more.slurmdbd_conf, findings.add_file("slurmdbd.conf"), findings), config,
                       findings);
  return accept_report({std::move(config), std::move(findings).in_order()});
}

}  // namespace allot::config
