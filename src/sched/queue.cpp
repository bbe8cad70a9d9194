#include "sched/queue.h"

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
  for (Shape* shape : shapes) draw(*shape);
}

void Queue::begin_round() {
  ++round_;
  next_in_round_ = lines_.begin();
  has_round_changed_any_ = false;
}

bool Queue::regrade(std::size_t most) {
  for (; next_in_round_ != lines_.end() && most > 0; ++next_in_round_, --most) regrade(**next_in_round_);
  return next_in_round_ == lines_.end();
}

// The front of the queue goes first, so that no job is for a while ahead of it.
bool Queue::renew(std::size_t most) {
  std::vector<Shape*> shapes;
  std::size_t taken = 0;
  for (auto next = entries_.begin(); next != entries_.end() && taken < most; ++next) {
    Shape& shape = *next->second.shape;
    if (std::exchange(shape.renewed_in_round, round_) == round_) continue;
    shapes.push_back(&shape);
    taken += shape.entries.size();
  }
  for (Shape* shape : shapes) renew(*shape, {});
  if (taken >= most) return false;
  // These few have lost their entries since they were passed over.
  for (Line* line : std::exchange(passed_over_, {})) renew(*line->berth->shape, {line});
  return true;
}

void Queue::renew(Shape& shape, std::vector<Line*> lines) {
  while (!shape.entries.empty()) {
    const Entry& entry = *shape.entries.begin()->second;
    lines.push_back(entry.line);
    put_back(entry);
  }
  for (Line* line : lines) {
    passed_over_.erase(line);
    regrade(*line);
  }
  draw(shape);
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
