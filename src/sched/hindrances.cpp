// Asks the limits about a job, and parks its line at the gate that they name until that opens.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

constexpr std::uint64_t kStepsToPassACheck = 6;
constexpr std::uint64_t kStepsToMoveABerth = 300;
constexpr std::uint64_t kStepsToAllocateANode = 40;

// Jobs that only their nodes took over a limit are tried again no more often than this, unless the gate
// opens.
constexpr std::chrono::seconds kBetweenPlacements{5};

}  // namespace

// With `start`, for what the job and its companions would really be given.
std::optional<Hindrance> Scheduler::check(JobKey job, const Shape& shape, const Party& party,
                                          const Start* start) const {
  const Ask ask = shape.ask_of(party, start == nullptr ? nullptr : &start->allocation);
  const auto found = manifold_.find(job);
  if (found == manifold_.end() || found->second->companions.empty()) return policy_.quotas.check(ask);
  std::vector<Ask> asks{ask};
  for (const Companion& companion : found->second->companions) {
    asks.push_back(companion.shape->ask_of(
        companion.party, start == nullptr ? nullptr : &start->companions[asks.size() - 1].allocation));
  }
  return policy_.quotas.check_together(asks);
}

// For a placement whose CPUs and devices are not free yet.
pb::Allocation Scheduler::allocation_to_come(const Shape& shape, const Placement& placement) const {
  steps_ += kStepsToAllocateANode * placement.parts.size();
  return allocate(shape.demand(), inventory(), inventory().nothing_used(), placement.parts,
                  placement.licenses);
}

std::optional<Hindrance> Scheduler::check(const Shape& shape, const Party& party,
                                          const Placement& placement) const {
  if (policy_.quotas.rules_for(party, shape.partition().spec).bounds.empty()) return std::nullopt;
  const pb::Allocation allocation = allocation_to_come(shape, placement);
  return policy_.quotas.check(shape.ask_of(party, &allocation));
}

// Nobody is made to leave for a job that those ahead of it, for whom room is already being cleared, will take
// to its limit.
bool Scheduler::limits_allow(const Entry& entry, const Eviction& eviction) const {
  if (policy_.quotas.rules_for(entry.party(), entry.shape->partition().spec).bounds.empty()) return true;
  TrialCount ahead(policy_.quotas.census());
  for (const auto& [ticket, other] : queue_.entries()) {
    if (ticket >= entry.ticket || eviction.victims.empty()) break;
    ++steps_;
    if (!other.booking || !other.booking->is_preempting()) continue;
    const pb::Allocation allocation = allocation_to_come(*other.shape, other.booking->placement());
    policy_.quotas.suppose_started(other.shape->ask_of(other.party(), &allocation), ahead);
  }
  return !check(*entry.shape, entry.party(), eviction.placement);
}

std::optional<pb::Reason> Scheduler::hindrance_to(const Candidate& candidate, const Shape& shape) const {
  const Credentials& job = candidate.credentials;
  if (auto hindrance = check(job.job, shape, job.party)) return std::move(hindrance->reason);
  const Line* line = shape.backlog.has_met_limits() ? line_of(job, shape) : nullptr;
  if (line == nullptr || !line->berth->placed_reason) return std::nullopt;
  return *line->berth->placed_reason;
}

bool Scheduler::is_held_by_limits(const Candidate& candidate) const {
  bool is_held = false;
  for (const auto& shape : candidate.shapes) {
    if (shape->obstacle || shape->is_wish) continue;
    is_held = hindrance_to(candidate, *shape).has_value();
    if (!is_held) break;
  }
  return is_held;
}

// These three leave the entry void if they park it.
bool Scheduler::park_if_hindered(const Entry& entry) {
  if (settings_.accounts.enforce.limits) steps_ += kStepsToPassACheck;
  auto hindrance = check(entry.ticket.job, *entry.shape, entry.party());
  if (hindrance) park(*entry.line, std::move(*hindrance), false);
  return hindrance.has_value();
}

bool Scheduler::park_if_booked_beyond_limits(const Entry& entry) {
  if (!entry.booking || entry.booking->is_preempting() || has_companions(entry)) return false;
  auto hindrance = check(*entry.shape, entry.party(), entry.booking->placement());
  if (hindrance) park(*entry.line, std::move(*hindrance), true);
  return hindrance.has_value();
}

std::optional<Decision> Scheduler::admit(const Entry& entry, Start start) {
  const Shape& shape = *entry.shape;
  if (!settings_.accounts.enforce.limits) return start;
  if (auto hindrance = check(start.job, shape, entry.party(), &start)) {
    const pb::Reason& reason = hindrance->reason;
    auto other =
        reason.has_limit() ? start_on_other_nodes(entry, start, reason.limit().limit()) : std::nullopt;
    if (!other) {
      park(*entry.line, std::move(*hindrance), true);
      return std::nullopt;
    }
    start = std::move(*other);
  }
  cut_to_limits(entry.party(), start);
  for (std::size_t index = 0; index < start.companions.size(); ++index)
    cut_to_limits(manifold_.at(start.job)->companions[index].party, start.companions[index]);
  // It may fill a limit of a job that it has passed.
  if (queue_.entries().begin()->second.ticket < entry.ticket) {
    limits_have_tightened_ = true;
    note_change(kAheadOfAll, false);
  }
  return start;
}

// A time limit that has a --time-min, or that the job did not ask for, gives way.
void Scheduler::cut_to_limits(const Party& party, Start& start) const {
  Quotas& quotas = policy_.quotas;
  const Shape& shape = *start.shape;
  Ask ask = shape.ask_of(party, &start.allocation);
  ask.minutes = start.minutes;
  if (start.minutes > shape.least_minutes)
    ask.minutes = std::max(quotas.longest_allowed(ask), shape.least_minutes);
  start.minutes = shape.has_default_time ? quotas.longest_ever_allowed(ask) : ask.minutes;
}

void Scheduler::park(Line& line, Hindrance hindrance, bool is_placed) {
  steps_ += kStepsToMoveABerth;
  Shape& shape = *line.berth->shape;
  const std::optional<Party> placed_for = is_placed ? std::optional(line.key.party) : std::nullopt;
  Berth& berth = shape.backlog.move(line, {hindrance.gate, placed_for, tree_}, now_);
  const std::size_t had_entries = shape.entries.size();
  for (auto next = shape.entries.begin(); next != shape.entries.end();) {
    const Entry& entry = *(next++)->second;
    if (entry.line->berth != &berth) continue;
    if (shape.lane->leader && shape.lane->leader->ticket == entry.ticket) {
      set_leader(*shape.lane, std::nullopt);
      note_change(entry.ticket, true);
    }
    note_change(entry.ticket, entry.is_planned);
    queue_.put_back(entry);
  }
  berth.switch_clock(hindrance.reason.code(), now_);
  if (is_placed) {
    berth.placed_reason = std::make_unique<pb::Reason>(std::move(hindrance.reason));
    awaiting_room_.insert(hindrance.gate);
  }
  parking_.keep(berth, hindrance.holds_any_job && !is_placed);
  if (shape.entries.size() < had_entries) close_up(shape);
}

Time Scheduler::next_gate_opening() const {
  if (!opened_gates_.empty() || policy_.quotas.has_opened()) return now_;
  return room_has_changed_ ? std::min(room_tried_at_, now_) + kBetweenPlacements : kNever;
}

// Tries the first berth at each gate at once, for the sake of hurry(). A walk tries the rest.
void Scheduler::open_gates() {
  if (opened_gates_.empty()) opened_gates_ = policy_.quotas.take_opened();
  if (room_has_changed_ && std::chrono::abs(now_ - room_tried_at_) >= kBetweenPlacements) {
    opened_gates_.insert(opened_gates_.end(), awaiting_room_.begin(), awaiting_room_.end());
    awaiting_room_.clear();
    room_has_changed_ = false;
    room_tried_at_ = now_;
  }
  while (!opened_gates_.empty() && steps_ < slice_ends_at_) {
    Berth* first = parking_.open(opened_gates_.back());
    opened_gates_.pop_back();
    ++steps_;
    if (first == nullptr) continue;
    const Ticket ticket = first->heads.begin()->first;
    try_berth(*first);
    if (parking_.due_before(kBehindAll) != nullptr) note_change(ticket, false);
  }
}

void Scheduler::try_berth(Berth& berth) {
  steps_ += kStepsToMoveABerth;
  const Gate gate = *berth.key.gate;
  const auto [ticket, line] = *berth.heads.begin();
  if (!berth.key.placed_for && berth.key.tree == tree_) {
    const auto hindrance = check(ticket.job, *berth.shape, line->key.party);
    if (hindrance && hindrance->gate == gate) {
      berth.switch_clock(hindrance->reason.code(), now_);
      return parking_.keep(berth, hindrance->holds_any_job);
    }
  }
  berth.shape->backlog.open(berth, now_);
  parking_.review(gate);
  draw(*berth.shape);
}

}  // namespace allot::sched
