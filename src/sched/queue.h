#pragma once

#include <map>
#include <vector>

#include "sched/shape.h"

namespace allot::sched {

// The entries, in the order of their tickets. However many jobs wait, there is one entry for each planned
// start and one more for each shape.
class Queue {
 public:
  const std::map<Ticket, Entry>& entries() const { return entries_; }
  Entry* at_or_after(const Ticket& ticket);

  // Returns the job's entry, if it needs one.
  Entry* add(Shape& shape, const Place& place);

  struct Removal {
    bool had_entry = false;
    bool was_planned = false;
  };
  Removal remove(Shape& shape, const Place& place);

  // A booked entry is followed by the next job of its shape. One that is not booked is the last.
  void adjust_behind(const Entry& entry);

  // Drops the plan, calls `change`, which may advance the ranking, and begins again from each shape's best.
  void start_over(const auto& change) {
    const std::vector<Shape*> shapes = put_all_back();
    change();
    for (Shape* shape : shapes) {
      shape->backlog.reorder();
      draw(*shape);
    }
  }

 private:
  Entry& enter(Shape& shape, const Place& place);
  void drop(const Entry& entry);
  void draw(Shape& shape);
  std::vector<Shape*> put_all_back();

  std::map<Ticket, Entry> entries_;
};

}  // namespace allot::sched
