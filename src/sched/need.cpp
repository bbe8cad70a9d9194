#include "sched/need.h"

#include <algorithm>

namespace allot::sched {
namespace {

// A group's nodes differ in memory alone, so what does not fit its largest fits none of them.
class GroupGauge {
 public:
  GroupGauge(const FreeIndex::Group& group, const Demand& demand, const Timeline& timeline)
      : demand_(demand), inventory_(timeline.inventory()), largest_(group.nodes[0]), smallest_(largest_) {
    if (timeline.size_version() == 1) return;
    const auto [least, most] =
        std::ranges::minmax(group.nodes, {}, [&](NodeIndex node) { return inventory_.memory(node); });
    smallest_ = least;
    largest_ = most;
  }

  Room size() const { return room_in(inventory_.capacity(largest_), inventory_.nodes()[largest_]); }

  // What any of the nodes must have free for the load.
  std::optional<Room> room_for(Load load) const {
    const Amounts nothing;
    const NodeFit fit(demand_, inventory_, largest_, nothing);
    if (fit.shortage(load) != Shortage::none) return std::nullopt;
    const Amounts amounts = fit.amounts(load);
    Room room = room_in(amounts, inventory_.nodes()[largest_]);
    room.cpus += amounts.shared_cpus;
    if (demand_.whole_nodes()) room.gpus = 0;  // It takes whichever are free.
    const auto least_memory = static_cast<std::int64_t>(inventory_.memory(smallest_).count);
    const auto needed = static_cast<std::int64_t>(fit.memory(load).count);  // It may be given more.
    room.memory_mib = demand_.share_memory ? 0 : std::min(needed, least_memory);
    return room;
  }

 private:
  const Demand& demand_;
  const Inventory& inventory_;
  NodeIndex largest_;
  NodeIndex smallest_;
};

Scope survey(const Demand& demand, const Timeline& timeline) {
  Scope scope{.weighs_all = weighs_all_offers(demand)};
  const Load least{demand.least_tasks_on_a_node(), std::min<std::uint64_t>(demand.job_gpus, 1)};
  const auto part_of = [&](std::uint32_t nodes) {
    return Load{std::max(least.tasks, divide_up(demand.tasks, nodes)),
                divide_up<std::uint64_t>(demand.job_gpus, nodes)};
  };
  scope.floor = demand.max_nodes == 1 || demand.candidates.count() == 1 ? part_of(1) : least;
  scope.even = part_of(demand.fewest_nodes);
  for (auto node = demand.required.find_first(); node != NodeSet::npos;
       node = demand.required.find_next(node))
    scope.required.push_back(node);

  const auto class_of = [&](const FreeIndex::Group& group) {
    const pb::NodeSpec& spec = timeline.inventory().nodes()[group.nodes[0]];
    return std::pair(spec.weight(), spec.gres().empty());
  };
  for (const FreeIndex::Group& group : timeline.free_index().groups()) {
    if (std::ranges::none_of(group.nodes, [&](NodeIndex node) { return demand.candidates[node]; })) continue;
    const GroupGauge gauge(group, demand, timeline);
    const auto floor = gauge.room_for(scope.floor);
    if (!floor) continue;
    if (!scope.prospects.empty())
      scope.prospects.back().ends_class = class_of(*scope.prospects.back().group) != class_of(group);
    scope.prospects.push_back({&group, gauge.size(), *floor, gauge.room_for(scope.even), true});
  }
  return scope;
}

}  // namespace

Need::Need(const pb::Resources& resources, const Partition& partition, const Inventory& inventory,
           const model::Settings& settings) {
  if (auto demand = resolve_demand(resources, partition, inventory, settings)) {
    demand_ = std::move(*demand);
    sizing_ = size_up(demand_, partition, inventory);
    obstacle_ = admit_size(demand_, partition, inventory, settings);
  } else {
    obstacle_ = impossible_because(demand.error());
  }
}

const Scope& Need::scope(const Timeline& timeline) const {
  if (std::exchange(scope_version_, timeline.size_version()) != timeline.size_version())
    scope_ = survey(demand_, timeline);
  return scope_;
}

bool Need::fits_usable_nodes(const Timeline& timeline) const {
  if (std::exchange(usable_version_, timeline.usable_version()) == timeline.usable_version())
    return fits_usable_nodes_;
  const Inventory& inventory = timeline.inventory();
  fits_usable_nodes_ = demand_.candidates.is_subset_of(timeline.usable()) ||
                       fits_idle_nodes(demand_, inventory, timeline.usable());
  return fits_usable_nodes_;
}

}  // namespace allot::sched
