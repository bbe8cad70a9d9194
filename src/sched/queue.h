#pragma once

#include <functional>
#include <list>
#include <map>
#include <unordered_set>
#include <vector>

#include "sched/shape.h"

namespace allot::sched {

// The entries, in the order of their tickets. However many jobs wait, there is one entry for each planned
// start and one more for each shape.
class Queue {
 public:
  explicit Queue(const Ranking& ranking) : ranking_(ranking) {}

  bool empty() const { return lines_.empty(); }  // Even of jobs that limits hold, which have no entry.
  const std::map<Ticket, Entry>& entries() const { return entries_; }
  Entry* at_or_after(const Ticket& ticket);

  // Puts the job in the backlog. `earned` is as in its credentials.
  Line& add(Shape& shape, const Place& place, double earned);

  void remove(Line& line, const Ticket& placed);  // From the backlog.
  void remove(const Entry& entry);
  void put_back(const Entry& entry);

  // Gives the first job in the shape's backlog an entry, unless it is behind the last and that is not booked.
  // Call it after any other change, and whenever an entry is booked.
  Entry* draw(Shape& shape);

  // An entry that is not booked is the last of its shape.
  void put_back_all_behind(const Entry& entry);

  // Drops the plan, calls `change`, and begins again from each shape's best.
  void start_over(const std::function<void()>& change);

  // A round brings every line's grade up to date while the queue is in use. First regrade() takes the lines
  // that have no entry. If any grade changes, renew() then takes each shape's entries, and drops their
  // bookings. Each takes about `most`, and returns whether it is done.
  void begin_round();
  bool regrade(std::size_t most);
  bool renew(std::size_t most);
  bool has_round_changed_any() const { return has_round_changed_any_; }

 private:
  void drop(const Entry& entry);
  void remove_if_empty(Line& line);
  void regrade(Line& line);
  void renew(Shape& shape, std::vector<Line*> lines);

  const Ranking& ranking_;
  std::map<Ticket, Entry> entries_;
  std::list<Line*> lines_;  // The newest first, so that a round does not meet those made since it began.
  std::list<Line*>::iterator next_in_round_ = lines_.end();
  std::unordered_set<Line*> passed_over_;
  std::uint64_t round_ = 0;
  bool has_round_changed_any_ = false;
};

}  // namespace allot::sched
