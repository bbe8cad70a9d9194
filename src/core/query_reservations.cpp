#include "core/query_reservations.h"

#include "base/hostlist.h"
#include "core/availability.h"
#include "core/occurrences.h"
#include "core/privacy.h"
#include "core/reserved_jobs.h"
#include "model/reservation.h"

namespace allot::core {
namespace {

// Unless associations are enforced, a job may name any account.
bool may_use(const State& state, const Caller& caller, const pb::Reservation& record) {
  return state.settings().accounts.enforce.associations ? is_member_of(state, record, caller)
                                                        : model::takes_user(record, submitter_for(caller));
}

pb::Reservation view_of(const State& state, const Reservation& reservation) {
  pb::Reservation view = reservation.record;
  const sched::Interval present = present_occurrence(reservation.record, state.now);
  view.set_start_ms(to_ms(present.from));
  view.set_end_ms(to_ms(present.until));
  view.clear_cores();
  view.clear_core_count();
  std::vector<std::string> names;
  for (const auto& [node, cores] : core_shares(state, reservation.held)) {
    const pb::NodeSpec& spec = *state.configured_nodes[node]->spec;
    names.push_back(spec.name());
    if (!reservation.held.cpus.empty()) view.add_cores(cores);
    view.set_core_count(view.core_count() + cores);
    view.set_cpus(view.cpus() + cores * cpus_per_core(spec));
  }
  view.set_nodes(fold_hostlist(names));
  view.set_node_count(static_cast<std::uint32_t>(names.size()));
  return view;
}

}  // namespace

bool may_know_of(const State& state, const Actor& actor, const pb::Reservation& record) {
  return may_see_all_reservations(state, actor) ||
         (actor.may(Operation::view_private, Ownership::own) && may_use(state, actor.caller, record));
}

void add_reservations(const State& state, const Actor& actor, pb::ClusterView& view) {
  for (const auto& [name, reservation] : state.reservations) {
    if (may_know_of(state, actor, reservation.record)) *view.add_reservations() = view_of(state, reservation);
  }
  std::ranges::sort(*view.mutable_reservations(), {}, &pb::Reservation::key);
}

std::uint64_t reserved_licenses(const State& state, std::size_t license) {
  std::uint64_t count = 0;
  for (const auto& [name, reservation] : state.reservations) {
    for (const sched::LicenseNeed& need : reservation.held.licenses)
      count += reservation.is_active && need.license == license ? need.count : 0;
  }
  return std::min(count, state.scheduler->inventory().licenses()[license].count);
}

void mark_if_reserved(const State& state, const Actor& actor, sched::NodeIndex node, pb::NodeView& view) {
  for (const auto& [name, reservation] : state.reservations) {
    if (!reservation.is_active || !reservation.held.nodes[node]) continue;
    if (view.reservation().empty())
      view.set_reservation(may_know_of(state, actor, reservation.record) ? name : "");
    if (reservation.held.is_maintenance) view.set_in_maintenance(true);
  }
}

std::vector<std::uint32_t> reservation_marks(const State& state, const Actor& actor, bool by_name) {
  constexpr std::uint32_t kReserved = 1;
  constexpr std::uint32_t kInMaintenance = 2;
  constexpr std::uint32_t kFirstName = 4;
  std::vector<std::uint32_t> marks;
  std::uint32_t last_name = 0;
  for (const auto& [name, reservation] : state.reservations) {
    const sched::NodeSet& nodes = reservation.held.nodes;
    if (!reservation.is_active || nodes.none()) continue;
    marks.resize(nodes.size());
    const std::uint32_t flags = kReserved | (reservation.held.is_maintenance ? kInMaintenance : 0);
    const bool is_named = by_name && may_know_of(state, actor, reservation.record);
    if (is_named) last_name += kFirstName;
    for (auto node = nodes.find_first(); node != sched::NodeSet::npos; node = nodes.find_next(node))
      marks[node] |= flags | (is_named && marks[node] < kFirstName ? last_name : 0);
  }
  return marks;
}

}  // namespace allot::core
