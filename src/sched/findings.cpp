#include "sched/findings.h"

#include <algorithm>

#include "base/text.h"

namespace allot::sched {
namespace {

using Finding = pb::NodeFinding;

Finding::Kind finding_for(Filter filter) {
  switch (filter) {
    case Filter::node_list: return Finding::NOT_LISTED;
    case Filter::exclusion: return Finding::EXCLUDED;
    case Filter::features: return Finding::LACKS_FEATURE;
    case Filter::disk: return Finding::TOO_LITTLE_DISK;
    case Filter::layout: break;
  }
  return Finding::WRONG_LAYOUT;
}

bool names_all_its_nodes(const Demand& demand) { return demand.required_count >= demand.max_nodes; }

// The same search, blind to bookings.
Search among_holdings(Search search, bool heeds_reservations) {
  search.view().ticket = kAheadOfAll;
  search.view().heeds_reservations = heeds_reservations;
  return search;
}

void add_holders(const Calendar& calendar, const auto& matters, std::vector<Claimant>& claimants) {
  for (const auto& [at, claim, begins] : calendar.edges()) {
    if (!begins && claim->occupant->holding && matters(claim->amounts))
      claimants.push_back({claim->occupant, nullptr, claim->occupant->time, claim->amounts.cpus});
  }
}

void add_bookings(const Calendar& calendar, const View& view, std::vector<Claimant>& claimants) {
  const Time end = view.window(view.now).until;
  for (const auto& [at, claim, begins] : calendar.edges()) {
    const Occupant& occupant = *claim->occupant;
    if (begins && at < end && !occupant.holding && view.sight_of(occupant) != View::Sight::none)
      claimants.push_back({&occupant, nullptr, occupant.time, claim->amounts.cpus});
  }
}

void add_reservations_of_others(const Calendar& calendar, const View& view,
                                std::vector<Claimant>& claimants) {
  for (const auto& [reservation, count] : calendar.reserved()) {
    const Interval* next = reservation->current_or_next(view.now);
    if (reservation->shuts_out(view.reservation) && next != nullptr &&
        next->from < view.window(view.now).until)
      claimants.push_back({nullptr, reservation, *next, count});
  }
}

bool takes_any(const Amounts& amounts, std::string_view resource, const pb::NodeSpec& node) {
  if (resource == "cpu") return amounts.cpus + amounts.shared_cpus > 0;
  if (resource == "mem") return amounts.memory_mib > 0;
  if (!resource.starts_with("gres/")) return true;
  const std::string_view name = resource.substr(resource.find('/') + 1);
  for (int kind = 0; kind < node.gres_size(); ++kind) {
    const pb::GresSpec& gres = node.gres(kind);
    if (amounts.gres_of(kind) > 0 &&
        (name == gres.name() || equals_any_case(name, gres.name() + ":" + gres.type())))
      return true;
  }
  return false;
}

// Devices are named first: a job that lacks them gains nothing from the rest.
Shortfall shortfall_of(const NodeFit& fit, const Demand& demand, Load load, const Amounts& taken) {
  const Shortage shortage = fit.shortage(load);
  if (shortage == Shortage::sockets) return {"socket"};
  for (const GresNeed& need : demand.gres) {
    std::uint64_t wanted = 0;  // Typed needs draw on the devices that an untyped one could have had.
    for (const GresNeed& other : demand.gres) {
      if (other.name == need.name && (need.type.empty() || other.type == need.type))
        wanted += fit.amount(other, load);
    }
    if (wanted > fit.free_for(need))
      return {fmt::format("gres/{}{}{}", need.name, need.type.empty() ? "" : ":", need.type), wanted,
              fit.free_for(need)};
  }
  if (shortage == Shortage::memory) {
    const auto total = static_cast<std::int64_t>(fit.total_memory().count);
    const std::int64_t left = std::max<std::int64_t>(total - (demand.share_memory ? 0 : taken.memory_mib), 0);
    return {"mem", fit.memory(load).count, static_cast<std::uint64_t>(left)};
  }
  if (demand.whole_nodes() && taken.cpus + taken.shared_cpus > 0) return {"node", 1, 0};
  return {"cpu", fit.cpus(load), std::min(fit.free_cpus(), fit.layout().cpus)};
}

// What the node lacks in the search's view, if anything.
std::optional<Shortfall> shortfall_in(const Search& search, NodeIndex node) {
  const Time now = search.view().now;
  const Amounts taken = search.peak(search.timeline().node(node), now).taken;
  const NodeFit fit = search.fit(node, taken, now);
  const Load& load = search.scope().floor;
  return fit.shortage(load) == Shortage::none
             ? std::nullopt
             : std::optional(shortfall_of(fit, search.demand(), load, taken));
}

}  // namespace

std::vector<std::pair<Finding::Kind, NodeSet>> nodes_ruled_out(const Demand& demand) {
  std::vector<std::pair<Finding::Kind, NodeSet>> sets;
  if (names_all_its_nodes(demand)) sets.emplace_back(Finding::NOT_LISTED, ~demand.required);
  for (const auto& [filter, nodes] : demand.ruled_out) sets.emplace_back(finding_for(filter), nodes);
  return sets;
}

NodeVerdict judge_size(const Search& search, NodeIndex node) {
  const Amounts nothing;
  const NodeFit fit(search.demand(), search.timeline().inventory(), node, nothing);
  const Load& load = search.scope().floor;
  const Shortage shortage = fit.shortage(load);
  if (shortage == Shortage::none) return {};
  return {shortage == Shortage::sockets ? Finding::WRONG_LAYOUT : Finding::TOO_SMALL,
          shortfall_of(fit, search.demand(), load, nothing)};
}

NodeVerdict judge_node(const Search& search, NodeIndex node) {
  const Demand& demand = search.demand();
  if (names_all_its_nodes(demand) && !demand.required[node]) return {Finding::NOT_LISTED};
  for (const auto& [filter, nodes] : demand.ruled_out) {
    if (nodes[node]) return {finding_for(filter)};
  }
  if (NodeVerdict size = judge_size(search, node); size.kind != Finding::HAS_ROOM) return size;
  const Timeline& timeline = search.timeline();
  const View& view = search.view();
  if (view.reservation != nullptr && !view.reservation->any_nodes && !view.reservation->nodes[node])
    return {Finding::OUTSIDE_RESERVATION};
  if (!timeline.usable()[node]) return {Finding::DOWN};

  const Calendar& calendar = timeline.node(node);
  NodeVerdict verdict;
  if (const auto lack = shortfall_in(search, node); !lack) {
    const Amounts taken = search.peak(calendar, view.now).taken;
    verdict.most = search.fit(node, taken, view.now).most().value_or(Load{});
  } else if (const auto busy = shortfall_in(among_holdings(search, false), node)) {
    verdict = {Finding::BUSY, *busy};
    const pb::NodeSpec& spec = timeline.inventory().nodes()[node];
    add_holders(
        calendar, [&](const Amounts& held) { return takes_any(held, busy->resource, spec); },
        verdict.claimants);
  } else if (const auto reserved = shortfall_in(among_holdings(search, true), node)) {
    verdict = {Finding::RESERVED, *reserved};
    add_reservations_of_others(calendar, view, verdict.claimants);
    if (verdict.claimants.empty()) {  // Its own reservation has no more of the node to give.
      verdict.kind = Finding::BUSY;
      add_holders(calendar, [](const Amounts& held) { return held.cpus > 0; }, verdict.claimants);
    }
  } else {
    verdict = {Finding::PLANNED, *lack};
    add_bookings(calendar, view, verdict.claimants);
  }
  return verdict;
}

bool lacks_a_named_node(const Search& search) {
  return std::ranges::any_of(search.scope().required,
                             [&](NodeIndex node) { return !search.offer_at(node, search.view().now); });
}

std::vector<LicenseVerdict> judge_licenses(const Search& search) {
  const View& view = search.view();
  std::vector<LicenseVerdict> verdicts;
  if (search.licenses_at(view.now)) return verdicts;
  for (const std::vector<LicenseNeed>& choice : search.demand().license_choices) {
    for (const LicenseNeed& need : choice) {
      const Calendar& calendar = search.timeline().license(need.license);
      const auto left_by = [&](const Amounts& taken) {
        return static_cast<std::uint64_t>(std::max<std::int64_t>(calendar.size() - taken.cpus, 0));
      };
      if (left_by(search.peak(calendar, view.now).taken) >= need.count) continue;
      const Search unplanned = among_holdings(search, true);
      const CalendarReader present(calendar, unplanned.view(), view.now);
      LicenseVerdict& verdict = verdicts.emplace_back(LicenseVerdict{need, left_by(present.taken())});
      add_holders(calendar, [](const Amounts&) { return true; }, verdict.claimants);
      if (verdict.free >= need.count) {  // It is what is to come that stands in the way.
        verdict.claimants.clear();
        add_bookings(calendar, view, verdict.claimants);
      }
      add_reservations_of_others(calendar, view, verdict.claimants);
    }
  }
  return verdicts;
}

std::vector<Claimant> last_to_leave(const Search& search, const Slot& slot) {
  const View& view = search.view();
  std::vector<Claimant> last;
  // One that has outlived its time is taken to end an instant from now.
  const auto ends_then = [&](const Interval& time) {
    return std::max(time.until, view.now + kInstant) == std::max(slot.start, view.now + kInstant);
  };
  const auto add_from = [&](const Calendar& calendar) {
    for (const auto& [at, claim, begins] : calendar.edges()) {
      const Occupant& occupant = *claim->occupant;
      if (!begins && ends_then(occupant.time) && view.sight_of(occupant) != View::Sight::none)
        last.push_back({&occupant, nullptr, occupant.time});
    }
    for (const auto& [reservation, count] : calendar.reserved()) {
      const Interval* before = reservation->current_or_next(slot.start - kInstant);
      if (before != nullptr && ends_then(*before)) last.push_back({nullptr, reservation, *before});
    }
  };
  for (const Part& part : slot.placement.parts) add_from(search.timeline().node(part.node));
  for (const LicenseNeed& need : slot.placement.licenses) add_from(search.timeline().license(need.license));
  return last;
}

}  // namespace allot::sched
