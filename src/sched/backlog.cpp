#include "sched/backlog.h"

#include "sched/shape.h"

namespace allot::sched {

void Berth::list_in(Heads<Berth>& list) {
  if (!heads.empty()) {
    listed_in->erase(heads.begin()->first);
    list.emplace(heads.begin()->first, this);
  }
  listed_in = &list;
}

WaitTotals Berth::read_clock(Time now) const {
  return (is_shut() ? WaitClock(shut_for, Time{}).read(now) : shape->clock.read(now)) + clock_offset;
}

void Berth::switch_clock(pb::Reason::Code code, Time now) {
  if (code == shut_for) return;
  const WaitTotals shown = read_clock(now);
  shut_for = code;
  clock_offset += shown - read_clock(now);
}

WaitTotals read_clock(const Line& line, Time now) { return line.berth->read_clock(now) + line.clock_offset; }

Line* Backlog::find(const LineKey& key) {
  const auto found = lines_.find(key);
  return found == lines_.end() ? nullptr : &found->second;
}

const Line* Backlog::find(const LineKey& key) const {
  const auto found = lines_.find(key);
  return found == lines_.end() ? nullptr : &found->second;
}

Line& Backlog::add_line(Shape& shape, const LineKey& key, const Grade& grade) {
  Berth& berth = berth_for(shape, {});
  ++berth.lines;
  return lines_.emplace(key, Line{key, grade, &berth}).first->second;
}

void Backlog::remove_line(Line& line) {
  ALLOT_ASSERT(line.backlog.empty() && line.entries == 0);
  leave(*line.berth);
  lines_.erase(LineKey(line.key));
}

void Backlog::insert(Line& line, const Ticket& placed) {
  const bool is_head = line.backlog.empty() || placed < *line.backlog.begin();
  if (is_head) unlist(line);
  line.backlog.insert(line.backlog.end(), placed);
  if (is_head) list(line);
}

void Backlog::erase(Line& line, const Ticket& placed) {
  const auto found = line.backlog.find(placed);
  ALLOT_ASSERT(found != line.backlog.end());
  const bool is_head = found == line.backlog.begin();
  if (is_head) unlist(line);
  line.backlog.erase(found);
  if (is_head) list(line);
}

void Backlog::regrade(Line& line, const Grade& grade) {
  ALLOT_ASSERT(line.entries == 0);
  unlist(line);
  line.grade = grade;
  list(line);
}

Berth& Backlog::move(Line& line, const BerthKey& key, Time now) {
  Berth& old = *line.berth;
  ALLOT_ASSERT(!old.is_shut());
  if (old.key == key) return old;
  const WaitTotals shown = read_clock(line, now);
  unlist(line);
  line.berth = &berth_for(*old.shape, key);
  ++line.berth->lines;
  list(line);
  line.clock_offset = shown - line.berth->read_clock(now);
  leave(old);
  return *line.berth;
}

void Backlog::open(Berth& berth, Time now) {
  berth.switch_clock(pb::Reason::NONE, now);
  berth.placed_reason.reset();
  berth.list_in(open_);
}

// The first so many tickets are all in the first so many lines of each of the first so many berths.
std::size_t Backlog::visit_before(const Ticket& ticket, std::size_t most, std::size_t enough,
                                  const std::function<void(const Ticket&)>& visit) const {
  std::size_t count = 0;
  const auto take_each = [&](const auto& range, std::size_t wanted, const auto& take) {
    for (auto next = range.begin(); next != range.end() && (wanted > 0 || count < enough); ++next) {
      const std::size_t wanted_here = std::exchange(wanted, wanted - (wanted > 0 ? 1 : 0));
      if (!take(*next, wanted_here)) return;
    }
  };
  take_each(open_, most, [&](const auto& berth, std::size_t of_berth) {
    take_each(berth.second->heads, of_berth, [&](const auto& line, std::size_t of_line) {
      take_each(line.second->backlog, of_line, [&](const Ticket& placed, std::size_t wanted) {
        const Ticket other = ticket_of(placed, *line.second);
        if (other >= ticket) return false;
        if (wanted > 0) visit(other);
        ++count;
        return true;
      });
      return line.first < ticket;
    });
    return berth.first < ticket;
  });
  return count;
}

Berth& Backlog::berth_for(Shape& shape, const BerthKey& key) {
  Berth& berth = berths_[key];
  if (berth.shape != nullptr) return berth;
  berth.key = key;
  berth.shape = &shape;
  berth.listed_in = &open_;
  return berth;
}

void Backlog::leave(Berth& berth) {
  if (--berth.lines == 0 && berth.key.gate) berths_.erase(BerthKey(berth.key));
}

void Backlog::list(Line& line) const {
  if (line.backlog.empty()) return;
  Berth& berth = *line.berth;
  const auto place = berth.heads.emplace(ticket_of(*line.backlog.begin(), line), &line).first;
  if (place != berth.heads.begin()) return;
  if (berth.heads.size() > 1) berth.listed_in->erase(std::next(place)->first);
  berth.listed_in->emplace(place->first, &berth);
}

void Backlog::unlist(const Line& line) const {
  if (line.backlog.empty()) return;
  Berth& berth = *line.berth;
  const auto place = berth.heads.find(ticket_of(*line.backlog.begin(), line));
  const bool was_first = place == berth.heads.begin();
  if (was_first) berth.listed_in->erase(place->first);
  berth.heads.erase(place);
  if (was_first && !berth.heads.empty()) berth.listed_in->emplace(berth.heads.begin()->first, &berth);
}

}  // namespace allot::sched
