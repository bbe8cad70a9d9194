#include "core/chronicle.h"

#include "base/hostlist.h"
#include "core/availability.h"
#include "core/licenses.h"
#include "reports.pb.h"
#include "sched/shares/billing.h"

namespace allot::core {
namespace {

model::TresTotals tres_of_node(const pb::NodeSpec& spec) {
  model::TresTotals tres{{"cpu", spec.cpus()}, {"mem", spec.memory_mib()}, {"node", 1}};
  for (const pb::GresSpec& gres : spec.gres()) {
    tres["gres/" + gres.name()] += gres.count();
    if (!gres.type().empty()) tres[fmt::format("gres/{}:{}", gres.name(), gres.type())] += gres.count();
  }
  return tres;
}

// By NodeIndex. A node's billing is the most that any of its partitions would ask for all of it.
std::vector<model::TresTotals> tres_of_nodes(const State& state) {
  std::vector<model::TresTotals> nodes;
  for (const pb::NodeSpec& spec : state.site.config.nodes) nodes.push_back(tres_of_node(spec));
  std::vector<std::optional<double>> billing(nodes.size());
  for (const pb::Partition& partition : state.partitions) {
    for (const std::string& name : expand_hostlist(partition.nodes()).value_or(std::vector<std::string>{})) {
      const auto node = state.nodes.find(name);
      if (node == state.nodes.end() || !node->second.index) continue;
      const sched::NodeIndex index = *node->second.index;
      const double asked = sched::billing_of(nodes[index], partition, state.settings().shares.billing);
      billing[index] = std::max(billing[index].value_or(0), asked);
    }
  }
  for (std::size_t index = 0; index < nodes.size(); ++index)
    nodes[index]["billing"] =
        billing[index] ? static_cast<std::uint64_t>(*billing[index]) : nodes[index]["cpu"];
  return nodes;
}

void describe_tres(pb::Tres& tres, const std::string& name, std::uint64_t count) {
  tres.set_name(name);
  tres.set_count(count);
}

}  // namespace

void chronicle_inventory(State& state) {
  std::map<std::tuple<model::TresTotals, std::uint32_t, bool>, std::vector<std::string>> alike;
  for (std::size_t index = 0; model::TresTotals & tres : tres_of_nodes(state)) {
    const pb::NodeSpec& spec = state.site.config.nodes[index++];
    alike[{std::move(tres), cores_of(spec), spec.initial_state() == pb::NodeSpec::FUTURE}].push_back(
        spec.name());
  }

  pb::Inventory inventory;
  for (const auto& [kind, names] : alike) {
    const auto& [tres, cores, is_future] = kind;
    pb::Inventory::Group& group = *inventory.add_groups();
    group.set_nodes(fold_hostlist(names));
    group.set_cores(cores);
    group.set_is_future(is_future);
    for (const auto& [name, count] : tres) describe_tres(*group.add_tres(), name, count);
  }
  for (const model::License& license : all_licenses(state))
    describe_tres(*inventory.add_licenses(), "license/" + license.name, license.count);
  state.journal.put(pb::Change::INVENTORY, 0, inventory.SerializeAsString());
}

void chronicle_everything(State& state) {
  chronicle_inventory(state);
  for (auto& [name, node] : state.nodes) {
    if (node.record.has_key()) state.save(node);
  }
  for (const auto& [name, reservation] : state.reservations)
    state.journal.put(pb::Change::RESERVATION, reservation.record.key(),
                      reservation.record.SerializeAsString());
}

}  // namespace allot::core
