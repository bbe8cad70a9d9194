#include "sched/backlog.h"

namespace allot::sched {

void Backlog::insert(const Place& place) {
  auto& line = lines_[place.line];
  if (line.empty() || place.ticket < *line.begin()) {
    if (!line.empty()) heads_.erase(ticket_of({*line.begin(), place.line}));
    heads_.emplace(ticket_of(place), place.line);
  }
  line.insert(line.end(), place.ticket);
}

void Backlog::erase(const Place& place) {
  const auto entry = lines_.find(place.line);
  ALLOT_ASSERT(entry != lines_.end());
  auto& line = entry->second;
  const bool was_head = *line.begin() == place.ticket;
  line.erase(place.ticket);
  if (!was_head) return;
  heads_.erase(ticket_of(place));
  if (line.empty()) {
    lines_.erase(entry);
  } else {
    heads_.emplace(ticket_of({*line.begin(), place.line}), place.line);
  }
}

Place Backlog::take_first() {
  const LineKey key = heads_.begin()->second;
  const Place first{*lines_.at(key).begin(), key};
  erase(first);
  return first;
}

void Backlog::reorder() {
  heads_.clear();
  for (const auto& [key, line] : lines_) heads_.emplace(ticket_of({*line.begin(), key}), key);
}

}  // namespace allot::sched
