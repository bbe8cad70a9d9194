#include "api/slurm/nodes.h"

#include <algorithm>
#include <set>

#include "api/reply.h"
#include "api/slurm/common.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/slurm/view/node_view.h"

namespace allot::api::slurm {
namespace {

struct NodeInCluster {
  const pb::NodeView& view;
  const pb::Reply& cluster;
  const std::vector<std::string>& tracked_tres;
};
using Node = const NodeInCluster&;

std::optional<Time> time_unless_zero(std::int64_t ms) { return cli::view::time_if(ms > 0, ms); }

constexpr Field<NodeInCluster> kNodeFields[] = {
    {"name", kText, "Its name", [](Node n, Out out) { out(n.view.spec().name()); }},
    {"address", kText, "NodeAddr", [](Node n, Out out) { out(cli::view::node_address(n.view)); }},
    {"hostname", kText, "NodeHostname", [](Node n, Out out) { out(cli::view::node_hostname(n.view)); }},
    {"state", kNodeStates, "A state, and then any flags",
     [](Node n, Out out) { write_node_state(n.view, out); }},
    {"architecture", kText, "As its agent reports",
     [](Node n, Out out) { out(n.view.hardware().architecture()); }},
    {"operating_system", kText, "As its agent reports",
     [](Node n, Out out) { out(n.view.hardware().operating_system()); }},
    {"version", kText, "Of its agent", [](Node n, Out out) { out(n.view.hardware().agent_version()); }},
    {"boot_time", kLimit, "When it booted",
     [](Node n, Out out) { out(time_unless_zero(n.view.hardware().boot_ms())); }},
    {"slurmd_start_time", kLimit, "When its agent started",
     [](Node n, Out out) { out(time_unless_zero(n.view.hardware().agent_start_ms())); }},
    {"cluster_name", kText, "The cluster's name", [](Node n, Out out) { out(n.cluster.cluster()); }},
    {"boards", kInteger, "As configured", [](Node n, Out out) { out(n.view.spec().boards()); }},
    {"sockets", kInteger, "On all boards", [](Node n, Out out) { out(n.view.spec().sockets()); }},
    {"cores", kInteger, "In each socket", [](Node n, Out out) { out(n.view.spec().cores_per_socket()); }},
    {"threads", kInteger, "In each core", [](Node n, Out out) { out(n.view.spec().threads_per_core()); }},
    {"cpus", kInteger, "As configured", [](Node n, Out out) { out(n.view.spec().cpus()); }},
    {"effective_cpus", kInteger, "Those that jobs may have",
     [](Node n, Out out) { out(n.view.spec().cpus()); }},
    {"alloc_cpus", kInteger, "Held by jobs", [](Node n, Out out) { out(n.view.allocated_cpus()); }},
    {"alloc_idle_cpus", kInteger, "Held by none",
     [](Node n, Out out) {
       out(n.view.spec().cpus() - std::min(n.view.allocated_cpus(), n.view.spec().cpus()));
     }},
    {"cpu_load", kInteger, "In hundredths; absent until it is reported",
     [](Node n, Out out) {
       if (n.view.has_load()) out(n.view.load().cpu_load_hundredths());
     }},
    {"real_memory", kInteger, "In MiB", [](Node n, Out out) { out(n.view.spec().memory_mib()); }},
    {"specialized_memory", kInteger, "MemSpecLimit",
     [](Node n, Out out) { out(n.view.spec().reserved_memory_mib()); }},
    {"alloc_memory", kInteger, "Held by jobs, in MiB",
     [](Node n, Out out) { out(n.view.allocated_memory_mib()); }},
    {"free_mem", kLimit, "As its agent reports, in MiB",
     [](Node n, Out out) { n.view.has_load() ? out(n.view.load().free_memory_mib()) : out(std::nullopt); }},
    {"temporary_disk", kInteger, "In MiB", [](Node n, Out out) { out(n.view.spec().tmp_disk_mib()); }},
    {"weight", kInteger, "Lighter nodes are used first",
     [](Node n, Out out) { out(n.view.spec().weight()); }},
    {"features", kTexts, "For constraints", [](Node n, Out out) { out.each(n.view.spec().features()); }},
    {"active_features", kTexts, "The same", [](Node n, Out out) { out.each(n.view.spec().features()); }},
    {"gres", kText, "Its generic resources", [](Node n, Out out) { out(cli::view::node_gres(n.view)); }},
    {"gres_used", kText, "Those that jobs hold",
     [](Node n, Out out) { out(cli::view::node_gres_used(n.view)); }},
    {"gres_drained", kText, "N/A", [](Node, Out out) { out("N/A"); }},
    {"tres", kText, "All that it has",
     [](Node n, Out out) { out(cli::view::node_tres(n.view, n.tracked_tres, false)); }},
    {"tres_used", kText, "All that jobs hold",
     [](Node n, Out out) { out(cli::view::node_tres(n.view, n.tracked_tres, true)); }},
    {"partitions", kTexts, "Those that it is in", [](Node n, Out out) { out.each(n.view.partitions()); }},
    {"reservation", kText, "One that is in force on it", [](Node n, Out out) { out(n.view.reservation()); }},
    {"last_busy", kLimit, "When it last had a job",
     [](Node n, Out out) { out(time_unless_zero(n.view.last_busy_ms())); }},
    {"reason", kText, "Why it is out of service", [](Node n, Out out) { out(n.view.record().reason()); }},
    {"reason_changed_at", kLimit, "Since when",
     [](Node n, Out out) { out(time_unless_zero(n.view.record().reason_ms())); }},
    {"reason_set_by_user", kText, "On whose word",
     [](Node n, Out out) { out(n.view.record().reason_user()); }},
    {"resume_after", kLimit, "When it returns to service",
     [](Node n, Out out) { out(time_unless_zero(n.view.record().resume_ms())); }},
    {"comment", kText, "An administrator's note", [](Node n, Out out) { out(n.view.record().comment()); }},
    {"extra", kText, "A second note", [](Node n, Out out) { out(n.view.record().extra()); }},
    {"energy/current_watts", kLimit, "Unset: energy is counted by the job", blank},
    {"port", kInteger, "0: agents dial the controller", blank},
    {"burstbuffer_network_address", kText, kLacking, blank},
    {"cert_flags", kTexts, kLacking, blank},
    {"cpu_binding", kInteger, kLacking, blank},
    {"gpu_spec", kText, kLacking, blank},
    {"instance_id", kText, kLacking, blank},
    {"instance_type", kText, kLacking, blank},
    {"mcs_label", kText, kLacking, blank},
    {"next_state_after_reboot", kTexts, kLacking, blank},
    {"owner", kText, kLacking, blank},
    {"res_cores_per_gpu", kInteger, kLacking, blank},
    {"specialized_cores", kInteger, kLacking, blank},
    {"specialized_cpus", kText, kLacking, blank},
    {"tls_cert_last_renewal", kLimit, kLacking, blank},
    {"topology", kText, kLacking, blank},
};
constexpr Shape<NodeInCluster> kNode{"node", kNodeFields};
constexpr Schema kNodeList = list_of(kNode);

Result<> write_nodes(const Nodes& nodes, Out out) {
  ALLOT_ASSIGN(const auto names, expand_hostlist(nodes.names.value_or("")));
  std::set<std::string_view> missing(names.begin(), names.end());
  ALLOT_ASSIGN(const pb::Reply cluster, cli::view::load_cluster(nodes.controller));
  const auto& tracked_list = cluster.cluster_view().tracked_tres();
  const std::vector<std::string> tracked(tracked_list.begin(), tracked_list.end());

  pb::Request request;
  pb::NodeQuery& query = *request.mutable_node_query();
  if (nodes.names) query.set_nodes(*nodes.names);
  Items items = out.list();
  for (bool more = true; more && !out.has_failed();) {
    ALLOT_ASSIGN(const pb::Reply reply, nodes.controller.call(request));
    more = reply.node_page().has_cursor();
    query.set_cursor(reply.node_page().cursor());
    for (const pb::NodeView& node : reply.node_page().nodes()) {
      missing.erase(node.spec().name());
      const bool is_future = cli::view::NodeState::of(node).base == cli::view::NodeState::Base::future;
      if (!is_future || nodes.with_future || nodes.names) items.next()(kNode, {node, cluster, tracked});
    }
  }
  if (!missing.empty()) return fail(Fault::invalid_node_name, "{}", *missing.begin());
  return {};
}

constexpr Field<Nodes> kNodesFields[] = {
    {"nodes", kNodeList, "In the order of their names",
     [](const Nodes& nodes, Out out) { out.check(write_nodes(nodes, out)); }},
    kLastUpdate<Nodes>,
};

}  // namespace

constinit const Shape<Nodes> kNodesReply = reply("openapi_nodes_resp", kNodesFields);

void write_node_state(const pb::NodeView& node, Out out) {
  const std::string words = cli::view::NodeState::of(node).full_name();
  out.each(split(words, '+'));
}

}  // namespace allot::api::slurm
