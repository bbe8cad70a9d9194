#include "core/chronicle.h"

#include "base/hostlist.h"
#include "core/availability.h"
#include "core/capacity.h"
#include "core/licenses.h"
#include "reports.pb.h"

namespace allot::core {
namespace {

void describe_tres(pb::Tres& tres, const std::string& name, std::uint64_t count) {
  tres.set_name(name);
  tres.set_count(count);
}

}  // namespace

void chronicle_inventory(State& state) {
  std::map<std::tuple<model::TresTotals, std::uint32_t, bool>, std::vector<std::string>> alike;
  for (const Node* node : state.configured_nodes) {
    const bool is_future = node->spec->initial_state() == pb::NodeSpec::FUTURE;
    alike[{whole_node(state, *node->index), cores_of(*node->spec), is_future}].push_back(node->name());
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
