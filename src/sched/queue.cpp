#include "sched/queue.h"

namespace allot::sched {

Entry* Queue::at_or_after(const Ticket& ticket) {
  const auto found = entries_.lower_bound(ticket);
  return found == entries_.end() ? nullptr : &found->second;
}

Entry* Queue::add(Shape& shape, const Place& place) {
  const Entry* last = shape.entries.empty() ? nullptr : shape.entries.rbegin()->second;
  if (last == nullptr || last->booking) return &enter(shape, place);
  if (last->ticket < shape.backlog.ticket_of(place)) {
    shape.backlog.insert(place);
    return nullptr;
  }
  return &enter(shape, place);
}

Queue::Removal Queue::remove(Shape& shape, const Place& place) {
  const auto found = shape.entries.find(shape.backlog.ticket_of(place));
  if (found == shape.entries.end()) {
    shape.backlog.erase(place);
    return {};
  }
  const Removal removal{.had_entry = true, .was_planned = found->second->is_planned};
  drop(*found->second);
  if (shape.entries.empty() || shape.entries.rbegin()->second->booking) draw(shape);
  if (shape.entries.empty()) {
    shape.verdict.reset();
    shape.failed_in_walk = 0;
  } else {
    shape.entries.begin()->second->is_settled = false;
  }
  return removal;
}

void Queue::adjust_behind(const Entry& entry) {
  Shape& shape = *entry.shape;
  const auto last = [&] { return shape.entries.rbegin()->second; };
  if (entry.booking) {
    if (last() == &entry) draw(shape);
    return;
  }
  while (last() != &entry) {
    shape.backlog.insert(last()->place);
    drop(*last());
  }
}

Entry& Queue::enter(Shape& shape, const Place& place) {
  const Ticket ticket = shape.backlog.ticket_of(place);
  const auto [position, is_new] = entries_.try_emplace(ticket, Entry{&shape, place, ticket});
  ALLOT_ASSERT(is_new);
  shape.entries.emplace(ticket, &position->second);
  shape.lane->entries.emplace(ticket, &position->second);
  return position->second;
}

void Queue::drop(const Entry& entry) {
  const Ticket ticket = entry.ticket;
  entry.shape->entries.erase(ticket);
  entry.shape->lane->entries.erase(ticket);
  entries_.erase(ticket);
}

void Queue::draw(Shape& shape) {
  if (!shape.backlog.empty()) enter(shape, shape.backlog.take_first());
}

std::vector<Shape*> Queue::put_all_back() {
  std::vector<Shape*> shapes;
  while (!entries_.empty()) {
    const Entry& entry = entries_.begin()->second;
    if (entry.shape->entries.size() == 1) shapes.push_back(entry.shape);
    entry.shape->backlog.insert(entry.place);
    drop(entry);
  }
  return shapes;
}

}  // namespace allot::sched
