// The scheduler's decisions, and the reasons for them.

#include <algorithm>

#include "base/hostlist.h"
#include "model/make_reason.h"
#include "sched/scheduler.h"

namespace allot::sched {
namespace {

// The line's first job that lacks only room. Those ahead of it lack something that waiting does not bring.
const Shape* first_waiting_for_room(const Line& line) {
  for (const auto& [ticket, shape] : line.heads) {
    if (shape->parked && shape->parked->code() == pb::Reason::RESOURCES) return shape;
  }
  return nullptr;
}

bool is_first_for_room(const Candidate& candidate, const Shape& shape) {
  return first_waiting_for_room(*shape.line) == &shape &&
         *shape.waiting.begin() == ticket_for(candidate, shape);
}

}  // namespace

std::optional<Start> Scheduler::next_start(Time now) {
  while (!awake_.empty()) {
    Shape& shape = *awake_.begin()->second;
    if (auto placement = try_to_place(shape, now)) {
      return Start{shape.waiting.begin()->job, &shape, std::move(placement->allocation)};
    }
  }
  return std::nullopt;
}

// Parks the shape if its first job cannot start.
std::optional<Placement> Scheduler::try_to_place(Shape& shape, Time now) {
  const Demand& demand = shape.demand;
  if (auto shortage = license_shortage(demand, inventory_, usage())) {
    park(shape, std::move(*shortage));
    return std::nullopt;
  }
  auto placement = place_whole(demand, inventory_, usage(), usable_);
  if (!placement) {
    park(shape, why_no_room(demand));
    return std::nullopt;
  }
  const NodeSet promised = promised_ahead_of(shape, now);
  if (placement->nodes.intersects(promised))
    placement = place_whole(demand, inventory_, usage(), usable_ - promised);
  if (!placement) park(shape, model::make_reason(pb::Reason::PRIORITY));
  return placement;
}

pb::Reason Scheduler::why_no_room(const Demand& demand) const {
  if (const NodeSet missing = demand.required - usable_; missing.any()) {
    std::vector<std::string> names;
    for (auto node = missing.find_first(); node != NodeSet::npos; node = missing.find_next(node)) {
      names.push_back(inventory_.nodes()[node].name());
    }
    return model::make_reason(pb::Reason::NODES_UNAVAILABLE, fold_hostlist(names));
  }
  const bool fits_when_idle = place(demand, inventory_, inventory_.nothing_used(), usable_).has_value();
  return model::make_reason(fits_when_idle ? pb::Reason::RESOURCES : pb::Reason::NODES_DOWN);
}

const std::optional<Forecast>& Scheduler::promise_to(const Shape& first, Time now) {
  auto& promise = first.line->promise;
  if (!promise || promise->shape != &first) promise = Line::Promise{&first, forecast(first, now)};
  return promise->forecast;
}

NodeSet Scheduler::promised_ahead_of(const Shape& shape, Time now) {
  const Time end =
      shape.time_limit_minutes == kUnlimited ? kNever : now + std::chrono::minutes{shape.time_limit_minutes};
  NodeSet promised = inventory_.no_nodes();
  if (parked_.empty()) return promised;
  for (const Line& line : lines_) {
    if (!line.partition.nodes.intersects(shape.demand.candidates)) continue;
    const Shape* first = first_waiting_for_room(line);
    if (first == nullptr || *shape.waiting.begin() <= *first->waiting.begin()) continue;
    if (first->waiting.begin()->job == shape.waiting.begin()->job) continue;  // Its own wait elsewhere.
    if (!settings_.backfill) {
      promised |= line.partition.nodes;
    } else if (const auto& promise = promise_to(*first, now);
               promise && (end > promise->start || end == kNever)) {
      promised |= promise->placement.nodes;
    }
  }
  return promised;
}

pb::Reason Scheduler::why_waiting(const Candidate& candidate) const {
  std::optional<pb::Reason> found;
  for (const auto& shape : candidate.shapes) {
    if (shape->obstacle) continue;
    if (is_first_for_room(candidate, *shape)) return model::make_reason(pb::Reason::RESOURCES);
    if (!shape->parked) return {};  // Its turn is about to be considered.
    const pb::Reason::Code code = shape->parked->code();
    if (code == pb::Reason::RESOURCES || code == pb::Reason::PRIORITY) {
      found = model::make_reason(pb::Reason::PRIORITY);
    } else if (!found) {
      found = shape->parked;
    }
  }
  if (found) return *found;
  const auto& obstacle = candidate.shapes.front()->obstacle;
  ALLOT_ASSERT(obstacle);
  return obstacle->reason;
}

std::optional<Time> Scheduler::expected_start(const Candidate& candidate, Time now) {
  Time soonest = kNever;
  for (const auto& shape : candidate.shapes) {
    if (shape->obstacle || !is_first_for_room(candidate, *shape)) continue;
    if (const auto& promise = promise_to(*shape, now)) soonest = std::min(soonest, promise->start);
  }
  return soonest == kNever ? std::nullopt : std::optional(std::max(soonest, now));
}

std::optional<Forecast> Scheduler::forecast(const Shape& shape, Time now) const {
  return timeline_.forecast(shape.demand, usable_, now);
}

}  // namespace allot::sched
