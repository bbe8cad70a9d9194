#include <algorithm>

#include "base/text.h"
#include "cli/slurm/sinfo/measures.h"

namespace allot::cli::sinfo {
namespace {

using listing::Cell;
using listing::kWholeHeading;
using view::NodeState;
using view::or_else;
using view::or_null;

// A configured size: `4`, or `4+` if some of the nodes have more.
template <auto kSize>
Cell at_least(Line line) {
  const Range range = size_range<kSize>(line);
  const std::uint64_t least = range.least.value_or(0);
  return Cell::ranked(static_cast<std::int64_t>(least),
                      fmt::format("{}{}", least, range.most > least ? "+" : ""));
}

// A reading: `0.18`, `0.18-0.26`, or N/A if no node has given one.
Cell between(Range range, std::string (*spell)(std::uint64_t)) {
  if (!range.least) return Cell::ranked(Cell::kLast, "N/A");
  const std::string upper = range.most > *range.least ? "-" + spell(range.most) : "";
  return Cell::ranked(static_cast<std::int64_t>(*range.least), spell(*range.least) + upper);
}

Cell cpu_load(Line line) { return between(load_range(line), view::load_text); }

Cell free_memory(Line line) {
  return between(free_memory_range(line), [](std::uint64_t mebibytes) { return std::to_string(mebibytes); });
}

Cell topology(Line line) {
  return Cell::hosts(fmt::format("{}:{}:{}", at_least<&pb::NodeSpec::sockets>(line).text(),
                                 at_least<&pb::NodeSpec::cores_per_socket>(line).text(),
                                 at_least<&pb::NodeSpec::threads_per_core>(line).text()));
}

Cell briefly(Tally tally) {
  return Cell::ranked(tally.allocated, fmt::format("{}/{}", tally.allocated, tally.idle));
}

Cell in_full(Tally tally) {
  return Cell::ranked(tally.allocated,
                      fmt::format("{}/{}/{}/{}", tally.allocated, tally.idle, tally.other, tally.total()));
}

template <auto kName>
Cell state(Line line) {
  if (line.kinds.empty()) return "n/a";
  const NodeState found = NodeState::of(first(line));
  return Cell::ranked(found.rank(), to_lower((found.*kName)()));
}

Cell node_count(Line line) {
  std::int64_t count = 0;
  for (const Roster::Kind& kind : line.kinds) count += kind.count;
  return count;
}

Cell features(Line line) { return or_null(join(first(line).spec().features())); }

Cell reason_time(Line line) {
  const pb::NodeRecord& record = first(line).record();
  return view::timestamp(
      view::time_if(!record.reason().empty() && record.has_reason_ms(), record.reason_ms()), "Unknown");
}

template <bool kWithId>
Cell reason_user(Line line) {
  const pb::NodeRecord& record = first(line).record();
  if (record.reason().empty()) return "Unknown";
  const std::string user = or_else(record.reason_user(), "Unknown");
  return kWithId ? fmt::format("{}({})", user, record.reason_uid()) : user;
}

Cell job_size(Line line) {
  const std::uint32_t least = std::max(1U, line.partition->min_nodes());
  const std::uint32_t most = line.partition->max_nodes();
  if (least == most) return least;
  return Cell::ranked(least,
                      fmt::format("{}-{}", least, most == kUnlimited ? "infinite" : std::to_string(most)));
}

Cell default_time(Line line) {
  const pb::Partition& partition = *line.partition;
  return partition.has_default_time_minutes()
             ? view::short_limit(partition.default_time_minutes(), "infinite")
             : "n/a";
}

Cell most_cpus(Line line) {
  const std::uint32_t cpus = line.partition->max_cpus_per_node();
  return cpus == 0 || cpus == kUnlimited ? Cell::ranked(Cell::kLast, "UNLIMITED") : Cell(cpus);
}

Cell availability(Line line) { return to_lower(view::partition_state_name(line.partition->state())); }

constexpr listing::Column<Group> kColumns[] = {
    {{0, "AllocMem", "ALLOCMEM", kOfNode | kAllocatedMemory},
     [](Line l) { return first(l).allocated_memory_mib(); }},
    {{'S', "AllocNodes", "ALLOCNODES"}, "all"},
    {{'a', "Available", "AVAIL", kOfPartition}, availability},
    {{'V', "Cluster", "CLUSTER"}, [](Line l) { return l.cluster_name; }},
    {{0, "Comment", "COMMENT", kOfNode | kNotes},
     [](Line l) { return or_null(first(l).record().comment()); }},
    {{'Y', "Cores", "CORES", kOfNodeIfExact | kConfiguration}, at_least<&pb::NodeSpec::cores_per_socket>},
    {{'c', "CPUs", "CPUS", kOfNodeIfExact | kConfiguration}, at_least<&pb::NodeSpec::cpus>},
    {{'O', "CPUsLoad", "CPU_LOAD", kOfNodeIfExact | kWholeNode}, cpu_load},
    {{'C', "CPUsState", "CPUS(A/I/O/T)", kAllocatedCpus}, [](Line l) { return in_full(tally_cpus(l)); }},
    {{'L', "DefaultTime", "DEFAULTTIME", kOfPartition}, default_time},
    {{'d', "Disk", "TMP_DISK", kOfNodeIfExact | kConfiguration}, at_least<&pb::NodeSpec::tmp_disk_mib>},
    {{0, "Extra", "EXTRA", kOfNode | kNotes}, [](Line l) { return or_null(first(l).record().extra()); }},
    {{'f', "Features", "AVAIL_FEATURES", kOfNode | kConfiguration}, features},
    {{'b', "features_act", "ACTIVE_FEATURES", kOfNode | kConfiguration}, features},
    {{'e', "FreeMem", "FREE_MEM", kOfNodeIfExact | kWholeNode}, free_memory},
    {{'G', "Gres", "GRES", kOfNode | kConfiguration},
     [](Line l) { return or_null(view::node_gres(first(l))); }},
    {{0, "GresUsed", "GRES_USED", kOfNode | kWholeNode},
     [](Line l) { return or_null(view::node_gres_used(first(l))); }},
    {{'g', "Groups", "GROUPS", kOfPartition},
     [](Line l) { return or_else(join(l.partition->allow_groups()), "all"); }},
    {{'B', "MaxCPUsPerNode", "MAX_CPUS_PER_NODE", kOfPartition}, most_cpus},
    {{'m', "Memory", "MEMORY", kOfNodeIfExact | kConfiguration}, at_least<&pb::NodeSpec::memory_mib>},
    {{'o', "NodeAddr", "NODE_ADDR", kOfNode | kWholeHeading | kWholeNode},
     [](Line l) { return Cell::hosts(view::node_address(first(l))); }},
    {{'A', "NodeAI", "NODES(A/I)"}, [](Line l) { return briefly(tally_nodes(l)); }},
    {{'F', "NodeAIOT", "NODES(A/I/O/T)"}, [](Line l) { return in_full(tally_nodes(l)); }},
    {{'n', "NodeHost", "HOSTNAMES", kOfNode | kWholeHeading | kWholeNode},
     [](Line l) { return Cell::hosts(view::node_hostname(first(l))); }},
    {{'N', "NodeList", "NODELIST", kListsNodes | kWholeHeading},
     [](Line l) { return Cell::hosts(l.node_list); }},
    {{'D', "Nodes", "NODES"}, node_count},
    {{'h', "OverSubscribe", "OVERSUBSCRIBE", kOfPartition},
     [](Line l) { return view::over_subscribe(*l.partition); }},
    {{'P', "Partition", "PARTITION", kOfPartition | kNamesPartition},
     [](Line l) { return l.partition->name() + (l.partition->is_default() ? "*" : ""); }},
    {{'R', "PartitionName", "PARTITION", kOfPartition | kNamesPartition},
     [](Line l) { return l.partition->name(); }},
    {{0, "PartitionOrder|#P", "ORDER", kOfPartition}, [](Line l) { return l.partition_place; }},
    {{0, "Port", "PORT"}, "0"},
    {{'M', "PreemptMode", "PREEMPT_MODE", kOfPartition},
     [](Line l) { return view::preempt_mode(*l.cluster, *l.partition); }},
    {{'I', "PriorityJobFactor", "PRIO_JOB_FACTOR", kOfPartition},
     [](Line l) { return l.partition->priority_job_factor(); }},
    {{'p', "PriorityTier|Priority", "PRIO_TIER", kOfPartition},
     [](Line l) { return l.partition->priority_tier(); }},
    {{'E', "Reason", "REASON", kOfNode | kNotes},
     [](Line l) { return or_else(first(l).record().reason(), "none"); }},
    {{'i', "Reservation", "RESERVATION", kOfNode | kReservation},
     [](Line l) { return first(l).reservation(); }},
    {{'r', "Root", "ROOT", kOfPartition}, [](Line l) { return l.partition->root_only() ? "yes" : "no"; }},
    {{'s', "Size", "JOB_SIZE", kOfPartition}, job_size},
    {{'z', "SocketCoreThread", "S:C:T", kOfNodeIfExact | kConfiguration}, topology},
    {{'X', "Sockets", "SOCKETS", kOfNodeIfExact | kConfiguration}, at_least<&pb::NodeSpec::sockets>},
    {{'t', "StateCompact", "STATE", kOfNode}, state<&NodeState::short_name>},
    {{0, "StateComplete", "STATECOMPLETE", kOfNode}, state<&NodeState::full_name>},
    {{'T', "StateLong", "STATE", kOfNode}, state<&NodeState::long_name>},
    {{'Z', "Threads", "THREADS", kOfNodeIfExact | kConfiguration}, at_least<&pb::NodeSpec::threads_per_core>},
    {{'l', "Time", "TIMELIMIT", kOfPartition},
     [](Line l) { return view::short_limit(l.partition->max_time_minutes(), "infinite"); }},
    {{'H', "TimeStamp", "TIMESTAMP", kOfNode | kNotes}, reason_time},
    {{'u', "User", "USER", kOfNode | kNotes}, reason_user<false>},
    {{'U', "UserLong", "USER", kOfNode | kNotes}, reason_user<true>},
    {{'v', "Version", "VERSION", kOfNodeIfExact | kWholeNode},
     [](Line l) { return or_else(first(l).hardware().agent_version(), "N/A"); }},
    {{'w', "Weight", "WEIGHT", kOfNodeIfExact | kConfiguration}, at_least<&pb::NodeSpec::weight>},
};

}  // namespace

std::span<const listing::Column<Group>> columns() { return kColumns; }

}  // namespace allot::cli::sinfo
