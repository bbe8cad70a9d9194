#include "cli/slurm/sinfo/json.h"

#include "api/slurm/nodes.h"
#include "api/slurm/partitions.h"
#include "base/text.h"
#include "cli/json/json.h"
#include "cli/slurm/sinfo/measures.h"

namespace allot::cli::sinfo {
namespace {

using api::blank;
using api::kInteger;
using api::kLimit;
using api::kText;
using api::kTexts;
using api::Out;

struct JsonLine {
  const Group& nodes;
  const pb::Reply& cluster;
};

struct JsonLines {
  std::span<const Group> lines;
  const pb::Reply& cluster;
};

std::optional<std::uint64_t> most_if_any(Range range) {
  return range.least ? std::optional(range.most) : std::nullopt;
}

std::string node_name(Node node) { return node.spec().name(); }

template <std::string (*kName)(Node)>
void write_names(const JsonLine& line, Out out) {
  api::Items names = out.list();
  for (const Roster::Kind& kind : line.nodes.kinds) names.next()(kName(*kind.example));
}

void write_partition(const JsonLine& line, Out out) {
  for (const pb::ClusterView::PartitionView& entry : line.cluster.cluster_view().partitions()) {
    if (&entry.partition() == line.nodes.partition)
      out(api::slurm::kPartitionInfo, {entry.partition(), entry, line.cluster});
  }
}

constexpr api::Field<JsonLine> kLineFields[] = {
    {"partition", api::slurm::kPartitionInfo, "Its partition", write_partition},
    {"node/state", api::slurm::kNodeStates, "That its nodes are in",
     [](const JsonLine& l, Out out) {
       l.nodes.kinds.empty() ? api::write_blank(out) : api::slurm::write_node_state(first(l.nodes), out);
     }},
    {"nodes/allocated", kInteger, "With jobs",
     [](const JsonLine& l, Out out) { out(tally_nodes(l.nodes).allocated); }},
    {"nodes/idle", kInteger, "In service, with none",
     [](const JsonLine& l, Out out) { out(tally_nodes(l.nodes).idle); }},
    {"nodes/other", kInteger, "Out of service",
     [](const JsonLine& l, Out out) { out(tally_nodes(l.nodes).other); }},
    {"nodes/total", kInteger, "All", [](const JsonLine& l, Out out) { out(tally_nodes(l.nodes).total()); }},
    {"nodes/nodes", kTexts, "Their names", write_names<node_name>},
    {"nodes/hostnames", kTexts, "Their host names", write_names<view::node_hostname>},
    {"nodes/addresses", kTexts, "Their addresses", write_names<view::node_address>},
    {"cpus/allocated", kInteger, "Held by jobs",
     [](const JsonLine& l, Out out) { out(tally_cpus(l.nodes).allocated); }},
    {"cpus/idle", kInteger, "Free", [](const JsonLine& l, Out out) { out(tally_cpus(l.nodes).idle); }},
    {"cpus/other", kInteger, "Out of service",
     [](const JsonLine& l, Out out) { out(tally_cpus(l.nodes).other); }},
    {"cpus/total", kInteger, "All", [](const JsonLine& l, Out out) { out(tally_cpus(l.nodes).total()); }},
    {"cpus/minimum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::cpus>(l.nodes).least); }},
    {"cpus/maximum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::cpus>(l.nodes).most); }},
    {"cpus/load/minimum", kInteger, "In hundredths",
     [](const JsonLine& l, Out out) { out(load_range(l.nodes).least); }},
    {"cpus/load/maximum", kInteger, "In hundredths",
     [](const JsonLine& l, Out out) { out(most_if_any(load_range(l.nodes))); }},
    {"cpus/per_node/max", kLimit, "MaxCPUsPerNode",
     [](const JsonLine& l, Out out) {
       api::slurm::write_maximum(l.nodes.partition->max_cpus_per_node(), out);
     }},
    {"sockets/minimum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::sockets>(l.nodes).least); }},
    {"sockets/maximum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::sockets>(l.nodes).most); }},
    {"cores/minimum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::cores_per_socket>(l.nodes).least); }},
    {"cores/maximum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::cores_per_socket>(l.nodes).most); }},
    {"threads/minimum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::threads_per_core>(l.nodes).least); }},
    {"threads/maximum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::threads_per_core>(l.nodes).most); }},
    {"disk/minimum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::tmp_disk_mib>(l.nodes).least); }},
    {"disk/maximum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::tmp_disk_mib>(l.nodes).most); }},
    {"weight/minimum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::weight>(l.nodes).least); }},
    {"weight/maximum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::weight>(l.nodes).most); }},
    {"memory/minimum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::memory_mib>(l.nodes).least); }},
    {"memory/maximum", kInteger, "Among its nodes",
     [](const JsonLine& l, Out out) { out(size_range<&pb::NodeSpec::memory_mib>(l.nodes).most); }},
    {"memory/free/minimum", kLimit, "In MiB",
     [](const JsonLine& l, Out out) { out(free_memory_range(l.nodes).least); }},
    {"memory/free/maximum", kLimit, "In MiB",
     [](const JsonLine& l, Out out) { out(most_if_any(free_memory_range(l.nodes))); }},
    {"memory/allocated", kInteger, "On each node, in MiB",
     [](const JsonLine& l, Out out) { out(first(l.nodes).allocated_memory_mib()); }},
    {"features/total", kText, "Of each node",
     [](const JsonLine& l, Out out) { out(join(first(l.nodes).spec().features())); }},
    {"features/active", kText, "The same",
     [](const JsonLine& l, Out out) { out(join(first(l.nodes).spec().features())); }},
    {"gres/total", kText, "Of each node",
     [](const JsonLine& l, Out out) { out(view::node_gres(first(l.nodes))); }},
    {"gres/used", kText, "Of each node",
     [](const JsonLine& l, Out out) { out(view::node_gres_used(first(l.nodes))); }},
    {"cluster", kText, "The cluster's name", [](const JsonLine& l, Out out) { out(l.cluster.cluster()); }},
    {"comment", kText, "Of each node",
     [](const JsonLine& l, Out out) { out(first(l.nodes).record().comment()); }},
    {"extra", kText, "Of each node",
     [](const JsonLine& l, Out out) { out(first(l.nodes).record().extra()); }},
    {"reason/description", kText, "Why they are out of service",
     [](const JsonLine& l, Out out) { out(first(l.nodes).record().reason()); }},
    {"reason/time", kInteger, "Since when, or 0",
     [](const JsonLine& l, Out out) { out(from_ms(first(l.nodes).record().reason_ms())); }},
    {"reason/user", kText, "On whose word",
     [](const JsonLine& l, Out out) { out(first(l.nodes).record().reason_user()); }},
    {"reservation", kText, "One that is in force on them",
     [](const JsonLine& l, Out out) { out(first(l.nodes).reservation()); }},
    {"port", kInteger, "0: agents dial the controller", blank},
};
constexpr api::Shape<JsonLine> kLine{"sinfo_data", kLineFields};
constexpr api::Schema kLines = api::list_of(kLine);

void write_lines(const JsonLines& all, Out out) {
  api::Items items = out.list();
  for (const Group& line : all.lines) items.next()(kLine, {line, all.cluster});
}

constexpr api::Field<JsonLines> kReplyFields[] = {
    {"sinfo", kLines, "Like nodes of a partition", write_lines}};
constexpr api::Shape<JsonLines> kReply = api::reply("openapi_sinfo_resp", kReplyFields);

}  // namespace

Result<> print_lines_as_json(const pb::Reply& cluster, std::span<const Group> lines) {
  return print_json(command_envelope(cluster.cluster()), kReply, {lines, cluster});
}

}  // namespace allot::cli::sinfo
