#include "unit/core/schedule_oracle.h"

#include <set>

namespace allot::sched {
namespace {

bool covers(const Interval& interval, Time moment) {
  return interval.from <= moment && moment < interval.until;
}

bool counts_for(const ScheduleOracle::Use& use, const Ticket& ticket, Time moment) {
  return covers(use.time, moment) && (!use.booked_with || *use.booked_with < ticket);
}

}  // namespace

void ScheduleOracle::add_holding(JobKey job, const Holding& holding) {
  Use& use =
      uses.emplace_back(Use{job, {holding.since, holding.until}, {}, std::string(holding.reservation)});
  for (const pb::NodeShare& share : holding.allocation().shares()) {
    Amounts& amounts = use.nodes[inventory.find_node(share.node()).value()];
    amounts = {.cpus = share.cpus(), .memory_mib = static_cast<std::int64_t>(share.memory_mib())};
    for (const pb::GresShare& gres : share.gres())
      amounts.gres.push_back(static_cast<std::int64_t>(gres.count()));
  }
  for (const pb::Tres& license : holding.allocation().licenses())
    use.licenses += static_cast<std::int64_t>(license.count());
}

void ScheduleOracle::add_booking(const Ticket& ticket, const Forecast& forecast) {
  const Shape& shape = *forecast.shape;
  Use& use = uses.emplace_back(Use{ticket.job,
                                   {forecast.start, end_of(shape, forecast.start).value()},
                                   ticket,
                                   shape.lane->reservation_name});
  const Amounts nothing;
  for (const Part& part : forecast.placement.parts)
    use.nodes[part.node] = NodeFit(shape.demand(), inventory, part.node, nothing).amounts(part.load);
  for (const LicenseNeed& need : forecast.placement.licenses)
    use.licenses += static_cast<std::int64_t>(need.count);
}

std::optional<Time> ScheduleOracle::end_of(const Shape& shape, Time start) const {
  const Time end = start + std::chrono::minutes{shape.least_minutes};
  if (shape.lane->reservation_name.empty()) return end;
  for (const Reservation& reservation : reservations) {
    for (const Interval& occurrence : reservation.occurrences) {
      if (reservation.name == shape.lane->reservation_name && covers(occurrence, start))
        return std::min(end, occurrence.until);
    }
  }
  return std::nullopt;
}

std::vector<Time> ScheduleOracle::moments(Time from, Time until) const {
  std::set<Time> all{from};
  for (const Use& use : uses) all.insert({use.time.from, use.time.until});
  for (const Reservation& reservation : reservations) {
    for (const Interval& occurrence : reservation.occurrences)
      all.insert({occurrence.from, occurrence.until});
  }
  return {all.find(from), all.lower_bound(until)};
}

Amounts ScheduleOracle::taken(NodeIndex node, const Shape& shape, const Ticket& ticket, Time moment) const {
  Amounts sum;
  std::map<std::string, std::int64_t> inside;
  for (const Use& use : uses) {
    if (!counts_for(use, ticket, moment) || !use.nodes.contains(node)) continue;
    sum.add(use.nodes.at(node));
    inside[use.reservation] += use.nodes.at(node).cpus;
  }
  const std::int64_t size = inventory.nodes()[node].cpus();
  std::int64_t allowed = shape.lane->reservation_name.empty() ? size : 0;
  for (const Reservation& each : reservations) {
    const auto is_on = [&](const Interval& occurrence) { return covers(occurrence, moment); };
    if (!each.nodes[node] || std::ranges::none_of(each.occurrences, is_on)) continue;
    const std::int64_t unused =
        std::max<std::int64_t>((each.cpus.contains(node) ? each.cpus.at(node) : size) - inside[each.name], 0);
    if (each.name == shape.lane->reservation_name) {
      allowed = unused;
    } else {
      sum.cpus += unused;
    }
  }
  sum.cpus = std::max(sum.cpus, size - allowed);
  return sum;
}

bool ScheduleOracle::fits(const Shape& shape, const Ticket& ticket, Time start, const Usage* concrete) const {
  const auto end = end_of(shape, start);
  if (!end) return false;
  const Demand& demand = shape.demand();
  const std::vector<Time> window = moments(start, *end);
  for (const Time moment : demand.license_choices.empty() ? std::vector<Time>{} : window) {
    auto wanted = static_cast<std::int64_t>(demand.license_choices[0][0].count);
    for (const Use& use : uses) wanted += counts_for(use, ticket, moment) ? use.licenses : 0;
    if (std::cmp_greater(wanted, inventory.licenses()[0].count)) return false;
  }
  std::vector<Offer> offers;
  for (NodeIndex node = 0; node < usable.size(); ++node) {
    if (!demand.candidates[node]) continue;
    Amounts peak;
    for (const Time moment : window) peak.raise_to(taken(node, shape, ticket, moment));
    const NodeFit fit(demand, inventory, node, peak, concrete == nullptr ? nullptr : &concrete->nodes[node]);
    const auto most = usable[node] ? fit.most() : std::nullopt;
    if (most) offers.push_back({node, *most, fit.free_cpus()});
    if (!most && demand.required[node]) return false;
  }
  return choose(demand, inventory, offers).has_value();
}

std::optional<Time> ScheduleOracle::earliest(const Shape& shape, const Ticket& ticket, Time from,
                                             Time latest) const {
  for (const Time moment : moments(from, latest + kInstant)) {
    if (fits(shape, ticket, moment)) return moment;
  }
  return std::nullopt;
}

std::string ScheduleOracle::overuse(Time from) const {
  for (const Time moment : moments(from, kNever)) {
    std::map<NodeIndex, Amounts> sums;
    std::int64_t licenses = 0;
    for (const Use& use : uses) {
      if (!covers(use.time, moment)) continue;
      for (const auto& [node, amounts] : use.nodes) sums[node].add(amounts);
      licenses += use.licenses;
    }
    if (std::cmp_greater(licenses, inventory.licenses()[0].count))
      return fmt::format("licences at {}", to_ms(moment));
    for (const auto& [node, sum] : sums) {
      const pb::NodeSpec& spec = inventory.nodes()[node];
      if (sum.cpus > spec.cpus() || std::cmp_greater(sum.memory_mib, spec.memory_mib()) ||
          std::cmp_greater(sum.gres_of(0), spec.gres().empty() ? 0 : spec.gres(0).count()))
        return fmt::format("{} at {}", spec.name(), to_ms(moment));
    }
  }
  return {};
}

}  // namespace allot::sched
