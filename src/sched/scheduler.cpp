// What the scheduler is told, and which walk each piece of news calls for.

#include "sched/scheduler.h"

#include <algorithm>

namespace allot::sched {
namespace {

constexpr std::size_t kFreedNodesListed = 16;

// A job's tickets differ only in `choice`: its wishes come first, then its partitions in the order declared.
std::uint32_t choice_number(const Shape& shape, std::size_t partition, std::size_t index) {
  constexpr std::size_t kMostShapes = 1 << 14;
  return static_cast<std::uint32_t>((shape.is_wish ? 0 : 1U << 31) + partition * kMostShapes + index);
}

// A job of several shapes is said to wait as the first that it does not merely wish for.
const Shape& main_shape(const Candidate& candidate) {
  return **std::ranges::find_if(candidate.shapes, [](const auto& shape) { return !shape->is_wish; });
}

}  // namespace

Scheduler::Scheduler(model::Settings settings, Inventory inventory, std::span<const pb::Partition> partitions,
                     Policy policy, const Time& now)
    : settings_(std::move(settings)),
      policy_(policy),
      now_(now),
      timeline_(std::move(inventory), partitions),
      ranking_(settings_.priority, timeline_.inventory(), timeline_.partitions()),
      preemption_(settings_.preemption, timeline_.partitions()) {
  ranking_.advance(now);
  for (const Partition& one : timeline_.partitions()) {
    std::vector<bool>& row = partitions_overlap_.emplace_back();
    for (const Partition& other : timeline_.partitions()) row.push_back(one.nodes.intersects(other.nodes));
  }
}

bool Scheduler::share_nodes(const Lane& one, const Lane& other) const {
  const Partition* first = timeline_.partitions().data();
  return partitions_overlap_[one.partition - first][other.partition - first];
}

Place Scheduler::place_of(const Candidate& candidate, std::size_t index) const {
  const Shape& shape = *candidate.shapes[index];
  const std::int64_t in_reservation = shape.lane->reservation_name.empty() ? 0 : 1 << 30;
  const std::int64_t tier = std::min(shape.partition().spec.priority_tier(), (1U << 30) - 1);
  return ranking_.place(candidate.credentials, shape.backlog.points(), in_reservation + tier,
                        choice_number(shape, &shape.partition() - timeline_.partitions().data(), index));
}

Ticket Scheduler::ticket_of(const Candidate& candidate, const Shape& shape) const {
  const auto found = std::ranges::find(candidate.shapes, &shape, &std::shared_ptr<Shape>::get);
  ALLOT_ASSERT(found != candidate.shapes.end());
  return shape.backlog.ticket_of(place_of(candidate, found - candidate.shapes.begin()));
}

void Scheduler::enqueue(Candidate& candidate) {
  candidate.clock_at_entry = main_shape(candidate).clock.read(now_);
  if (candidate.shapes.size() > 1 || candidate.tasks > 1 || !candidate.companions.empty())
    manifold_[candidate.credentials.job] = &candidate;
  for (std::size_t index = 0; index < candidate.shapes.size(); ++index) {
    Shape& shape = *candidate.shapes[index];
    const Entry* entry = shape.obstacle ? nullptr : queue_.add(shape, place_of(candidate, index));
    if (entry != nullptr) note_change(entry->ticket, false);
  }
}

void Scheduler::dequeue(const Candidate& candidate) {
  for (std::size_t index = 0; index < candidate.shapes.size(); ++index) {
    Shape& shape = *candidate.shapes[index];
    if (shape.obstacle) continue;
    const Place place = place_of(candidate, index);
    const Ticket ticket = shape.backlog.ticket_of(place);
    const bool was_leader = shape.lane->leader && shape.lane->leader->ticket == ticket;
    if (was_leader) shape.lane->leader.reset();
    const Queue::Removal removal = queue_.remove(shape, place);
    if (removal.had_entry || was_leader) note_change(ticket, removal.was_planned || was_leader);
  }
  manifold_.erase(candidate.credentials.job);
  time_in_the_lead_.erase(candidate.credentials.job);
}

// The shape's clock knows only that its jobs await their turn. A leader's part of that is for resources.
WaitTotals Scheduler::waits(const Candidate& candidate) const {
  const JobKey job = candidate.credentials.job;
  const auto earlier = time_in_the_lead_.find(job);
  Duration led = earlier == time_in_the_lead_.end() ? Duration{} : earlier->second;
  for (const auto& shape : candidate.shapes) {
    const auto& leader = shape->lane->leader;
    if (leader && leader->ticket.job == job && leader->lacks_room) led += now_ - leader->since;
  }
  WaitTotals totals;
  for (const auto& [code, duration] : main_shape(candidate).clock.read(now_)) {
    const Duration own = duration - candidate.clock_at_entry.of(code);
    const Duration for_resources = code == pb::Reason::PRIORITY ? std::min(led, own) : Duration{};
    totals.add(code, own - for_resources);
    totals.add(pb::Reason::RESOURCES, for_resources);
  }
  return totals;
}

void Scheduler::note_freed(const Occupant& occupant) {
  verdicts_are_stale_ = verdicts_are_stale_ || !occupant.holding->allocation->licenses().empty();
  for (const Claim& claim : occupant.claims) {
    const bool is_license = claim.calendar >= inventory().nodes().size();
    much_was_freed_ = much_was_freed_ || is_license || freed_nodes_.size() == kFreedNodesListed;
    if (much_was_freed_) return;
    freed_nodes_.push_back(claim.calendar);
  }
}

void Scheduler::set_usable(NodeIndex node, bool usable) {
  if (!timeline_.set_usable(node, usable)) return;
  much_was_freed_ = much_was_freed_ || usable;
  verdicts_are_stale_ = true;
  note_change(kAheadOfAll, true);
}

void Scheduler::set_real_memory(NodeIndex node, Mebibytes size) {
  if (!timeline_.set_real_memory(node, size)) return;
  forget_unused_shapes();
  note_change(kAheadOfAll, true);
}

void Scheduler::set_reservations(std::vector<Reservation> reservations) {
  start_over([&] { timeline_.set_reservations(std::move(reservations)); });
  for (const auto& [key, lane] : lanes_) {
    if (!lane->reservation_name.empty())
      lane->reservation = timeline_.find_reservation(lane->reservation_name);
  }
}

void Scheduler::note_registry_change() { note_change(kAheadOfAll, true); }

void Scheduler::start_over(const std::function<void()>& change) {
  for (const auto& [key, lane] : lanes_) set_leader(*lane, std::nullopt);
  queue_.start_over(change);
  walk_.reset();
  full_walk_is_due_ = verdicts_are_stale_ = true;
  walk_due_ = now_;
}

// Something has changed that no entry before `from` can feel. Unless it `affects_others`, only entries that
// are unsettled can.
void Scheduler::note_change(const Ticket& from, bool affects_others) {
  should_hurry_ = walk_delay_ > Duration{};
  if (walk_ && walk_->cursor <= from) {
    walk_->is_full = walk_->is_full || affects_others;
  } else if (!full_walk_is_due_) {
    full_walk_is_due_ = affects_others;
    walk_due_ = affects_others ? now_ + walk_delay_ : now_;
  }
}

Time Scheduler::next_wake() const {
  return walk_ || should_hurry_ || resume_from_ ? now_ : std::min(walk_due_, alarm_);
}

}  // namespace allot::sched
