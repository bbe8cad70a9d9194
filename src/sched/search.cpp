// What one node or licence offers a job over its window.

#include "sched/search.h"

#include <algorithm>

namespace allot::sched {
namespace {

constexpr std::uint64_t kStepsToOpenACalendar = 12;

}  // namespace

void Search::bar(const NodeSet& nodes) { barred_ = barred_.empty() ? nodes : barred_ | nodes; }

bool Search::may_use(NodeIndex node) const {
  const Reservation* reservation = view_.reservation;
  return demand_.candidates[node] && timeline_.usable()[node] && (barred_.empty() || !barred_[node]) &&
         (reservation == nullptr || reservation->any_nodes || reservation->nodes[node]);
}

Search::Peak Search::peak(const Calendar& calendar, Time start) const {
  const Interval window = view_.window(start);
  CalendarReader reader(calendar, view_, start);
  Peak found{reader.taken(), reader.next()};
  std::optional<Time> next = found.changes_at;
  for (; next && *next < window.until; next = reader.next()) {
    reader.step();
    found.taken.raise_to(reader.taken());
  }
  steps_ += kStepsToOpenACalendar + reader.edges_read();
  // A later start reaches further, unless the window is endless or ends with a reservation.
  if (next && *next != kNever && view_.window(start + kInstant).until > window.until)
    found.changes_at = std::min(*found.changes_at, start + (*next - window.until) + kInstant);
  return found;
}

// A node of small jobs has a long calendar, which a start at once seldom has to read.
Amounts Search::most_taken(NodeIndex node, Time start) const {
  const Calendar& calendar = timeline_.node(node);
  if (start != view_.now || view_.preempts || view_.reservation != nullptr || view_.partition == nullptr ||
      !calendar.only_empties())
    return peak(calendar, start).taken;
  steps_ += kStepsToOpenACalendar;
  return timeline_.usage().nodes[node].seen_by(view_.partition->spec.name());
}

NodeFit Search::fit(NodeIndex node, const Amounts& taken, Time start) const {
  const Inventory& inventory = timeline_.inventory();
  if (start != view_.now) return {demand_, inventory, node, taken};
  const NodeFit as_it_is(demand_, inventory, node, taken, &timeline_.usage().nodes[node]);
  if (!view_.preempts || !as_it_is.depends_on_sockets()) return as_it_is;

  without_victims_ = timeline_.usage().nodes[node];
  for (const Calendar::Edge& edge : timeline_.node(node).edges()) {
    const Occupant& occupant = *edge.claim->occupant;
    if (!edge.begins || !occupant.holding || !view_.preempts(occupant)) continue;
    const auto give_back = [&](Portion portion) {
      inventory.give_back(without_victims_, node, occupant.holding->allocation(), occupant.holding->partition,
                          portion);
    };
    if (!occupant.holding->cpus_lent) give_back(Portion::cpus);
    if (view_.sight_of(occupant) == View::Sight::none) give_back(Portion::all_but_cpus);
    steps_ += kStepsToOpenACalendar;
  }
  return {demand_, inventory, node, taken, &without_victims_};
}

std::optional<Offer> Search::offer_of(NodeIndex node, const Amounts& taken, Time start) const {
  const NodeFit node_fit = fit(node, taken, start);
  const Load& floor = scope_.floor;
  if (node_fit.shortage(floor) != Shortage::none) return std::nullopt;
  const bool is_everything = floor.tasks >= demand_.tasks && floor.job_gpus >= demand_.job_gpus;
  const auto most = is_everything ? floor : node_fit.most();
  return most ? std::optional(Offer{node, *most, node_fit.free_cpus()}) : std::nullopt;
}

std::optional<Offer> Search::offer_at(NodeIndex node, Time start) const {
  ++steps_;
  if (!may_use(node)) return std::nullopt;
  return offer_of(node, most_taken(node, start), start);
}

bool Search::has_licenses(std::span<const LicenseNeed> needs, Time start) const {
  return std::ranges::all_of(needs, [&](const LicenseNeed& need) {
    const Calendar& calendar = timeline_.license(need.license);
    return std::cmp_greater_equal(calendar.size() - peak(calendar, start).taken.cpus, need.count);
  });
}

std::optional<std::span<const LicenseNeed>> Search::licenses_at(Time start) const {
  if (demand_.license_choices.empty()) return std::span<const LicenseNeed>{};
  for (const std::vector<LicenseNeed>& choice : demand_.license_choices) {
    if (has_licenses(choice, start)) return choice;
  }
  return std::nullopt;
}

bool Search::fits(const Part& part, Time start) const {
  if (!may_use(part.node)) return false;
  const Amounts taken = most_taken(part.node, start);
  return fit(part.node, taken, start).shortage(part.load) == Shortage::none;
}

bool Search::fits(const Placement& placement, Time start) const {
  return view_.opening(start) == start && has_licenses(placement.licenses, start) &&
         std::ranges::all_of(placement.parts, [&](const Part& part) { return fits(part, start); });
}

Occupant Search::occupant_for(const Slot& slot) const {
  Occupant occupant{.job = view_.ticket.job,
                    .time = view_.window(slot.start),
                    .partition = view_.partition,
                    .reservation = view_.reservation,
                    .ticket = &view_.ticket};
  for (const Part& part : slot.placement.parts) {
    const Peak most = peak(timeline_.node(part.node), slot.start);
    occupant.claims.push_back(
        {.calendar = part.node, .amounts = fit(part.node, most.taken, slot.start).amounts(part.load)});
  }
  for (const LicenseNeed& need : slot.placement.licenses) {
    Claim& claim = occupant.claims.emplace_back();
    claim.calendar = timeline_.usable().size() + need.license;
    claim.amounts.cpus = static_cast<std::int64_t>(need.count);
  }
  return occupant;
}

}  // namespace allot::sched
