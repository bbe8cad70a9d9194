#include "core/reserved_nodes.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "core/availability.h"
#include "sched/constraint.h"

namespace allot::core {
namespace {

using Resv = pb::Reservation;
using model::has_any_flag;

constexpr std::uint32_t kNamingFlags = Resv::SPEC_NODES | Resv::ALL_NODES | Resv::PART_NODES;

const pb::NodeSpec& spec_of(const State& state, sched::NodeIndex node) {
  return *state.configured_nodes[node]->spec;
}

std::vector<sched::NodeIndex> members_of(const sched::NodeSet& nodes) {
  std::vector<sched::NodeIndex> members;
  for (auto node = nodes.find_first(); node != sched::NodeSet::npos; node = nodes.find_next(node))
    members.push_back(node);
  return members;
}

Result<sched::NodeSet> with_features(const State& state, const Resv& record, const sched::NodeSet& nodes) {
  if (record.features().empty()) return nodes;
  ALLOT_ASSIGN(const sched::NodeSet meeting,
               sched::nodes_meeting(record.features(), state.scheduler->inventory()));
  return nodes & meeting;
}

// The nodes that it follows, or that its own are chosen from.
Result<sched::NodeSet> pool_of(const State& state, const Resv& record) {
  if (has_any_flag(record, Resv::ALL_NODES))
    return with_features(state, record, ~state.scheduler->inventory().no_nodes());
  const sched::Partition* partition = state.scheduler->find_partition(record.partition());
  if (partition == nullptr)
    return fail(Fault::invalid_partition, "there is no partition \"{:.60}\"", record.partition());
  return with_features(state, record, partition->nodes);
}

void record_shares(const State& state, const CoreShares& shares, Resv& record) {
  std::vector<std::string> names;
  record.clear_cores();
  for (const auto& [node, cores] : shares) {
    names.push_back(spec_of(state, node).name());
    if (record.core_count() > 0) record.add_cores(cores);
  }
  record.set_nodes(fold_hostlist(names));
}

// A sign holds for the names that follow it. A list that starts without one replaces `nodes`.
Result<sched::NodeSet> edited_nodes(const State& state, sched::NodeSet nodes, std::string_view list) {
  const auto names = expand_hostlist(list);
  if (!names) return fail_because(Fault::invalid_node_name, names.error().message);
  if (!list.starts_with('+') && !list.starts_with('-')) nodes.reset();
  bool adds = true;
  for (std::string name : *names) {
    if (name.starts_with('+') || name.starts_with('-')) {
      adds = name[0] == '+';
      name.erase(0, 1);
    }
    const auto node = state.scheduler->inventory().find_node(name);
    if (!node) return fail(Fault::invalid_node_name, "there is no node \"{:.60}\"", name);
    nodes[*node] = adds;
  }
  return nodes;
}

// Settles whether its nodes are named, followed or chosen, and returns those that it has or should keep.
Result<sched::NodeSet> settle_naming(const State& state, model::ReservationDraft& draft,
                                     sched::NodeSet nodes) {
  Resv& record = draft.record;
  const auto set_naming = [&](std::uint32_t flags) {
    record.set_flags((record.flags() & ~kNamingFlags) | flags);
  };
  const bool is_counted =
      draft.node_count.value_or(record.node_count()) > 0 || record.core_count() > 0 || draft.cpus;
  const bool is_all = draft.nodes ? equals_any_case(*draft.nodes, "ALL")
                                  : has_any_flag(record, Resv::ALL_NODES | Resv::PART_NODES) ||
                                        (nodes.none() && !is_counted && !record.partition().empty() &&
                                         !has_any_flag(record, Resv::ANY_NODES));
  if (is_all) {
    if (has_any_flag(record, Resv::PART_NODES) && record.partition().empty())
      return fail(Fault::invalid_partition, "PART_NODES needs a PartitionName");
    set_naming(Resv::SPEC_NODES | (record.partition().empty() ? Resv::ALL_NODES : Resv::PART_NODES));
    ALLOT_ASSIGN(nodes, pool_of(state, record));
  } else if (draft.nodes && draft.nodes->empty()) {
    if (nodes.any()) record.set_node_count(static_cast<std::uint32_t>(nodes.count()));
    set_naming(0);
    nodes.reset();
  } else if (draft.nodes) {
    ALLOT_ASSIGN(nodes, edited_nodes(state, std::move(nodes), *draft.nodes));
    set_naming(Resv::SPEC_NODES);
  }
  if (draft.node_count) {
    if (*draft.node_count != nodes.count()) set_naming(0);
    record.set_node_count(*draft.node_count);
  }
  if (has_any_flag(record, Resv::SPEC_NODES)) record.clear_node_count();
  return nodes;
}

// CPUs are turned into cores by the likeliest of the nodes.
Result<> settle_core_count(const State& state, model::ReservationDraft& draft, const sched::NodeSet& nodes) {
  Resv& record = draft.record;
  if (draft.cpus && nodes.any()) {
    const std::uint64_t node_count =
        has_any_flag(record, Resv::SPEC_NODES) ? nodes.count() : record.node_count();
    if (draft.cpus_are_per_node && node_count == 0) return fail("TRESPerNode needs Nodes or NodeCnt");
    const std::uint64_t cores =
        sched::divide_up(*draft.cpus, cpus_per_core(spec_of(state, nodes.find_first())));
    record.set_core_count(static_cast<std::uint32_t>(
        std::min<std::uint64_t>(cores * (draft.cpus_are_per_node ? node_count : 1), UINT32_MAX)));
  }
  if (record.core_count() > 0 && state.settings().cpu_unit == model::CpuUnit::node)
    return fail(Fault::not_supported, "under select/linear only whole nodes can be reserved");
  return {};
}

// As evenly as the nodes' sizes allow. With no count of cores, every node is taken whole.
Result<CoreShares> spread_cores(const State& state, std::vector<sched::NodeIndex> nodes,
                                std::uint32_t total) {
  const auto size_of = [&](sched::NodeIndex node) { return cores_of(spec_of(state, node)); };
  std::ranges::stable_sort(nodes, {}, size_of);
  CoreShares shares;
  std::uint32_t left = total;
  for (const sched::NodeIndex node : nodes) {
    const auto sharers = static_cast<std::uint32_t>(nodes.size() - shares.size());
    const std::uint32_t cores =
        total == 0 ? size_of(node) : std::min(size_of(node), sched::divide_up(left, sharers));
    shares[node] = cores;
    left -= std::min(left, cores);
  }
  if (left > 0 || (total > 0 && total < nodes.size())) {
    return fail(Fault::node_config_unavailable, "{} cores cannot be spread over those {} nodes", total,
                nodes.size());
  }
  return shares;
}

Result<CoreShares> choose_shares(const State& state, const Resv& record, const Availability& availability,
                                 const sched::NodeSet& kept, const sched::NodeSet& pool) {
  std::vector<sched::NodeIndex> first = members_of(kept);
  std::ranges::stable_partition(first,
                                [&](auto node) { return !state.configured_nodes[node]->jobs.empty(); });
  const std::uint32_t count = record.node_count();
  if (count == 0) {
    std::uint32_t left = record.core_count();
    const auto take = [&](sched::NodeIndex, std::uint32_t spare) {
      const std::uint32_t cores = std::min(left, spare);
      left -= cores;
      return cores;
    };
    CoreShares shares = availability.pick(first, pool, take, [&](const CoreShares&) { return left == 0; });
    if (left == 0) return shares;
    return fail(Fault::nodes_busy, "{} cores asked for, and partition {} has {} free then",
                record.core_count(), record.partition(), record.core_count() - left);
  }
  const auto take = [&](sched::NodeIndex node, std::uint32_t spare) {
    const std::uint32_t need = record.core_count() > 0 ? sched::divide_up(record.core_count(), count)
                                                       : cores_of(spec_of(state, node));
    return spare >= need ? need : 0;
  };
  const CoreShares shares =
      availability.pick(first, pool, take, [&](const CoreShares& so_far) { return so_far.size() == count; });
  if (shares.size() < count) {
    return fail(Fault::nodes_busy, "{} nodes asked for, and partition {} has {} that suit and are free then",
                count, record.partition(), shares.size());
  }
  std::vector<sched::NodeIndex> nodes;
  for (const auto& [node, cores] : shares) nodes.push_back(node);
  return spread_cores(state, std::move(nodes), record.core_count());
}

Result<CoreShares> settle_shares(const State& state, model::ReservationDraft& draft,
                                 const Availability& availability, const sched::NodeSet& had) {
  Resv& record = draft.record;
  ALLOT_ASSIGN(const sched::NodeSet nodes, settle_naming(state, draft, had));
  ALLOT_ASSIGN(sched::NodeSet kept, with_features(state, record, nodes));
  if (has_any_flag(record, Resv::SPEC_NODES)) {
    if (kept != nodes) {
      return fail(Fault::invalid_feature, "{} lacks {}", spec_of(state, (nodes - kept).find_first()).name(),
                  record.features());
    }
    ALLOT_TRY(settle_core_count(state, draft, nodes));
    return spread_cores(state, members_of(nodes), record.core_count());
  }
  if (record.node_count() == 0 && record.core_count() == 0 && !draft.cpus) return CoreShares{};
  if (record.partition().empty()) {
    const auto fallback = std::ranges::find_if(state.partitions, &pb::Partition::is_default);
    if (fallback == state.partitions.end()) return fail(Fault::no_default_partition);
    record.set_partition(fallback->name());
  }
  ALLOT_ASSIGN(const sched::NodeSet pool, pool_of(state, record));
  if (!draft.nodes) kept &= pool;
  ALLOT_TRY(settle_core_count(state, draft, kept.any() ? kept : pool));
  return choose_shares(state, record, availability, kept, pool);
}

bool bears_on_nodes(const model::ReservationDraft& draft, const Resv& before) {
  const Resv& record = draft.record;
  return draft.nodes || draft.node_count || draft.cpus || record.core_count() != before.core_count() ||
         record.features() != before.features() || record.partition() != before.partition() ||
         has_any_flag(record, Resv::PART_NODES) != has_any_flag(before, Resv::PART_NODES);
}

Result<> check_license_names(const State& state, const Resv& record) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  ALLOT_ASSIGN(const std::vector<pb::Tres> licenses, model::parse_reserved_licenses(record.licenses()));
  for (const pb::Tres& license : licenses) {
    const auto index = inventory.find_license(license.name());
    if (!index) return fail(Fault::invalid_license, "there is no licence \"{:.60}\"", license.name());
    if (const std::uint64_t total = inventory.licenses()[*index].count; license.count() > total) {
      return fail(Fault::invalid_license, "{} of {} asked for, and there are {}", license.count(),
                  license.name(), total);
    }
  }
  return {};
}

}  // namespace

sched::Reservation reserved_resources(const State& state, const pb::Reservation& record) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  sched::Reservation held{.nodes = inventory.no_nodes()};
  const auto names = expand_hostlist(record.nodes()).value_or(std::vector<std::string>{});
  for (int place = 0; place < std::ssize(names); ++place) {
    const auto node = inventory.find_node(names[place]);
    if (!node) continue;
    held.nodes.set(*node);
    if (const pb::NodeSpec& spec = spec_of(state, *node);
        place < record.cores_size() && record.cores(place) < cores_of(spec)) {
      held.cpus[*node] = record.cores(place) * cpus_per_core(spec);
    }
  }
  if (has_any_flag(record, Resv::ALL_NODES | Resv::PART_NODES) && record.cores().empty())
    held.nodes = pool_of(state, record).value_or(held.nodes);
  for (const pb::Tres& license :
       model::parse_reserved_licenses(record.licenses()).value_or(std::vector<pb::Tres>{})) {
    if (const auto index = inventory.find_license(license.name()))
      held.licenses.push_back({*index, license.count()});
  }
  return held;
}

Result<> settle_resources(const State& state, model::ReservationDraft& draft, const Reservation* before) {
  Resv& record = draft.record;
  const Availability availability(state, record);
  if (before == nullptr || record.licenses() != before->record.licenses())
    ALLOT_TRY(check_license_names(state, record));
  if (before == nullptr || bears_on_nodes(draft, before->record)) {
    const sched::NodeSet had =
        before != nullptr ? before->held.nodes : state.scheduler->inventory().no_nodes();
    ALLOT_ASSIGN(const CoreShares shares, settle_shares(state, draft, availability, had));
    record_shares(state, shares, record);
  }
  if (record.nodes().empty() && record.licenses().empty())
    return fail("CoreCnt, Nodes, NodeCnt, PartitionName or Licenses must be specified");
  if (record.nodes().empty() && !has_any_flag(record, Resv::ANY_NODES | Resv::FLEX))
    return fail(Fault::invalid_node_name, "a reservation of licences alone needs Flags=LICENSE_ONLY");
  if (has_any_flag(record, Resv::REPLACE | Resv::REPLACE_DOWN) &&
      has_any_flag(record, Resv::SPEC_NODES | Resv::STATIC_ALLOC | Resv::MAINT)) {
    return fail("REPLACE and REPLACE_DOWN need NodeCnt, and go with neither STATIC_ALLOC nor MAINT");
  }
  const bool keeps_its_claim = before != nullptr && record.start_ms() >= before->record.start_ms();
  return availability.check(reserved_resources(state, record),
                            keeps_its_claim ? core_shares(state, before->held) : CoreShares{});
}

Replacement replace_lost_nodes(const State& state, const Reservation& reservation) {
  const Resv& record = reservation.record;
  if (has_any_flag(record, Resv::SPEC_NODES | Resv::STATIC_ALLOC | Resv::MAINT)) return {};
  const bool wants_idle = has_any_flag(record, Resv::REPLACE) && reservation.is_active;
  const auto is_lost = [&](sched::NodeIndex index) {
    const Node& node = *state.configured_nodes[index];
    return node.is_down() || node.is_drained() || (wants_idle && !node.jobs.empty());
  };
  std::vector<sched::NodeIndex> lost = members_of(reservation.held.nodes);
  std::erase_if(lost, std::not_fn(is_lost));
  if (lost.empty()) return {};

  CoreShares shares = core_shares(state, reservation.held);
  const auto stand_in = [&](sched::NodeIndex node, std::uint32_t spare) {
    const std::uint32_t need =
        record.cores().empty() ? cores_of(spec_of(state, node)) : shares.at(lost.back());
    if (spare < need || is_lost(node)) return 0U;
    shares.erase(lost.back());
    lost.pop_back();
    return need;
  };
  const sched::NodeSet pool =
      pool_of(state, record).value_or(reservation.held.nodes) - reservation.held.nodes;
  CoreShares found =
      Availability(state, record).pick({}, pool, stand_in, [&](const CoreShares&) { return lost.empty(); });
  Replacement replacement{.is_short = !lost.empty()};
  if (found.empty()) return replacement;
  shares.merge(found);
  record_shares(state, shares, replacement.record.emplace(record));
  return replacement;
}

}  // namespace allot::core
