#include "api/accounts/clusters.h"

#include "api/accounts/writing.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/controllers.h"

namespace allot::api::accounts {
namespace {

struct Cluster {
  const std::string& name;
  const pb::Association& root;
  const Leader& leader;
  const std::optional<Machine>& machine;
};
using C = const Cluster&;

constexpr Field<Cluster> kClusterFields[] = {
    {"controller/host", kText, "Its leader, if it has one", [](C it, Out out) { out(it.leader.host); }},
    {"controller/port", kInteger, "Where that listens for agents",
     [](C it, Out out) { out(parse_number<int>(it.leader.port).value_or(0)); }},
    {"flags", kTexts, kLacking, blank},
    {"name", kText, "Its name", [](C it, Out out) { out(it.name); }},
    {"nodes", kText, "A host list. Left out if it has no leader, or its nodes are private",
     [](C it, Out out) {
       if (it.machine) out(fold_hostlist(it.machine->nodes));
     }},
    {"select_plugin", kText, kLacking, blank},
    {"associations/root", kShortAssociation, "The top of its tree",
     [](C it, Out out) { out(kShortAssociation, it.root); }},
    {"rpc_version", kInteger, kLacking, blank},
    {"tres", kTresList, "Its CPUs, memory and nodes, if those are shown",
     [](C it, Out out) {
       if (it.machine) TresCatalog().write(it.machine->tres, out);
     }},
};
constexpr Shape<Cluster> kCluster{"cluster_rec", kClusterFields};
constexpr Schema kClusters = list_of(kCluster);

Result<> write_clusters(const Records& records, Out out) {
  pb::Request request;
  request.mutable_cluster_query()->set_with_settings(true);
  request.mutable_cluster_query()->set_without_capacity(true);
  ALLOT_ASSIGN(const pb::Reply reply, records.ask(std::move(request)));
  std::map<std::string, Leader> leaders = leaders_in(reply);
  std::map<std::string, pb::Association> roots;
  pb::RegistryQuery of_roots;
  of_roots.set_entity(pb::ENTITY_ASSOCIATION);
  add_condition(of_roots, "Account", "root");
  add_condition(of_roots, "User", "");
  ALLOT_TRY(visit_rows(records.ask, std::move(of_roots), [&](const pb::RegistryRow& row) -> Result<> {
    roots[row.entry().association().cluster()] = row.entry().association();
    return {};
  }));
  write_rows(records, pb::ENTITY_CLUSTER, out, [&](const pb::RegistryRow& row, Items& items) {
    const std::string& name = row.entry().cluster().name();
    std::optional<Machine> machine;
    if (leaders.contains(name)) {
      if (Result<Machine> found = ask_for_machine(records.ask, leaders[name])) machine = std::move(*found);
    }
    items.next()(kCluster, {name, roots[name], leaders[name], machine});
  });
  return {};
}

constexpr Field<Records> kClustersFields[] = {
    {"clusters", kClusters, "Those that match",
     [](const Records& it, Out out) { out.check(write_clusters(it, out)); }},
};

constexpr Field<Ping> kPingFields[] = {
    {"hostname", kText, "The controller that answered", [](const Ping& it, Out out) { out(it.host); }},
    {"responding", kBoolean, "True, or there would be no answer", [](const Ping&, Out out) { out(true); }},
    {"latency", kInteger, "In microseconds", [](const Ping& it, Out out) { out(it.latency.count()); }},
    {"primary", kBoolean, "True: only the leader answers", [](const Ping&, Out out) { out(true); }},
};
constexpr Shape<Ping> kPing{"slurmdbd_ping", kPingFields};
constexpr Schema kPings = list_of(kPing);

constexpr Field<Ping> kPingReplyFields[] = {
    {"pings", kPings, "Only one", [](const Ping& it, Out out) { out.each(kPing, std::span(&it, 1)); }},
};

}  // namespace

constinit const Shape<Records> kClustersReply = reply("openapi_clusters_resp", kClustersFields);
constinit const Shape<Ping> kPingReply = reply("openapi_slurmdbd_ping_resp", kPingReplyFields);

std::map<std::string, Leader> leaders_in(const pb::Reply& reply) {
  std::map<std::string, Leader> leaders;
  Leader& own = leaders[reply.cluster()] = {.host = cli::leader_of(reply.cluster_view())};
  for (const pb::Setting& setting : reply.cluster_view().settings()) {
    if (setting.key() == "SlurmctldPort") own.port = setting.value();
  }
  for (const pb::Sibling& sibling : reply.cluster_view().siblings()) {
    if (sibling.has_leader())
      leaders[sibling.name()] = {sibling.leader(), std::to_string(sibling.port()), sibling.name()};
  }
  return leaders;
}

Result<Machine> ask_for_machine(const Ask& ask, const Leader& leader) {
  pb::Request request;
  if (!leader.sibling.empty()) request.set_cluster(leader.sibling);
  request.mutable_node_query();
  Machine machine;
  for (bool has_more = true; has_more;) {
    ALLOT_ASSIGN(const pb::Reply reply, ask(request));
    for (const pb::NodeView& node : reply.node_page().nodes()) {
      machine.nodes.push_back(node.spec().name());
      machine.tres["cpu"] += node.spec().cpus();
      machine.tres["mem"] += node.spec().memory_mib();
    }
    has_more = reply.node_page().has_cursor();
    request.mutable_node_query()->set_cursor(reply.node_page().cursor());
  }
  machine.tres["node"] = machine.nodes.size();
  return machine;
}

Result<Ping> ping(const Ask& ask) {
  pb::Request request;
  request.mutable_cluster_query()->set_without_capacity(true);
  const auto began = std::chrono::steady_clock::now();
  ALLOT_ASSIGN(const pb::Reply reply, ask(std::move(request)));
  return Ping{reply.cluster(), cli::leader_of(reply.cluster_view()),
              std::chrono::ceil<std::chrono::microseconds>(std::chrono::steady_clock::now() - began)};
}

}  // namespace allot::api::accounts
