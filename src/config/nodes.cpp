#include "config/nodes.h"

#include <unordered_map>

#include "base/hostlist.h"
#include "base/limits.h"
#include "config/gres.h"
#include "config/values.h"

namespace allot::config {
namespace {

// One NodeName line, on top of the DEFAULT lines before it.
struct NodeDraft {
  pb::NodeSpec spec;
  std::vector<std::string> names;
  std::vector<std::string> hostnames;
  std::vector<std::string> addresses;
  std::uint32_t cpus = 0;  // 0 in these five stands for not given.
  std::uint32_t boards = 0;
  std::uint32_t sockets_per_board = 0;
  std::uint32_t cores = 0;
  std::uint32_t threads = 0;
};

template <auto kField>
Result<Verdict> node_hosts(NodeDraft& node, std::string_view value) {
  ALLOT_ASSIGN(node.*kField, expand_hostlist(value));
  return {};
}

Result<Verdict> node_names(NodeDraft& node, std::string_view value) {
  ALLOT_ASSIGN(std::vector<std::string> names, expand_hostlist(value));
  if (names.empty()) return fail("a name cannot be empty");
  for (const std::string& name : names) {
    ALLOT_TRY(check_name(name, "._-"));
    if (equals_any_case(name, "ALL")) return fail("the name ALL is reserved");
  }
  node.names = std::move(names);
  return {};
}

template <auto kField>
Result<Verdict> node_count(NodeDraft& node, std::string_view value) {
  ALLOT_ASSIGN(node.*kField, read_number(value, 0, kLargestShort));
  return {};
}

template <auto kSetter>
Result<Verdict> node_mebibytes(NodeDraft& node, std::string_view value) {
  ALLOT_ASSIGN(const std::uint64_t amount, read_mebibytes(value));
  (node.spec.*kSetter)(amount);
  return {};
}

Result<Verdict> node_weight(NodeDraft& node, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t weight, read_limit(value));
  node.spec.set_weight(weight);
  return {};
}

Result<Verdict> node_features(NodeDraft& node, std::string_view value) {
  node.spec.clear_features();
  for (const std::string_view feature : split_list(value)) node.spec.add_features(std::string(feature));
  return {};
}

Result<Verdict> node_gres(NodeDraft& node, std::string_view value) {
  return read_node_gres(node.spec, value);
}

Result<Verdict> node_state(NodeDraft& node, std::string_view value) {
  using Spec = pb::NodeSpec;
  if (equals_any_case(value, "CLOUD")) return lacking("the node serves only once its agent is started");
  const auto state = read_choice<Spec::InitialState>(value, {{"UNKNOWN|IDLE|UP", Spec::NORMAL},
                                                             {"DOWN", Spec::DOWN},
                                                             {"DRAIN|DRAINED|DRAINING", Spec::DRAIN},
                                                             {"FAIL|FAILING", Spec::FAIL},
                                                             {"FUTURE", Spec::FUTURE}});
  ALLOT_TRY(state);
  *state == Spec::NORMAL ? node.spec.clear_initial_state() : node.spec.set_initial_state(*state);
  return {};
}

Result<Verdict> node_reason(NodeDraft& node, std::string_view value) {
  if (value.size() > limits::kTextBytes) return fail("it is over the limit of {} bytes", limits::kTextBytes);
  node.spec.set_initial_reason(std::string(value));
  return {};
}

using NodeKey = Key<NodeDraft>;

constexpr NodeKey kNodeKeys[] = {
    {"NodeName", node_names},
    {"NodeHostname", node_hosts<&NodeDraft::hostnames>},
    {"NodeAddr", node_hosts<&NodeDraft::addresses>},
    {"CPUs", node_count<&NodeDraft::cpus>},
    NodeKey{"Procs", node_count<&NodeDraft::cpus>}.yields_to("CPUs"),
    {"Boards", node_count<&NodeDraft::boards>},
    {"SocketsPerBoard", node_count<&NodeDraft::sockets_per_board>},
    NodeKey{"Sockets", node_count<&NodeDraft::sockets_per_board>}.yields_to("SocketsPerBoard"),
    {"CoresPerSocket", node_count<&NodeDraft::cores>},
    {"ThreadsPerCore", node_count<&NodeDraft::threads>},
    {"RealMemory", node_mebibytes<&pb::NodeSpec::set_memory_mib>},
    {"MemSpecLimit", node_mebibytes<&pb::NodeSpec::set_reserved_memory_mib>},
    {"TmpDisk", node_mebibytes<&pb::NodeSpec::set_tmp_disk_mib>},
    {"Weight", node_weight},
    {"Features|Feature", node_features},
    {"Gres", node_gres},
    {"State", node_state},
    {"Reason", node_reason},
    {"Port", kAgentsListen},
    {"BcastAddr", lacking("sbcast reaches a node by the same address as srun")},
    {"CpuBind", kOneBinding},
    NodeKey{"CoreSpecCount", lacking("jobs may use every core")}.unless("0"),
    {"CpuSpecList", lacking("jobs may use every core")},
    NodeKey{"RestrictedCoresPerGPU", lacking("jobs may use every core")}.unless("0"),
    {"Parameters", lacking("SlurmdParameters cannot differ between nodes")},
    NodeKey{"SuspendTime", kNoPowerSaving}.unless(kEndless),
    {"Topology", kOtherTopology},
    {"TRESWeights", kRetired},
};

constexpr NodeKey kDownNodeKeys[] = {
    {"DownNodes", Verdict{}},
    {"State", node_state},
    {"Reason", node_reason},
};

struct NodeSetDraft {
  const NodeIndex& index;
  NodePositions members;

  void add(const NodePositions& more) { members.insert(members.end(), more.begin(), more.end()); }
};

constexpr Key<NodeSetDraft> kNodeSetKeys[] = {
    {"NodeSet", Verdict{}},
    {"Nodes",
     [](NodeSetDraft& set, std::string_view value) -> Result<Verdict> {
       ALLOT_ASSIGN(const NodePositions named, set.index.resolve(value));
       set.add(named);
       return {};
     }},
    {"Feature|Features",
     [](NodeSetDraft& set, std::string_view value) -> Result<Verdict> {
       if (split_list(value).size() != 1) return fail("expected one feature");
       set.add(set.index.with_feature(value));
       return {};
     }},
};

// Works out the counts that the line leaves open. CPUs may count sockets, cores or threads; as in Slurm,
// any other number gives way to the count of threads.
Result<> settle_processors(NodeDraft& node, Place place, Findings& findings) {
  const std::uint64_t boards = std::max(node.boards, 1U);
  const std::uint64_t cores = std::max(node.cores, 1U);
  const std::uint64_t threads = std::max(node.threads, 1U);
  const auto fits = [&](std::uint64_t count) {
    return node.cpus == count || node.cpus == count * cores || node.cpus == count * cores * threads;
  };
  std::uint64_t sockets = boards * node.sockets_per_board;
  if (sockets == 0) {
    sockets = boards * std::max<std::uint64_t>(node.cpus / (boards * cores * threads), 1);
  } else if (!fits(sockets) && fits(node.sockets_per_board) && node.sockets_per_board % boards == 0) {
    sockets = node.sockets_per_board;  // Sockets once counted those of all boards together.
  }
  const std::uint64_t cpus = fits(sockets) ? node.cpus : sockets * cores * threads;
  if (cpus > kLargestShort) return fail("a node has {} CPUs, over the limit of {}", cpus, kLargestShort);
  if (node.cpus != 0 && node.cpus != cpus) {
    findings.doubt(place, fmt::format("CPUs={} does not fit Sockets={} CoresPerSocket={} ThreadsPerCore={}; "
                                      "using CPUs={}",
                                      node.cpus, sockets, cores, threads, cpus));
  }
  node.spec.set_cpus(static_cast<std::uint32_t>(cpus));
  node.spec.set_boards(static_cast<std::uint32_t>(boards));
  node.spec.set_sockets(static_cast<std::uint32_t>(sockets));
  node.spec.set_cores_per_socket(static_cast<std::uint32_t>(cores));
  node.spec.set_threads_per_core(static_cast<std::uint32_t>(threads));
  return {};
}

// NodeHostname and NodeAddr give one value for each name, or one for all.
Result<> check_pairing(std::string_view key, std::size_t given, std::size_t names) {
  if (given <= 1 || given == names) return {};
  return fail("{} has {} names, but NodeName has {}", key, given, names);
}

const std::string& paired(const std::vector<std::string>& values, std::size_t i,
                          const std::string& otherwise) {
  return values.empty() ? otherwise : values[std::min(i, values.size() - 1)];
}

Result<> settle_node(NodeDraft& node, Place place, Findings& findings) {
  ALLOT_TRY(settle_processors(node, place, findings));
  ALLOT_TRY(check_pairing("NodeHostname", node.hostnames.size(), node.names.size()));
  ALLOT_TRY(check_pairing("NodeAddr", node.addresses.size(), node.names.size()));
  const std::uint64_t reserved = node.spec.reserved_memory_mib();
  if (reserved != 0 && reserved >= node.spec.memory_mib()) {
    return fail("MemSpecLimit={} must be less than RealMemory={}", reserved, node.spec.memory_mib());
  }
  return {};
}

class NodeList {
 public:
  explicit NodeList(Findings& findings) : findings_(findings) {}

  void add(const NodeDraft& line, Place place) {
    if (nodes_.size() + line.names.size() > limits::kHostListNames) {
      findings_.mistake(place,
                        fmt::format("the cluster is over the limit of {} nodes", limits::kHostListNames));
      return;
    }
    if (line.names.size() > nodes_.size()) {
      nodes_.reserve(nodes_.size() + line.names.size());
      declared_.reserve(nodes_.size() + line.names.size());
    }
    std::vector<std::string> repeated;
    for (std::size_t i = 0; i < line.names.size(); ++i) {
      if (!declared_.try_emplace(line.names[i], place).second) {
        repeated.push_back(line.names[i]);
        continue;
      }
      pb::NodeSpec& node = nodes_.emplace_back(line.spec);
      node.set_name(line.names[i]);
      node.set_hostname(paired(line.hostnames, i, node.name()));
      node.set_address(paired(line.addresses, i, node.hostname()));
    }
    if (!repeated.empty()) {
      findings_.mistake(place, fmt::format("{:.200} is already declared at {}", fold_hostlist(repeated),
                                           findings_.where(declared_.at(repeated[0]))));
    }
  }

  std::vector<pb::NodeSpec> in_order() && {
    // The file is nearly always in order, or in a few runs, which suit a merge sort.
    if (!std::ranges::is_sorted(nodes_, natural_less, &pb::NodeSpec::name))
      std::ranges::stable_sort(nodes_, natural_less, &pb::NodeSpec::name);
    return std::move(nodes_);
  }

 private:
  Findings& findings_;
  std::vector<pb::NodeSpec> nodes_;
  std::unordered_map<std::string, Place> declared_;
};

}  // namespace

bool is_node_key(std::string_view key) { return find_key<NodeDraft>(kNodeKeys, key) != nullptr; }

std::vector<pb::NodeSpec> read_nodes(std::span<const Line> lines, Findings& findings) {
  NodeList nodes(findings);
  NodeDraft defaults;
  for (const Line& line : lines) {
    NodeDraft node = defaults;
    const bool sound = KeyReader<NodeDraft>(kNodeKeys, node, findings).read(line);
    if (equals_any_case(line[0].value, "DEFAULT")) {
      node.names.clear();
      defaults = std::move(node);
      continue;
    }
    if (sound) {
      const Result<> settled = settle_node(node, line[0].place, findings);
      if (!settled) findings.mistake(line[0].place, settled.error().message);
    }
    // Even a faulty line declares its names, so that lines which use them are not blamed too.
    nodes.add(node, line[0].place);
  }
  return std::move(nodes).in_order();
}

void read_node_set(const Line& line, NodeIndex& index, Findings& findings) {
  NodeSetDraft set{index};
  KeyReader<NodeSetDraft>(kNodeSetKeys, set, findings).read(line);
  std::ranges::sort(set.members);
  set.members.erase(std::unique(set.members.begin(), set.members.end()), set.members.end());
  Result<> added = check_name(line[0].value, "._-");
  if (added) added = index.add_set(line[0].value, std::move(set.members));
  if (!added) findings.mistake(line[0].place, "NodeSet: " + added.error().message);
}

void read_down_nodes(const Line& line, const NodeIndex& index, std::span<pb::NodeSpec> nodes,
                     Findings& findings) {
  NodeDraft change;
  change.spec.set_initial_state(pb::NodeSpec::DOWN);
  KeyReader<NodeDraft>(kDownNodeKeys, change, findings).read(line);
  const Result<NodePositions> positions = index.resolve(line[0].value);
  if (!positions) {
    findings.mistake(line[0].place, "DownNodes: " + positions.error().message);
    return;
  }
  for (const std::size_t position : *positions) nodes[position].MergeFrom(change.spec);
}

}  // namespace allot::config
