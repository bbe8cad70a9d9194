#include <algorithm>
#include <unordered_map>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/show/entities.h"
#include "cli/slurm/show/record.h"
#include "cli/slurm/view/node_view.h"

namespace allot::cli::show {
namespace {

using enum Place;

struct ShownNode {
  const pb::NodeView& view;
  const pb::NodeSpec& spec;
  const pb::NodeRecord& record;
  const pb::Hardware& hardware;
  const std::vector<std::string>& tracked_tres;
};
using Node = const ShownNode&;

Value node_time(std::int64_t ms) { return view::timestamp(view::time_if(ms > 0, ms), "None"); }

Value node_features(Node node) { return view::or_null(join(node.spec.features())); }

Value node_reason(Node node) {
  const pb::NodeRecord& record = node.record;
  if (record.reason().empty() || !record.has_reason_ms()) return unless_empty(record.reason());
  return fmt::format("{} [{}@{}]", record.reason(), view::or_else(record.reason_user(), "Unknown"),
                     view::timestamp(from_ms(record.reason_ms())).text());
}

constexpr Key<ShownNode> kNodeKeys[] = {
    {new_line, "NodeName", [](Node n) { return n.spec.name(); }},
    {same_line, "Arch", [](Node n) { return unless_empty(n.hardware.architecture()); }},
    {same_line, "CoresPerSocket", [](Node n) { return n.spec.cores_per_socket(); }},
    {new_line, "CPUAlloc", [](Node n) { return n.view.allocated_cpus(); }},
    {same_line, "CPUEfctv", [](Node n) { return n.spec.cpus(); }},
    {same_line, "CPUTot", [](Node n) { return n.spec.cpus(); }},
    {same_line, "CPULoad",
     [](Node n) { return n.view.has_load() ? view::load_text(n.view.load().cpu_load_hundredths()) : "N/A"; }},
    {new_line, "AvailableFeatures", node_features},
    {new_line, "ActiveFeatures", node_features},
    {new_line, "Gres", [](Node n) { return view::or_null(view::node_gres(n.view)); }},
    {detail_line, "GresDrain", [](Node n) { return only_if(!n.spec.gres().empty(), "N/A"); }},
    {detail_line, "GresUsed", [](Node n) { return unless_empty(view::node_gres_used(n.view)); }},
    {new_line, "NodeAddr", [](Node n) { return view::node_address(n.view); }},
    {same_line, "NodeHostName", [](Node n) { return view::node_hostname(n.view); }},
    {same_line, "Version", [](Node n) { return unless_empty(n.hardware.agent_version()); }},
    {new_line, "OS", [](Node n) { return unless_empty(n.hardware.operating_system()); }},
    {new_line, "RealMemory", [](Node n) { return n.spec.memory_mib(); }},
    {same_line, "AllocMem", [](Node n) { return n.view.allocated_memory_mib(); }},
    {same_line, "FreeMem",
     [](Node n) { return n.view.has_load() ? std::to_string(n.view.load().free_memory_mib()) : "N/A"; }},
    {same_line, "Sockets", [](Node n) { return n.spec.sockets(); }},
    {same_line, "Boards", [](Node n) { return n.spec.boards(); }},
    {new_line, "MemSpecLimit",
     [](Node n) { return only_if(n.spec.reserved_memory_mib() > 0, n.spec.reserved_memory_mib()); }},
    {new_line, "State", [](Node n) { return view::NodeState::of(n.view).full_name(); }},
    {same_line, "ThreadsPerCore", [](Node n) { return n.spec.threads_per_core(); }},
    {same_line, "TmpDisk", [](Node n) { return n.spec.tmp_disk_mib(); }},
    {same_line, "Weight", [](Node n) { return n.spec.weight(); }},
    {same_line, "Owner", "N/A"},
    {same_line, "MCS_label", "N/A"},
    {new_line, "Partitions", [](Node n) { return unless_empty(join(n.view.partitions())); }},
    {new_line, "BootTime", [](Node n) { return node_time(n.hardware.boot_ms()); }},
    {same_line, "SlurmdStartTime", [](Node n) { return node_time(n.hardware.agent_start_ms()); }},
    {new_line, "LastBusyTime", [](Node n) { return node_time(n.view.last_busy_ms()); }},
    {same_line, "ResumeAfterTime", [](Node n) { return node_time(n.record.resume_ms()); }},
    {new_line, "CfgTRES", [](Node n) { return view::node_tres(n.view, n.tracked_tres, false); }},
    {new_line, "AllocTRES", [](Node n) { return view::node_tres(n.view, n.tracked_tres, true); }},
    {new_line, "CurrentWatts", "0"},
    {same_line, "AveWatts", "0"},
    {new_line, "Reason", node_reason},
    {new_line, "ReservationName", [](Node n) { return unless_empty(n.view.reservation()); }},
    {new_line, "Comment", [](Node n) { return unless_empty(n.record.comment()); }},
    {new_line, "Extra", [](Node n) { return unless_empty(n.record.extra()); }},
};

}  // namespace

int show_nodes(const Query& query) {
  const auto names = expand_hostlist(query.name.value_or(""));
  if (!names) return report_error("scontrol", names.error().message);
  const auto cluster = view::load_cluster(query.client);
  if (!cluster) return listing::report_failed_call("slurm_load_node", cluster.error());
  const auto nodes = view::load_nodes(query.client, query.name);
  if (!nodes) return listing::report_failed_call("slurm_load_node", nodes.error());

  const auto& tracked_list = cluster->cluster_view().tracked_tres();
  const std::vector<std::string> tracked(tracked_list.begin(), tracked_list.end());
  const auto print_node = [&](const pb::NodeView& node) {
    const ShownNode shown{node, node.spec(), node.record(), node.hardware(), tracked};
    print(Record(query.style).add(kNodeKeys, shown).text());
  };
  if (!query.name) {
    for (const pb::NodeView& node : *nodes) {
      if (query.style.future || view::NodeState::of(node).base != view::NodeState::Base::future)
        print_node(node);
    }
    return nodes->empty() ? report_none(query, "nodes") : 0;
  }
  std::unordered_map<std::string_view, const pb::NodeView*> by_name;
  for (const pb::NodeView& node : *nodes) by_name[node.spec().name()] = &node;
  int status = 0;
  for (const std::string& name : *names) {
    if (const auto found = by_name.find(name); found != by_name.end()) {
      print_node(*found->second);
    } else {
      status = report_not_found(query, "Node", name);
    }
  }
  return status;
}

int show_aliases(const Query& query) {
  const auto nodes = view::load_nodes(query.client, std::nullopt);
  if (!nodes) return listing::report_failed_call("slurm_load_node", nodes.error());
  const std::string host = query.name.value_or(short_hostname());
  std::vector<std::string> names;
  for (const pb::NodeView& node : *nodes) {
    if (view::node_hostname(node) == host) names.push_back(node.spec().name());
  }
  print(join(names, " ") + "\n");
  return 0;
}

int show_daemons(const Query& query) {
  const auto cluster = view::load_cluster(query.client);
  if (!cluster) return listing::report_failed_call("slurm_load_ctl_conf", cluster.error());
  // An agent belongs wherever this command works, since it relayed the question.
  const pb::ClusterView& seen = cluster->cluster_view();
  const std::string host = short_hostname();
  const bool controls = seen.controller_host() == host ||
                        std::ranges::count(seen.controllers(), host, &pb::ControllerView::name) > 0;
  print(controls ? "allot-controller allot-agent\n" : "allot-agent\n");
  return 0;
}

}  // namespace allot::cli::show
