#include "sched/queue.h"

#include <vector>

namespace allot::sched {

Entry* Queue::at_or_after(const Ticket& ticket) {
  const auto found = entries_.lower_bound(ticket);
  return found == entries_.end() ? nullptr : &found->second;
}

Line& Queue::add(Shape& shape, const Place& place, double earned) {
  Line* line = shape.backlog.find(place.line);
  if (line == nullptr) {
    line = &shape.backlog.add_line(shape, place.line, ranking_.grade(place.line, earned));
    line->in_queue = lines_.insert(lines_.begin(), line);
  }
  shape.backlog.insert(*line, place.ticket);
  return *line;
}

void Queue::remove(Line& line, const Ticket& placed) {
  line.berth->shape->backlog.erase(line, placed);
  remove_if_empty(line);
}

void Queue::remove(const Entry& entry) {
  Line& line = *entry.line;
  drop(entry);
  remove_if_empty(line);
}

void Queue::put_back(const Entry& entry) {
  entry.shape->backlog.insert(*entry.line, entry.placed);
  drop(entry);
}

void Queue::drop(const Entry& entry) {
  const Ticket ticket = entry.ticket;
  --entry.line->entries;
  entry.shape->entries.erase(ticket);
  entry.shape->lane->entries.erase(ticket);
  entries_.erase(ticket);
}

void Queue::remove_if_empty(Line& line) {
  if (!line.backlog.empty() || line.entries > 0) return;
  if (next_in_round_ == line.in_queue) ++next_in_round_;
  lines_.erase(line.in_queue);
  passed_over_.erase(&line);
  line.berth->shape->backlog.remove_line(line);
}

Entry* Queue::draw(Shape& shape) {
  if (shape.backlog.empty()) return nullptr;
  const auto [ticket, line] = shape.backlog.first();
  const Entry* last = shape.entries.empty() ? nullptr : shape.entries.rbegin()->second;
  if (last != nullptr && !last->booking && last->ticket < ticket) return nullptr;
  const auto [position, is_new] =
      entries_.try_emplace(ticket, Entry{&shape, line, *line->backlog.begin(), ticket});
  ALLOT_ASSERT(is_new);
  Entry& entry = position->second;
  shape.backlog.erase(*line, entry.placed);
  ++line->entries;
  shape.entries.emplace(ticket, &entry);
  shape.lane->entries.emplace(ticket, &entry);
  return &entry;
}

void Queue::put_back_all_behind(const Entry& entry) {
  const auto& entries = entry.shape->entries;
  while (entries.rbegin()->second != &entry) put_back(*entries.rbegin()->second);
}

void Queue::start_over(const std::function<void()>& change) {
  std::vector<Shape*> shapes;
  while (!entries_.empty()) {
    const Entry& entry = entries_.begin()->second;
    if (entry.shape->entries.size() == 1) shapes.push_back(entry.shape);
    put_back(entry);
  }
  change();
  for (Line* line : std::exchange(passed_over_, {})) regrade(*line);
  for (Shape* shape : shapes) draw(*shape);
}

void Queue::begin_round() {
  next_in_round_ = lines_.begin();
  has_round_changed_any_ = false;
}

bool Queue::regrade(std::size_t most) {
  for (; next_in_round_ != lines_.end() && most > 0; ++next_in_round_, --most) regrade(**next_in_round_);
  return next_in_round_ == lines_.end();
}

void Queue::regrade(Line& line) {
  const Grade grade = ranking_.grade(line.key, line.grade.points);
  if (grade == line.grade) return;
  has_round_changed_any_ = true;
  if (line.entries > 0) {
    passed_over_.insert(&line);
  } else {
    line.berth->shape->backlog.regrade(line, grade);
  }
}

}  // namespace allot::sched
