// The walk over the queue's entries, which starts, preempts for, or books each in turn.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

// Jobs that found no start within the window are tried again whenever it has moved on by this part of itself.
constexpr int kWindowParts = 48;

constexpr std::uint64_t kStepsToStartAJob = 400;
constexpr std::uint64_t kStepsForEachNode = 40;

// The longest limit, from the shape's least to its most, for which the placement is free.
std::uint32_t longest_fitting(Search search, const Shape& shape, const Placement& placement) {
  std::uint32_t fitting = shape.least_minutes;
  for (std::uint32_t most = shape.time_limit_minutes; fitting < most;) {
    search.view().minutes = fitting + (most - fitting + 1) / 2;
    if (search.fits(placement, search.view().now)) {
      fitting = search.view().minutes;
    } else {
      most = search.view().minutes - 1;
    }
  }
  return fitting;
}

}  // namespace

void Scheduler::begin_slice() {
  slice_ends_at_ = steps_ + kStepsInAMillisecond;
  may_regrade_ = true;
}

std::optional<Decision> Scheduler::next_decision() {
  if (next_regrading() <= now_ && std::exchange(may_regrade_, false)) regrade();
  open_gates();
  if (steps_ >= slice_ends_at_) return std::nullopt;
  if (!walk_ && std::min(walk_due_, alarm_) <= now_) begin_walk();
  while (should_hurry_ && steps_ < slice_ends_at_) {
    if (auto decision = hurry()) return decision;
  }
  if (auto decision = walk_ ? walk_on() : std::nullopt) return decision;
  return !walk_ && resume_from_ ? resume_one() : std::nullopt;
}

void Scheduler::begin_walk() {
  const bool is_full = std::exchange(full_walk_is_due_, false) || alarm_ <= now_;
  walk_ = Walk{.is_full = is_full, .began_full = is_full, .began = now_, .steps_before = steps_};
  walk_->judges_all = is_full && (std::exchange(verdicts_are_stale_, false) || alarm_ <= now_);
  walk_->checks_limits = std::exchange(limits_have_tightened_, false);
  ++walk_number_;
  walk_due_ = kNever;
  should_hurry_ = much_was_freed_ = false;
  freed_nodes_.clear();
  resume_from_.reset();
}

void Scheduler::finish_walk() {
  const Walk walk = *std::exchange(walk_, std::nullopt);
  effort_ = {effort_.walks + 1, effort_.total_depth + walk.depth, walk.depth, walk.planned};
  const Duration took =
      std::min(Duration{(steps_ - walk.steps_before) / kStepsInAMillisecond}, longest_walk_delay_);
  walk_delay_ = walk.began_full ? took : std::max(walk_delay_, took);
  if (full_walk_is_due_) walk_due_ = now_ + walk_delay_;
  if (!paused_.empty()) resume_from_ = *paused_.begin();

  exemptions_end_.erase(exemptions_end_.begin(), exemptions_end_.upper_bound(walk.began));
  alarm_ = std::min(walk.alarm, walk.began_full ? kNever : alarm_);
  if (queue_.entries().empty()) return;
  if (!exemptions_end_.empty()) alarm_ = std::min(alarm_, *exemptions_end_.begin());
  for (const Reservation& reservation : timeline_.reservations())
    alarm_ = std::min(alarm_, reservation.next_change(walk.began).value_or(kNever));
}

std::optional<Decision> Scheduler::walk_on() {
  constexpr std::uint64_t kStepsToRedraw = 30;
  while (steps_ < slice_ends_at_) {
    Entry* entry = queue_.at_or_after(walk_->cursor);
    if (entry != nullptr && !walk_->judges_all && is_all_barred(entry->ticket)) entry = nullptr;
    if (Berth* due = parking_.due_before(entry == nullptr ? kBehindAll : entry->ticket)) {
      try_berth(*due);
      continue;
    }
    if (entry == nullptr) {
      finish_walk();
      break;
    }
    if (settings_.backfill && walk_->planned > 0) {
      steps_ += kStepsToRedraw * timeline_.refresh_outlook(kStepsInAMillisecond / kStepsToRedraw);
      if (steps_ >= slice_ends_at_) break;
    }
    steps_ += 4;
    ++walk_->depth;
    walk_->cursor = entry->ticket;
    if (auto decision = consider(*entry)) {
      if (auto* start = std::get_if<Start>(&*decision)) start->is_backfill = walk_->planned > 0;
      walk_->is_full = true;
      if (walk_->put_off_preemption) note_change(kAheadOfAll, true);
      return decision;
    }
    ++walk_->cursor.choice;
  }
  return std::nullopt;
}

// Without backfill, nothing passes a lane's leader.
bool Scheduler::bars(const Lane& lane, const Shape& shape, const Ticket& ticket) {
  return lane.leader && lane.leader->ticket < ticket && lane.leader->ticket.job != ticket.job &&
         lane.reservation == shape.lane->reservation;
}

bool Scheduler::is_all_barred(const Ticket& ticket) const {
  return !settings_.backfill && std::ranges::all_of(lanes_, [&](const auto& each) {
    const Lane& lane = *each.second;
    return lane.entries.empty() ||
           (lane.leader && lane.leader->ticket < ticket && lane.leader->ticket.job != ticket.job);
  });
}

std::optional<Decision> Scheduler::consider(Entry& entry) {
  Shape& shape = *entry.shape;
  const bool needs_a_look = walk_->is_full || !entry.is_settled;
  if ((needs_a_look || walk_->checks_limits) && park_if_hindered(entry)) return std::nullopt;
  if (needs_a_look) {
    const bool is_first = shape.entries.begin()->second == &entry;
    bool is_preempting = false;
    if (is_first || shape.failed_in_walk != walk_number_) {
      if (auto start = try_to_start(entry)) return admit(entry, std::move(*start));
      if (auto preempt = try_to_preempt(entry, is_preempting)) return preempt;
    }
    if (is_first) judge(entry);
    entry.is_planned = is_preempting;
    if (!is_preempting) plan(entry);
    if (park_if_booked_beyond_limits(entry)) return std::nullopt;
    entry.is_settled = true;
    entry.was_hurried = false;
    entry.booking ? draw(shape) : queue_.put_back_all_behind(entry);
  }
  if (!entry.booking || !entry.booking->is_preempting()) shape.failed_in_walk = walk_number_;
  if (!entry.is_planned) return std::nullopt;
  walk_->planned += 1 + entry.later_tasks.size();
  const Time review = entry.booking ? entry.booking->start() + kBookingPatience
                                    : now_ + std::max(settings_.plan_window / kWindowParts, kBookingPatience);
  walk_->alarm = std::min(walk_->alarm, review);
  return std::nullopt;
}

Search Scheduler::search_for(const Shape& shape, const Ticket& ticket) const {
  const Lane& own = *shape.lane;
  Search search(timeline_, *shape.need, view_for(shape, ticket), steps_);
  search.view().outlasts_reservation = shape.is_attracted;
  if (own.reservation == nullptr && !own.reservation_name.empty()) search.bar(own.partition->nodes);
  if (settings_.backfill) return search;
  for (const auto& [key, lane] : lanes_) {
    if (bars(*lane, shape, ticket)) search.bar(lane->partition->nodes);
  }
  return search;
}

std::optional<Start> Scheduler::try_to_start(const Entry& entry, const NodeSet& barred) {
  if (has_companions(entry)) return start_together(entry);
  const Shape& shape = *entry.shape;
  Search search = search_for(shape, entry.ticket);
  if (!barred.empty()) search.bar(barred);
  const bool is_due = entry.booking && entry.booking->start() <= now_;
  std::optional<Placement> placement = is_due && search.fits(entry.booking->placement(), now_)
                                           ? entry.booking->placement()
                                           : search.find_now();
  if (!placement) return std::nullopt;
  if (shape.least_minutes < shape.time_limit_minutes) {
    search.view().minutes = shape.time_limit_minutes;
    if (auto for_longer = search.find_now()) placement = std::move(for_longer);
  }
  steps_ += kStepsToStartAJob + kStepsForEachNode * placement->parts.size();
  return Start{entry.ticket.job, &shape, longest_fitting(search, shape, *placement), entry.ticket.priority(),
               allocate(shape.demand(), inventory(), usage(), placement->parts, placement->licenses)};
}

std::optional<Start> Scheduler::start_another(const Start& last, const Party& party) {
  const Shape& shape = *last.shape;
  if (!queue_.empty() || !paused_.empty() || steps_ >= slice_ends_at_ ||
      shape.least_minutes < shape.time_limit_minutes || check(last.job, shape, party))
    return std::nullopt;
  const std::optional<Placement> placement = search_for(shape, kAheadOfAll).find_now();
  if (!placement) return std::nullopt;
  steps_ += kStepsToStartAJob + kStepsForEachNode * placement->parts.size();
  Start start{last.job, &shape, shape.time_limit_minutes, last.priority,
              allocate(shape.demand(), inventory(), usage(), placement->parts, placement->licenses)};
  if (!settings_.accounts.enforce.limits) return start;
  if (check(last.job, shape, party, &start)) return std::nullopt;
  cut_to_limits(party, start);
  return start;
}

}  // namespace allot::sched
