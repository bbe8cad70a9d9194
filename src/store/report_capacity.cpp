// What became of the cluster's time, and of each reservation's.

#include <set>

#include "base/hostlist.h"
#include "model/reservation.h"
#include "store/name_set.h"
#include "store/report.h"
#include "store/schema.h"

namespace allot::store {
namespace {

using Load = std::map<std::string, Hourly>;  // By reservation. Jobs outside any are under the empty name.

double in_hour(const Hourly& sums, Time hour) {
  const auto found = sums.find(hour);
  return found == sums.end() ? 0 : std::max(found->second, 0.0);
}

Result<Load> read_load(const ReportBasis& basis, const std::string& tres, Period hours) {
  std::map<std::string, HourlySums> running;
  for (const RunningAttempt& attempt : basis.running)
    running[attempt.reservation].add(attempt.period & hours, count_of(attempt.held, tres));
  Load load;
  for (const auto& [reservation, sums] : running) load[reservation] = sums.by_hour();

  ALLOT_ASSIGN(sql::Statement select, basis.history.prepare(R"(
      SELECT reservation, hour_ms, amount_ms FROM hourly_load WHERE hour_ms >= ? AND hour_ms < ? AND tres = ?)"));
  sql::Rows rows = select.query({to_ms(hours.from), to_ms(hours.until), tres});
  while (rows.next()) load[std::string(rows.bytes(0))][from_ms(rows.integer(1))] += rows.real(2);
  ALLOT_TRY(rows.status());
  return load;
}

// The CPUs that eligible jobs waited for.
Result<Hourly> read_demand(const ReportBasis& basis) {
  const Period past = basis.past();
  ALLOT_ASSIGN(sql::Statement unended,
               basis.history.prepare(fmt::format(R"(
      SELECT {}, coalesce(start_ms, ?1), asked_cpus FROM attempts {} WHERE span = 0 AND eligible_ms < ?1)",
                                                 kWaitingSince, basis.history.indexed_by("by_time")),
                                     sql::Reading::in_parts));
  HourlySums waiting;
  sql::Rows waits = unended.query({to_ms(past.until)});
  while (waits.next())
    waiting.add(Period{from_ms(waits.integer(0)), from_ms(waits.integer(1))} & past, waits.real(2));
  ALLOT_TRY(waits.status());

  Hourly demand = waiting.by_hour();
  ALLOT_ASSIGN(sql::Statement ended,
               basis.history.prepare("SELECT * FROM hourly_demand WHERE hour_ms >= ? AND hour_ms < ?"));
  sql::Rows rows = ended.query({to_ms(past.from), to_ms(past.until)});
  while (rows.next()) demand[from_ms(rows.integer(0))] += rows.real(1);
  ALLOT_TRY(rows.status());
  return demand;
}

bool is_maintenance(const Booking& booking) {
  return model::has_any_flag(booking.record, pb::Reservation::MAINT);
}

// One resource's time, hour by hour.
class Timetable {
 public:
  explicit Timetable(std::string tres) : tres_(std::move(tres)) {}

  void add_era(Period period, const Era& era) {
    capacity_.add(period, count_of(era.all, tres_));
    future_.add(period, count_of(era.future, tres_));
  }

  void add_booking(Period period, const Booking& booking, const model::TresTotals& held) {
    reserved_[{is_maintenance(booking), booking.record.name()}].add(period, count_of(held, tres_));
  }

  void add_outage(Period period, const Era::Node& node) { down_.add(period, count_of(node.tres, tres_)); }

  // A node that is down for its maintenance is down as planned. In any other reservation it is just down.
  void settle_overlap(Period period, const Booking& booking, const Era::Node& node) {
    HourlySums& loser = is_maintenance(booking) ? down_ : reserved_[{false, booking.record.name()}];
    loser.add(period, -count_of(node.tres, tres_));
  }

  // Each claim on an hour gets what those before it leave, so that the parts never exceed the whole.
  void divide(const Load& load, const Hourly& demand, pb::UsageReport::Utilization& parts) const {
    Hourly used;
    for (const auto& [reservation, sums] : load) {
      for (const auto& [hour, amount] : sums) used[hour] += amount;
    }
    double allocated = 0;
    for (const auto& [hour, amount] : used) allocated += amount;
    const Hourly down = down_.by_hour();
    const Hourly future = future_.by_hour();
    const Hourly maintained = unused(true, load);
    const Hourly set_aside = unused(false, load);
    for (const auto& [hour, capacity] : capacity_.by_hour()) {
      double room = std::max(capacity - in_hour(used, hour), 0.0) / kMsInASecond;
      const auto claim = [&](double ms) {
        const double granted = std::min(ms / kMsInASecond, room);
        room -= granted;
        return granted;
      };
      parts.set_down(parts.down() + claim(in_hour(down, hour)));
      parts.set_planned_down(parts.planned_down() + claim(in_hour(future, hour) + in_hour(maintained, hour)));
      parts.set_allocated(parts.allocated() + claim(in_hour(set_aside, hour)));
      const double planned = claim(in_hour(demand, hour));
      parts.set_planned(parts.planned() + planned);
      parts.set_overcommitted(parts.overcommitted() + (in_hour(demand, hour) / kMsInASecond - planned));
      parts.set_idle(parts.idle() + room);
    }
    parts.set_allocated(parts.allocated() + allocated / kMsInASecond);
  }

 private:
  // What reservations of one kind held, and their jobs did not use.
  Hourly unused(bool for_maintenance, const Load& load) const {
    Hourly left;
    for (const auto& [key, sums] : reserved_) {
      if (key.first != for_maintenance) continue;
      const auto jobs = load.find(key.second);
      for (const auto& [hour, held] : sums.by_hour())
        left[hour] += std::max(held - (jobs == load.end() ? 0 : in_hour(jobs->second, hour)), 0.0);
    }
    return left;
  }

  std::string tres_;
  HourlySums capacity_, future_, down_;
  std::map<std::pair<bool, std::string>, HourlySums> reserved_;  // By whether for maintenance, and by name.
};

// One for each of a report's resources.
struct Timetables final : MachineVisitor {
  void add_era(Period period, const Era& era) override {
    for (Timetable& table : tables) table.add_era(period, era);
  }
  void add_outage(Period period, const Era::Node& node) override {
    for (Timetable& table : tables) table.add_outage(period, node);
  }
  void add_booking(Period period, const Booking& booking, const model::TresTotals& held) override {
    for (Timetable& table : tables) table.add_booking(period, booking, held);
  }
  void settle_overlap(Period period, const Booking& booking, const Era::Node& node) override {
    for (Timetable& table : tables) table.settle_overlap(period, booking, node);
  }

  std::vector<Timetable> tables;
};

// Load is kept by the hour and the reservation's name. So two bookings of one name that share an hour share
// its load, by their lengths in it.
double load_of(const Booking& booking, const std::vector<const Booking*>& namesakes, const Hourly& load,
               Time now) {
  double total = 0;
  for (auto entry = load.lower_bound(hour_of(booking.period.from));
       entry != load.end() && entry->first < booking.period.until; ++entry) {
    const Period hour{entry->first, std::min(entry->first + kOneHour, now)};
    const double own = (booking.period & hour).ms();
    double all = own;
    if (own < hour.ms()) {
      all = 0;
      for (const Booking* other : namesakes) all += (other->period & hour).ms();
    }
    if (own > 0) total += entry->second * own / all;
  }
  return total;
}

Result<std::vector<Booking>> chosen_bookings(const ReportBasis& basis) {
  const NameSet names(basis.query.reservations());
  ALLOT_ASSIGN(const std::vector<std::string> listed, expand_hostlist(basis.query.nodes()));
  const std::set<std::string> nodes(listed.begin(), listed.end());
  ALLOT_ASSIGN(std::vector<Booking> bookings, read_bookings(basis.history, basis.past()));
  std::erase_if(bookings, [&](const Booking& booking) {
    const auto is_listed = [&](const std::string& node) { return nodes.contains(node); };
    return !names.admits(booking.record.name()) ||
           (!nodes.empty() && std::ranges::none_of(booking.nodes, is_listed));
  });
  return bookings;
}

}  // namespace

void measure_capacity(const ReportBasis& basis, pb::UsageReport& report) {
  const Period past = basis.past();
  for (const std::string& tres : basis.tres) {
    double ms = 0;
    for (const Era& era : basis.eras) ms += count_of(era.all, tres) * (era.period & past).ms();
    pb::UsageReport::Utilization& whole = *report.add_cluster();
    whole.set_reported(ms / kMsInASecond);
    whole.set_count(
        static_cast<std::uint64_t>(count_of(era_at(basis.eras, past.until - Duration{1}).all, tres)));
  }
}

Result<> divide_capacity(const ReportBasis& basis, pb::UsageReport& report) {
  const Period past = basis.past();
  ALLOT_ASSIGN(std::vector<Booking> bookings, read_bookings(basis.history, past));
  std::erase_if(bookings, [](const Booking& booking) {
    return model::has_any_flag(booking.record, pb::Reservation::IGNORE_JOBS);
  });
  ALLOT_ASSIGN(const std::vector<pb::NodeEvent> events, read_node_events(basis.history, past));
  Timetables all;
  all.tables = std::vector<Timetable>(basis.tres.begin(), basis.tres.end());
  for (const Era& era : basis.eras) visit_era(all, era, era.period & past, bookings, events);
  for (std::size_t place = 0; place < all.tables.size(); ++place) {
    ALLOT_ASSIGN(const Load load, read_load(basis, basis.tres[place], basis.hours));
    ALLOT_ASSIGN(const Hourly demand, basis.tres[place] == "cpu" ? read_demand(basis) : Hourly{});
    all.tables[place].divide(load, demand, *report.mutable_cluster(static_cast<int>(place)));
  }
  return {};
}

Result<> divide_reservations(const ReportBasis& basis, pb::UsageReport& report) {
  ALLOT_ASSIGN(const std::vector<Booking> bookings, chosen_bookings(basis));
  if (bookings.empty()) return {};
  const Period all{hour_of(bookings.front().period.from), hour_of(basis.now) + kOneHour};
  ALLOT_ASSIGN(const std::vector<Era> eras, read_eras(basis.history, all));
  std::vector<Load> loads;
  for (const std::string& tres : basis.tres) {
    ALLOT_ASSIGN(loads.emplace_back(), read_load(basis, tres, all));
  }
  std::map<std::string, std::vector<const Booking*>> by_name;
  for (const Booking& booking : bookings) by_name[booking.record.name()].push_back(&booking);

  for (const Booking& booking : bookings) {
    const std::string& name = booking.record.name();
    pb::UsageReport::Occurrence& occurrence = *report.add_occurrences();
    *occurrence.mutable_reservation() = booking.record;
    occurrence.mutable_reservation()->set_start_ms(to_ms(booking.period.from));
    occurrence.mutable_reservation()->set_end_ms(to_ms(booking.period.until));
    const model::TresTotals held = booking.held_in(era_at(eras, booking.period.from));
    for (std::size_t place = 0; place < loads.size(); ++place) {
      const double count = count_of(held, basis.tres[place]);
      const double ms = count * (booking.period & Period{Time{}, basis.now}).ms();
      const double used = std::min(ms, load_of(booking, by_name[name], loads[place][name], basis.now));
      pb::UsageReport::Utilization& parts = *occurrence.add_utilization();
      parts.set_count(static_cast<std::uint64_t>(count));
      parts.set_reported(ms / kMsInASecond);
      parts.set_allocated(used / kMsInASecond);
      parts.set_idle((ms - used) / kMsInASecond);
    }
  }
  return {};
}

}  // namespace allot::store
