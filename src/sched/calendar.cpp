#include "sched/calendar.h"

#include <algorithm>

#include "sched/preemption_rules.h"

namespace allot::sched {
namespace {

const Amounts kNothingTaken;

// Whether the job gets no more of the calendar than its reservation has set aside. It may always have
// licences that are not reserved.
bool confines(const View& view, const Calendar& calendar, Time at) {
  const Reservation* own = view.reservation;
  if (own == nullptr || own->any_nodes || calendar.is_license()) return false;
  return (!view.outlasts_reservation && own->overrun_minutes == 0) || own->is_active(at);
}

bool is_irregular(const Occupant& occupant) { return !occupant.holding || occupant.holding->is_paused; }

}  // namespace

Interval View::window(Time start) const {
  const bool is_endless = minutes == kUnlimited || start == kNever;
  const Time until = is_endless ? kNever : start + std::chrono::minutes{minutes};
  return {start,
          reservation == nullptr || outlasts_reservation ? until : reservation->cut_short(start, until)};
}

std::optional<Time> View::opening(Time time) const {
  if (reservation == nullptr || reservation->any_time) return time;
  const Interval* occurrence = reservation->current_or_next(time);
  return occurrence == nullptr ? std::nullopt : std::optional(std::max(time, occurrence->from));
}

View::Sight View::sight_of(const Occupant& occupant) const {
  if (!occupant.holding) {
    // Of its own bookings, a job sees only those of its array's earlier tasks, made in the same way.
    const Ticket& other = *occupant.ticket;
    const bool is_rival =
        other.job != ticket.job || (other.choice == ticket.choice && other.task < ticket.task);
    return is_rival && other < ticket ? Sight::all : Sight::none;
  }
  if (preempts && preempts(occupant)) {
    const bool stays = occupant.terms.mode == pb::PREEMPT_SUSPEND && !occupant.holding->is_leaving;
    return stays ? Sight::all_but_cpus : Sight::none;
  }
  if (!occupant.holding->is_paused) return Sight::all;
  return rules == nullptr || rules->outranks(contender(), occupant) ? Sight::all_but_cpus : Sight::all;
}

void Calendar::add(const Claim& claim) {
  if (is_irregular(*claim.occupant)) ++irregular_claims_;
  const Interval& time = claim.occupant->time;
  for (const Edge& edge : {Edge{time.from, &claim, true}, Edge{time.until, &claim, false}})
    edges_.insert(std::ranges::upper_bound(edges_, edge.at, {}, &Edge::at), edge);
}

void Calendar::remove(const Claim& claim) {
  if (is_irregular(*claim.occupant)) --irregular_claims_;
  std::erase_if(edges_, [&](const Edge& edge) { return edge.claim == &claim; });
}

void Calendar::set_aside(const Reservation& reservation, std::int64_t count) {
  reserved_.push_back({&reservation, is_license_ ? count : std::min(count, size_)});
}

CalendarReader::CalendarReader(const Calendar& calendar, const View& view, Time from)
    : calendar_(calendar),
      view_(view),
      has_reservations_(view.heeds_reservations &&
                        (!calendar.reserved().empty() || view.reservation != nullptr)),
      inside_(calendar.reserved().size()) {
  move_to(from);
}

std::optional<Time> CalendarReader::next() const {
  if (has_overdue_) return view_.now + kInstant;
  std::optional<Time> soonest;
  if (position_ < calendar_.edges().size()) soonest = calendar_.edges()[position_].at;
  if (!has_reservations_) return soonest;
  for (const Calendar::SetAside& each : calendar_.reserved()) {
    if (const auto change = each.reservation->next_change(at_))
      soonest = std::min(*change, soonest.value_or(kNever));
  }
  return soonest;
}

bool CalendarReader::step() {
  const auto time = next();
  if (!time) return false;
  if (std::exchange(has_overdue_, false)) {
    position_ = 0;
    by_jobs_ = kNothingTaken;
    std::ranges::fill(inside_, 0);
  }
  move_to(*time);
  return true;
}

void CalendarReader::move_to(Time time) {
  at_ = time;
  const auto edges = calendar_.edges();
  for (; position_ < edges.size() && edges[position_].at <= time; ++position_) {
    const Calendar::Edge& edge = edges[position_];
    if (!edge.begins && time <= view_.now && edge.claim->occupant->holding) {
      has_overdue_ = true;
    } else {
      apply(edge);
    }
  }
  // A booking that the view does not see is no change, and a full plan has many.
  const auto is_unseen = [&](const Occupant& occupant) {
    return !occupant.holding && view_.sight_of(occupant) == View::Sight::none;
  };
  while (position_ < edges.size() && is_unseen(*edges[position_].claim->occupant)) ++position_;
  if (has_reservations_) add_reservations();
}

void CalendarReader::apply(const Calendar::Edge& edge) {
  const Occupant& occupant = *edge.claim->occupant;
  // Preemption wins no licences.
  const auto sight = calendar_.is_license() && occupant.holding ? View::Sight::all : view_.sight_of(occupant);
  if (sight == View::Sight::none) return;
  const Amounts& amounts = edge.claim->amounts;
  const std::int64_t sign = edge.begins ? 1 : -1;
  by_jobs_.add(amounts, sign);
  if (sight == View::Sight::all_but_cpus) {
    by_jobs_.cpus -= sign * amounts.cpus;
    by_jobs_.shared_cpus -= sign * amounts.shared_cpus;
    return;
  }
  if (occupant.partition == view_.partition)
    by_jobs_.partition_cpus += sign * (amounts.cpus + amounts.shared_cpus);
  for (std::size_t index = 0; index < inside_.size(); ++index) {
    if (calendar_.reserved()[index].reservation == occupant.reservation)
      inside_[index] += sign * amounts.cpus;
  }
}

// To outsiders, what a reservation's jobs leave unused is taken too. To its jobs, all outside it is.
void CalendarReader::add_reservations() {
  with_reservations_ = by_jobs_;
  std::int64_t own_unused = 0;
  const bool has_a_part =
      std::ranges::count(calendar_.reserved(), view_.reservation, &Calendar::SetAside::reservation) > 0;
  for (std::size_t index = 0; index < inside_.size(); ++index) {
    const auto& [reservation, count] = calendar_.reserved()[index];
    if (!reservation->is_active(at_)) continue;
    const std::int64_t unused = std::max<std::int64_t>(count - inside_[index], 0);
    if (reservation == view_.reservation) own_unused = unused;
    if (reservation->shuts_out(has_a_part ? view_.reservation : nullptr)) with_reservations_.cpus += unused;
  }
  if (confines(view_, calendar_, at_))
    with_reservations_.cpus = std::max(with_reservations_.cpus, calendar_.size() - own_unused);
}

}  // namespace allot::sched
