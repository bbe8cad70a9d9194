#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sched/calendar.h"
#include "sched/room.h"

namespace allot::sched {

// For each node, when its running jobs will have left each eighth of its GPUs, CPUs and memory free. A search
// of the future reads these flat columns, and opens only the calendars that they do not rule out.
class Outlook {
 public:
  using Minute = std::uint32_t;  // Since the Unix epoch, rounded down.
  static Minute minute_of(Time time);

  // No node of the size that it was made for has the room before the minute that it gives.
  class Bound {
   public:
    Minute operator()(std::size_t node) const {
      return std::max({columns_[0][node], columns_[1][node], columns_[2][node]});
    }

   private:
    friend class Outlook;
    std::array<const Minute*, 3> columns_{};
  };

  explicit Outlook(std::size_t nodes);

  void note_change(NodeIndex node);

  // Brings at most `most` changed nodes up to date, and returns how many.
  std::size_t refresh(const Inventory& inventory, std::span<const Calendar> calendars, std::size_t most);

  Bound bound(const Room& wanted, const Room& size) const;

 private:
  static constexpr std::int64_t kParts = 8;

  void redraw(NodeIndex node, const Inventory& inventory, const Calendar& calendar);

  // By amount, level and node. Level 0 is anything at all, and level kParts is everything.
  std::array<std::array<std::vector<Minute>, kParts + 1>, 3> columns_;
  std::vector<Minute> always_;
  NodeSet is_changed_;
  std::vector<NodeIndex> changed_;
};

}  // namespace allot::sched
