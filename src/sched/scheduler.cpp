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

bool moves_association(const model::Revision& revision) {
  const auto& [before, after] = revision;
  return before && after && before->association().parent_id() != after->association().parent_id();
}

}  // namespace

Scheduler::Scheduler(model::Settings settings, Inventory inventory, std::span<const pb::Partition> partitions,
                     Policy policy, const Time& now)
    : settings_(std::move(settings)),
      policy_(policy),
      now_(now),
      timeline_(std::move(inventory), partitions),
      ranking_(settings_, timeline_, policy.registry, policy.ledger),
      preemption_(settings_.preemption, timeline_, policy.registry) {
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
  const std::uint32_t standing =
      Ranking::standing(!shape.lane->reservation_name.empty(), shape.partition().spec.priority_tier());
  return ranking_.place(candidate.credentials, shape.backlog.points(), standing,
                        choice_number(shape, &shape.partition() - timeline_.partitions().data(), index));
}

Ticket Scheduler::ticket_of(const Candidate& candidate, const Shape& shape) const {
  const auto found = std::ranges::find(candidate.shapes, &shape, &std::shared_ptr<Shape>::get);
  ALLOT_ASSERT(found != candidate.shapes.end());
  return ticket_at(place_of(candidate, found - candidate.shapes.begin()), candidate.credentials, shape);
}

Ticket Scheduler::ticket_at(const Place& place, const Credentials& job, const Shape& shape) const {
  if (const Line* line = shape.backlog.find(place.line)) return shape.backlog.ticket_of(place.ticket, *line);
  return ranking_.ticket(place.ticket, place.line, ranking_.grade(place.line, job.earned),
                         shape.backlog.points());
}

const Line* Scheduler::line_of(const Credentials& job, const Shape& shape) const {
  return shape.backlog.find(ranking_.place(job, shape.backlog.points(), 0, 0).line);
}

void Scheduler::enqueue(Candidate& candidate) {
  if (candidate.shapes.size() > 1 || candidate.tasks > 1 || !candidate.companions.empty())
    manifold_[candidate.credentials.job] = &candidate;
  for (std::size_t index = 0; index < candidate.shapes.size(); ++index) {
    Shape& shape = *candidate.shapes[index];
    if (shape.obstacle) continue;
    Line& line = queue_.add(shape, place_of(candidate, index), candidate.credentials.earned);
    // A walk would not reach it while others of its shape are ahead, and its wait would be put down to them.
    if (line.entries + line.backlog.size() == 1) {
      if (auto hindrance = check(candidate.credentials.job, shape, line.key.party))
        park(line, std::move(*hindrance), false);
    }
    draw(shape);
  }
  candidate.clock_at_entry = read_clock(candidate);
}

void Scheduler::dequeue(const Candidate& candidate) {
  for (std::size_t index = 0; index < candidate.shapes.size(); ++index) {
    Shape& shape = *candidate.shapes[index];
    if (shape.obstacle) continue;
    const Place place = place_of(candidate, index);
    Line& line = *shape.backlog.find(place.line);
    const Ticket ticket = shape.backlog.ticket_of(place.ticket, line);
    const bool was_leader = shape.lane->leader && shape.lane->leader->ticket.job == ticket.job &&
                            shape.lane->leader->ticket.choice == ticket.choice;
    if (was_leader) shape.lane->leader.reset();
    const auto entry = shape.entries.find(ticket);
    const bool had_entry = entry != shape.entries.end();
    if (had_entry || was_leader) note_change(ticket, was_leader || entry->second->is_planned);
    const std::optional<Gate> gate = line.berth->is_shut() ? line.berth->key.gate : std::nullopt;
    had_entry ? queue_.remove(*entry->second) : queue_.remove(line, place.ticket);
    if (gate) parking_.review(*gate);
    if (had_entry) close_up(shape);
  }
  manifold_.erase(candidate.credentials.job);
  time_in_the_lead_.erase(candidate.credentials.job);
}

void Scheduler::draw(Shape& shape) {
  if (const Entry* entry = queue_.draw(shape)) note_change(entry->ticket, false);
}

// When a shape has lost entries.
void Scheduler::close_up(Shape& shape) {
  draw(shape);
  if (shape.entries.empty()) {
    shape.verdict.reset();
    shape.failed_in_walk = 0;
  } else {
    shape.entries.begin()->second->is_settled = false;
  }
}

WaitTotals Scheduler::read_clock(const Candidate& candidate) const {
  const Shape& shape = main_shape(candidate);
  const Line* line = line_of(candidate.credentials, shape);
  return line == nullptr ? shape.clock.read(now_) : sched::read_clock(*line, now_);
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
  for (const auto& [code, duration] : read_clock(candidate)) {
    const Duration own = duration - candidate.clock_at_entry.of(code);
    const Duration for_resources = code == pb::Reason::PRIORITY ? std::min(led, own) : Duration{};
    totals.add(code, own - for_resources);
    totals.add(pb::Reason::RESOURCES, for_resources);
  }
  return totals;
}

void Scheduler::note_freed(const Occupant& occupant) {
  verdicts_are_stale_ = verdicts_are_stale_ || !occupant.holding->allocation().licenses().empty();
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
  room_has_changed_ = !awaiting_room_.empty();
  for (const auto& [key, lane] : lanes_) {
    if (!lane->reservation_name.empty())
      lane->reservation = timeline_.find_reservation(lane->reservation_name);
  }
}

void Scheduler::note_registry_change(std::span<const model::Revision> revisions) {
  if (std::ranges::any_of(revisions, moves_association)) ++tree_;
  parking_.doubt_all();
  review_preemption();
  is_survey_due_ = ranking_.parties().reads_registry();
  note_change(kAheadOfAll, true);
}

void Scheduler::start_over(const std::function<void()>& change) {
  walk_afresh();
  queue_.start_over(change);
}

// For a change that voids entries, and the tickets of leaders.
void Scheduler::walk_afresh() {
  for (const auto& [key, lane] : lanes_) set_leader(*lane, std::nullopt);
  walk_.reset();
  full_walk_is_due_ = verdicts_are_stale_ = true;
  walk_due_ = now_;
}

// Something has changed that no entry before `from` can feel. Unless it `affects_others`, only entries that
// are unsettled can.
void Scheduler::note_change(const Ticket& from, bool affects_others) {
  should_hurry_ = walk_delay_ > Duration{};
  if (affects_others && from == kAheadOfAll) room_has_changed_ = !awaiting_room_.empty();
  if (walk_ && walk_->cursor <= from) {
    walk_->is_full = walk_->is_full || affects_others;
  } else if (!full_walk_is_due_) {
    full_walk_is_due_ = affects_others;
    walk_due_ = affects_others ? now_ + walk_delay_ : now_;
  }
}

Time Scheduler::next_wake() const {
  if (walk_ || should_hurry_ || resume_from_) return now_;
  return std::min({walk_due_, alarm_, next_gate_opening(), next_regrading()});
}

}  // namespace allot::sched
