// The map of all nodes, and the list of a few. Both start from nodes by kind, which cost the core a glance
// each.

#include <algorithm>
#include <array>

#include "base/hostlist.h"
#include "base/name_run.h"
#include "base/text.h"
#include "cli/slurm/view/node_view.h"
#include "web/dashboard/pages.h"

namespace allot::web::dashboard {
namespace {

using cli::view::NodeState;

constexpr std::size_t kNodesOnAPage = 50;
constexpr std::size_t kMostNodesNamed = 1000;

// Slurm's many states, as the few that a map can tell apart. A node is in the first that holds.
struct Condition {
  std::string_view name;
  bool (*holds)(const NodeState&);
};

constexpr Condition kConditions[] = {
    {"future", [](const NodeState& node) { return node.base == NodeState::Base::future; }},
    {"down", [](const NodeState& node) { return node.base == NodeState::Base::down; }},
    {"draining", [](const NodeState& node) { return (node.drain || node.fail) && node.busy(); }},
    {"drained", [](const NodeState& node) { return node.drain || node.fail; }},
    {"silent", [](const NodeState& node) { return node.not_responding; }},
    {"allocated", [](const NodeState& node) { return node.base == NodeState::Base::allocated; }},
    {"mixed", [](const NodeState& node) { return node.busy(); }},
    {"reserved", [](const NodeState& node) { return node.reserved || node.maintenance; }},
    {"idle", [](const NodeState&) { return true; }},
};

std::size_t condition_of(const pb::NodeView& node) {
  const NodeState state = NodeState::of(node);
  return std::ranges::find_if(kConditions, [&](const Condition& each) { return each.holds(state); }) -
         std::begin(kConditions);
}

NameRun run_of(const pb::NameRun& run) { return {run.prefix(), run.first(), run.digits(), run.count()}; }

// Calls `visit` with each page, and the condition of each of its kinds.
Result<> for_each_page_by_kind(
    model::Asker& controller, const std::optional<std::string>& hostlist,
    const std::function<void(const pb::NodePage&, const std::vector<std::size_t>&)>& visit) {
  pb::Request request;
  request.mutable_node_query()->mutable_likeness();
  if (hostlist) request.mutable_node_query()->set_nodes(*hostlist);
  return controller.for_each_page(std::move(request), [&](const pb::Reply& reply) {
    std::vector<std::size_t> conditions;
    for (const pb::NodeView& kind : reply.node_page().nodes()) conditions.push_back(condition_of(kind));
    visit(reply.node_page(), conditions);
  });
}

Json row_of(const pb::NodeView& node) {
  const pb::NodeSpec& spec = node.spec();
  std::uint64_t gpus = 0;
  std::uint64_t allocated_gpus = 0;
  for (int kind = 0; kind < spec.gres_size(); ++kind) {
    if (spec.gres(kind).name() != "gpu") continue;
    gpus += spec.gres(kind).count();
    if (kind < node.gres_used_size()) allocated_gpus += node.gres_used(kind).count();
  }
  const auto use = [](std::uint64_t allocated, std::uint64_t total) {
    return Json{{"allocated", allocated}, {"total", total}};
  };
  const pb::NodeRecord& record = node.record();
  return {{"name", spec.name()},
          {"condition", kConditions[condition_of(node)].name},
          {"state", NodeState::of(node).full_name()},
          {"partitions", join(node.partitions(), ", ")},
          {"features", join(spec.features(), ", ")},
          {"cpus", use(node.allocated_cpus(), spec.cpus())},
          {"memory_mib", use(node.allocated_memory_mib(), spec.memory_mib())},
          {"gpus", use(allocated_gpus, gpus)},
          {"reservation", text_if_any(node.reservation())},
          {"reason", text_if_any(record.reason())},
          {"reason_user", text_if_any(record.reason_user())},
          {"reason_time", seconds_if(record.has_reason_ms(), record.reason_ms())}};
}

// Counts the nodes that a list's filters let through, and keeps the names of one page of them. A page starts
// at a position among all nodes, which holds still while their conditions change.
struct NodeSieve {
  std::optional<std::string> part_of_name;
  std::optional<std::string> partition;
  std::optional<std::string> condition;
  std::uint64_t from = 0;

  std::array<std::uint64_t, std::size(kConditions)> counts{};  // Whatever `condition` is.
  std::uint64_t matches = 0;
  std::uint64_t skipped = 0;  // Matches before `from`.
  std::vector<std::string> names;
  std::optional<std::uint64_t> next;
  std::uint64_t position = 0;

  void sift(const pb::NodePage& page, const std::vector<std::size_t>& conditions) {
    std::vector<bool> is_member;
    for (const pb::NodeView& kind : page.nodes())
      is_member.push_back(!partition || std::ranges::count(kind.partitions(), *partition) > 0);
    int node = 0;
    for (const pb::NameRun& each : page.names()) {
      const NameRun run = run_of(each);
      for (std::uint32_t place = 0; place < run.count; ++place, ++position) {
        const std::uint32_t kind = page.kinds(node++);
        if (is_member[kind] && (!part_of_name || run.name(place).find(*part_of_name) != std::string::npos))
          count(run, place, conditions[kind]);
      }
    }
  }

  void count(const NameRun& run, std::uint32_t place, std::size_t its_condition) {
    ++counts.at(its_condition);
    if (condition && *condition != kConditions[its_condition].name) return;
    ++matches;
    if (position < from) {
      ++skipped;
    } else if (names.size() < kNodesOnAPage) {
      names.push_back(run.name(place));
    } else if (!next) {
      next = position;
    }
  }
};

}  // namespace

Result<std::optional<std::string>> hostlist_parameter(const Exchange& exchange, std::string_view name) {
  std::optional<std::string> list = exchange.parameter(name);
  ALLOT_ASSIGN(const std::vector<std::string> names, expand_hostlist(list.value_or("")));
  if (names.size() > kMostNodesNamed) return fail("a filter may name at most {} nodes", kMostNodesNamed);
  return list;
}

// `cells` has a digit for each node, which is the place of its condition.
Result<Json> node_map(Exchange& exchange) {
  Json runs = Json::array();
  std::string cells;
  const auto add = [&](const pb::NodePage& page, const std::vector<std::size_t>& conditions) {
    for (const pb::NameRun& run : page.names())
      runs.push_back(Json::array({run.prefix(), std::to_string(run.first()), run.digits(), run.count()}));
    for (const std::uint32_t kind : page.kinds()) cells += static_cast<char>('0' + conditions[kind]);
  };
  ALLOT_TRY(for_each_page_by_kind(exchange.controller(), std::nullopt, add));
  Json conditions = Json::array();
  for (const Condition& each : kConditions) conditions.push_back(each.name);
  return Json{{"conditions", std::move(conditions)}, {"names", std::move(runs)}, {"cells", std::move(cells)}};
}

Result<Json> node_list(Exchange& exchange) {
  ALLOT_ASSIGN(const std::optional<std::uint64_t> cursor, number_parameter(exchange, "cursor"));
  NodeSieve sieve{exchange.parameter("name"), exchange.parameter("partition"),
                  exchange.parameter("condition"), cursor.value_or(0)};
  if (sieve.condition && std::ranges::count(kConditions, *sieve.condition, &Condition::name) == 0)
    return fail("'{}' is not a node's condition", *sieve.condition);
  ALLOT_ASSIGN(const std::optional<std::string> hostlist, hostlist_parameter(exchange, "node"));
  ALLOT_TRY(
      for_each_page_by_kind(exchange.controller(), hostlist, std::bind_front(&NodeSieve::sift, &sieve)));

  Json nodes = Json::array();
  if (!sieve.names.empty()) {
    ALLOT_ASSIGN(const auto views, cli::view::load_nodes(exchange.controller(), join(sieve.names)));
    for (const pb::NodeView& view : views) nodes.push_back(row_of(view));
  }
  Json counts = Json::object();
  for (std::size_t place = 0; place < sieve.counts.size(); ++place)
    counts[std::string(kConditions[place].name)] = sieve.counts.at(place);
  return Json{{"nodes", std::move(nodes)},
              {"counts", std::move(counts)},
              {"matches", sieve.matches},
              {"skipped", sieve.skipped},
              {"next", sieve.next ? Json(std::to_string(*sieve.next)) : Json()}};
}

}  // namespace allot::web::dashboard
