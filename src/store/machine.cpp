#include "store/machine.h"

#include <ranges>

#include "base/hostlist.h"
#include "base/text.h"
#include "model/reservation_keys.h"

namespace allot::store {

double count_of(const model::TresTotals& totals, const std::string& tres) {
  const auto found = totals.find(tres);
  return found == totals.end() ? 0 : static_cast<double>(found->second);
}

Result<Era> Era::make(Period period, const pb::Inventory& inventory) {
  Era era;
  era.period = period;
  for (const pb::Inventory::Group& group : inventory.groups()) {
    ALLOT_ASSIGN(std::vector<std::string> names, expand_hostlist(group.nodes()));
    Node kind{.cores = group.cores(), .is_future = group.is_future()};
    for (const pb::Tres& tres : group.tres()) {
      kind.tres[tres.name()] = tres.count();
      era.all[tres.name()] += tres.count() * names.size();
      if (kind.is_future) era.future[tres.name()] += tres.count() * names.size();
    }
    for (std::string& name : names) era.kind_of_.emplace(std::move(name), era.kinds_.size());
    era.kinds_.push_back(std::move(kind));
  }
  for (const pb::Tres& license : inventory.licenses()) era.all[license.name()] = license.count();
  return era;
}

const Era::Node* Era::find(const std::string& node) const {
  const auto found = kind_of_.find(node);
  return found == kind_of_.end() ? nullptr : &kinds_[found->second];
}

Result<std::vector<Era>> read_eras(sql::Database& history, Period window) {
  ALLOT_ASSIGN(sql::Statement select, history.prepare(R"(
      SELECT since_ms, until_ms, record
      FROM (SELECT since_ms, lead(since_ms, 1, ?3) OVER (ORDER BY since_ms) AS until_ms FROM inventories) AS e
      JOIN inventories USING (since_ms)
      WHERE (until_ms > ?1 AND since_ms < ?2) OR until_ms = ?3 ORDER BY since_ms)"));
  std::vector<Era> eras;
  pb::Inventory inventory;
  sql::Rows rows = select.query({to_ms(window.from), to_ms(window.until), to_ms(kNever)});
  while (rows.next()) {
    ALLOT_TRY(rows.parse(2, inventory));
    ALLOT_ASSIGN(Era era, Era::make({from_ms(rows.integer(0)), from_ms(rows.integer(1))}, inventory));
    eras.push_back(std::move(era));
  }
  ALLOT_TRY(rows.status());
  if (eras.empty()) eras.emplace_back();
  return eras;
}

const Era& era_at(const std::vector<Era>& eras, Time time) {
  for (const Era& era : std::views::reverse(eras)) {
    if (era.period.from <= time) return era;
  }
  return eras.front();
}

Result<std::vector<pb::NodeEvent>> read_node_events(sql::Database& history, Period window) {
  ALLOT_ASSIGN(sql::Statement select,
               history.prepare(fmt::format(R"(
      SELECT node, start_ms, coalesce(end_ms, 0), state, reason, reason_user, reason_uid FROM node_events
      WHERE (end_ms IS NULL OR end_ms > ?1) AND start_ms < ?2 ORDER BY start_ms, {})",
                                           history.is_sqlite() ? "rowid" : "node, end_ms")));
  std::vector<pb::NodeEvent> events;
  sql::Rows rows = select.query({to_ms(window.from), to_ms(window.until)});
  while (rows.next()) {
    pb::NodeEvent& event = events.emplace_back();
    event.set_node(std::string(rows.bytes(0)));
    event.set_start_ms(rows.integer(1));
    if (rows.integer(2) != 0) event.set_end_ms(rows.integer(2));
    event.set_state(std::string(rows.bytes(3)));
    event.set_reason(std::string(rows.bytes(4)));
    event.set_reason_user(std::string(rows.bytes(5)));
    event.set_reason_uid(static_cast<std::uint32_t>(rows.integer(6)));
  }
  ALLOT_TRY(rows.status());
  return events;
}

Period period_of(const pb::NodeEvent& event) {
  return {from_ms(event.start_ms()), event.has_end_ms() ? from_ms(event.end_ms()) : kNever};
}

model::TresTotals Booking::held_in(const Era& era) const {
  model::TresTotals held;
  for (int place = 0; const std::string& name : nodes) {
    const Era::Node* node = era.find(name);
    const std::uint32_t cores = place < record.cores_size() ? record.cores(place) : 0;
    ++place;
    if (node == nullptr) continue;
    if (record.cores().empty()) {
      for (const auto& [tres, count] : node->tres) held[tres] += count;
    } else {
      held["cpu"] +=
          static_cast<std::uint64_t>(count_of(node->tres, "cpu") * cores / std::max(node->cores, 1U));
    }
  }
  for (const pb::Tres& license :
       model::parse_reserved_licenses(record.licenses()).value_or(std::vector<pb::Tres>{})) {
    const std::string name = "license/" + license.name();
    for (const auto& [tres, count] : era.all) {
      if (equals_any_case(tres, name)) held[tres] += license.count();
    }
  }
  return held;
}

Result<std::vector<Booking>> read_bookings(sql::Database& history, Period window) {
  ALLOT_ASSIGN(sql::Statement select, history.prepare(R"(
      SELECT start_ms, end_ms, record FROM reservations
      WHERE end_ms > ? AND start_ms < ? ORDER BY start_ms, reservation_key)"));
  std::vector<Booking> bookings;
  sql::Rows rows = select.query({to_ms(window.from), to_ms(window.until)});
  while (rows.next()) {
    Booking& booking = bookings.emplace_back();
    booking.period = {from_ms(rows.integer(0)), from_ms(rows.integer(1))};
    ALLOT_TRY(rows.parse(2, booking.record));
    ALLOT_ASSIGN(booking.nodes, expand_hostlist(booking.record.nodes()));
  }
  ALLOT_TRY(rows.status());
  return bookings;
}

void visit_era(MachineVisitor& visitor, const Era& era, Period period, const std::vector<Booking>& bookings,
               const std::vector<pb::NodeEvent>& events) {
  visitor.add_era(period, era);
  absl::flat_hash_map<std::string_view, std::vector<Period>> outages;
  for (const pb::NodeEvent& event : events) {
    const Era::Node* node = era.find(event.node());
    const Period outage = period_of(event) & period;
    if (outage.empty() || node == nullptr || node->is_future) continue;
    outages[event.node()].push_back(outage);
    visitor.add_outage(outage, *node);
  }
  for (const Booking& booking : bookings) {
    const Period booked = booking.period & period;
    if (booked.empty()) continue;
    visitor.add_booking(booked, booking, booking.held_in(era));
    if (!booking.record.cores().empty()) continue;
    for (const std::string& name : booking.nodes) {
      const auto found = outages.find(name);
      if (found == outages.end()) continue;
      for (const Period outage : found->second)
        visitor.settle_overlap(outage & booked, booking, *era.find(name));
    }
  }
}

}  // namespace allot::store
