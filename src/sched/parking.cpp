#include "sched/parking.h"

namespace allot::sched {
namespace {

// Costs as much as the shorter of the two, which as a rule is empty.
void move_all(std::unique_ptr<Heads<Berth>>& from, std::unique_ptr<Heads<Berth>>& to) {
  if (from->size() > to->size()) std::swap(from, to);
  while (!from->empty()) from->begin()->second->list_in(*to);
}

}  // namespace

void Parking::keep(Berth& berth, bool holds_all) {
  const auto [place, is_new] = gates_.try_emplace(*berth.key.gate);
  Waiting& waiting = place->second;
  if (is_new) waiting.opened_under = rules_;
  berth.list_in(*waiting.kept);
  if (holds_all && waiting.tried_under == rules_) move_all(waiting.due, waiting.kept);
  review(*berth.key.gate);
}

Berth* Parking::open(Gate gate) {
  const auto found = gates_.find(gate);
  if (found == gates_.end()) return nullptr;
  Waiting& waiting = found->second;
  move_all(waiting.kept, waiting.due);
  waiting.opened_under = rules_;
  review(gate);
  return waiting.due->begin()->second;
}

Berth* Parking::due_before(const Ticket& ticket) const {
  if (opened_.empty() || opened_.begin()->first >= ticket) return nullptr;
  return gates_.at(opened_.begin()->second).due->begin()->second;
}

void Parking::review(Gate gate) {
  const auto found = gates_.find(gate);
  Waiting& waiting = found->second;
  if (const auto old = std::exchange(waiting.first_due, std::nullopt)) opened_.erase({*old, gate});
  if (!waiting.due->empty()) {
    waiting.first_due = waiting.due->begin()->first;
    opened_.emplace(*waiting.first_due, gate);
  } else if (waiting.kept->empty()) {
    gates_.erase(found);
  } else {
    waiting.tried_under = waiting.opened_under;
  }
}

}  // namespace allot::sched
