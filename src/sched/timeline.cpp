#include "sched/timeline.h"

#include <algorithm>

#include "base/hostlist.h"
#include "model/job_facts.h"

namespace allot::sched {
namespace {

std::vector<Partition> look_up_partitions(std::span<const pb::Partition> specs, const Inventory& inventory) {
  std::vector<Partition> partitions;
  for (const pb::Partition& spec : specs) {
    Partition& partition = partitions.emplace_back(Partition{.spec = spec, .nodes = inventory.no_nodes()});
    for (const std::string& name : expand_hostlist(spec.nodes()).value_or(std::vector<std::string>{})) {
      const auto node = inventory.find_node(name);
      if (!node || partition.nodes.test_set(*node)) continue;
      const std::uint32_t cpus = inventory.nodes()[*node].cpus();
      partition.cpus += cpus;
      partition.most_cpus_on_a_node = std::max(partition.most_cpus_on_a_node, cpus);
    }
  }
  return partitions;
}

// Nodes and licences that have left the configuration are passed over.
std::vector<Claim> claims_of(const Holding& holding, const Inventory& inventory) {
  std::vector<Claim> claims;
  const pb::Allocation& allocation = holding.allocation();
  for (const pb::NodeShare& share : allocation.shares()) {
    const auto node = inventory.find_node(share.node());
    if (!node) continue;
    Amounts amounts = inventory.amounts_of(*node, share, allocation);
    if (holding.cpus_lent && !holding.is_paused) amounts.cpus = amounts.shared_cpus = 0;
    claims.push_back({.calendar = *node, .amounts = std::move(amounts)});
  }
  for (const pb::Tres& license : allocation.licenses()) {
    if (const auto index = inventory.find_license(license.name())) {
      Claim& claim = claims.emplace_back();
      claim.calendar = inventory.nodes().size() + *index;
      claim.amounts.cpus = static_cast<std::int64_t>(license.count());
    }
  }
  return claims;
}

Portion portion_of(const Holding& holding) {
  return holding.cpus_lent ? Portion::all_but_cpus : Portion::all;
}

// Nothing tells when a deficit will end, so the plan does without those licences for good.
std::int64_t lendable(const model::License& license) {
  return static_cast<std::int64_t>(license.count - std::min(license.count, license.deficit));
}

}  // namespace

std::string node_list(const Placement& placement, const Inventory& inventory) {
  std::vector<std::string> names;
  names.reserve(placement.parts.size());
  for (const Part& part : placement.parts) names.push_back(inventory.nodes()[part.node].name());
  return fold_hostlist(names);
}

Timeline::Timeline(Inventory inventory, std::span<const pb::Partition> partitions)
    : inventory_(std::move(inventory)),
      partitions_(look_up_partitions(partitions, inventory_)),
      usage_(inventory_.nothing_used()),
      usable_(inventory_.no_nodes()),
      free_index_(inventory_, partitions_),
      outlook_(usable_.size()) {
  for (const pb::NodeSpec& spec : inventory_.nodes()) calendars_.emplace_back(spec.cpus(), false);
  for (const model::License& pool : inventory_.licenses()) calendars_.emplace_back(lendable(pool), true);
}

const Partition* Timeline::find_partition(std::string_view name) const {
  const auto found =
      std::ranges::find_if(partitions_, [&](const auto& each) { return each.spec.name() == name; });
  return found == partitions_.end() ? nullptr : &*found;
}

const Reservation* Timeline::find_reservation(std::string_view name) const {
  const auto found = std::ranges::find(reservations_, name, &Reservation::name);
  return found == reservations_.end() ? nullptr : &*found;
}

bool Timeline::set_usable(NodeIndex node, bool usable) {
  if (usable_.test_set(node, usable) == usable) return false;
  ++usable_version_;
  update_indexes(node);
  return true;
}

bool Timeline::set_real_memory(NodeIndex node, Mebibytes size) {
  if (inventory_.nodes()[node].memory_mib() == size.count) return false;
  inventory_.set_real_memory(node, size);
  ++size_version_;
  ++usable_version_;
  update_indexes(node);
  return true;
}

void Timeline::set_license(std::size_t index, std::uint64_t count, std::uint64_t deficit) {
  inventory_.set_license(index, count, deficit);
  calendars_[usable_.size() + index].resize(lendable(inventory_.licenses()[index]));
}

const Occupant* Timeline::find(JobKey job) const {
  const auto found = holdings_.find(job);
  return found == holdings_.end() ? nullptr : found->second.get();
}

const Occupant& Timeline::hold(JobKey job, Holding holding, Terms terms) {
  std::unique_ptr<Occupant>& place = holdings_.try_emplace(holdings_.end(), job)->second;
  ALLOT_ASSERT(place == nullptr);
  place = std::make_unique<Occupant>();
  inventory_.take(usage_, holding.allocation(), holding.partition, portion_of(holding));
  Occupant& occupant = *place;
  occupant.job = job;
  occupant.partition = find_partition(holding.partition);
  occupant.terms = terms;
  occupant.claims = claims_of(holding, inventory_);
  occupant.cpus = model::total_cpus(holding.allocation());
  occupant.nodes = holding.allocation().shares_size();
  holding.partition = keep_name(holding.partition);
  holding.reservation = keep_name(holding.reservation);
  occupant.holding = std::move(holding);
  locate(occupant);
  enter(occupant);
  update_indexes(occupant);
  return occupant;
}

std::string_view Timeline::keep_name(std::string_view name) {
  if (name.empty()) return {};
  const auto known = names_.find(name);
  return known == names_.end() ? *names_.emplace(name).first : *known;
}

void Timeline::revise_terms(const std::function<Terms(const Occupant&)>& revise) {
  for (auto& [job, occupant] : holdings_) occupant->terms = revise(*occupant);
}

void Timeline::release(JobKey job) {
  const auto entry = holdings_.extract(job);
  ALLOT_ASSERT(!entry.empty());
  const Holding& holding = *entry.mapped()->holding;
  inventory_.give_back(usage_, holding.allocation(), holding.partition, portion_of(holding));
  withdraw(*entry.mapped());
  update_indexes(*entry.mapped());
}

void Timeline::expect_resume(JobKey paused, Time time) {
  Occupant& occupant = *holdings_.at(paused);
  occupant.pause = time == kNever ? Duration::max() : time - occupant.holding->paused_at;
  relocate(occupant);
}

void Timeline::relocate(Occupant& occupant) {
  withdraw(occupant);
  locate(occupant);
  enter(occupant);
  update_indexes(occupant);
}

void Timeline::set_reservations(std::vector<Reservation> reservations) {
  for (Calendar& calendar : calendars_) calendar.clear_reservations();
  reservations_ = std::move(reservations);
  for (const Reservation& each : reservations_) {
    for (auto index = each.nodes.find_first(); index != NodeSet::npos; index = each.nodes.find_next(index)) {
      const auto part = each.cpus.find(index);
      calendars_[index].set_aside(each, part == each.cpus.end() ? calendars_[index].size() : part->second);
    }
    for (const LicenseNeed& need : each.licenses)
      calendars_[usable_.size() + need.license].set_aside(each, static_cast<std::int64_t>(need.count));
  }
  for (auto& [job, occupant] : holdings_) {
    if (!occupant->holding->reservation.empty()) relocate(*occupant);
  }
}

// A holding has no beginning that matters, and ends with its reservation at the latest.
void Timeline::locate(Occupant& occupant) const {
  const Holding& holding = *occupant.holding;
  const Reservation* reservation =
      holding.reservation.empty() ? nullptr : find_reservation(holding.reservation);
  occupant.reservation = reservation;
  const Time until = occupant.pause >= kNever - holding.until ? kNever : holding.until + occupant.pause;
  occupant.time = {Time::min(), reservation == nullptr || holding.outlasts_reservation
                                    ? until
                                    : reservation->cut_short(holding.since, until)};
}

void Timeline::enter(Occupant& occupant) {
  for (Claim& claim : occupant.claims) {
    claim.occupant = &occupant;
    calendars_[claim.calendar].add(claim);
  }
}

void Timeline::withdraw(const Occupant& occupant) {
  for (const Claim& claim : occupant.claims) calendars_[claim.calendar].remove(claim);
}

void Timeline::update_indexes(const Occupant& occupant) {
  for (const Claim& claim : occupant.claims) {
    if (claim.calendar < usable_.size()) update_indexes(claim.calendar);
  }
}

void Timeline::update_indexes(NodeIndex node) {
  const pb::NodeSpec& spec = inventory_.nodes()[node];
  const Room free =
      room_left(room_in(inventory_.capacity(node), spec), room_in(usage_.nodes[node].amounts, spec));
  free_index_.set_free(node, usable_[node] ? free : Room{});
  outlook_.note_change(node);
}

Booking::Booking(Timeline& timeline, Occupant occupant, Slot slot)
    : timeline_(timeline), ticket_(*occupant.ticket), occupant_(std::move(occupant)), slot_(std::move(slot)) {
  occupant_.ticket = &ticket_;
  timeline_.enter(occupant_);
}

}  // namespace allot::sched
