#pragma once

#include <map>

#include <absl/container/btree_set.h>

#include "sched/ranking.h"

namespace allot::sched {

// The jobs of one shape that the scheduler has no need to look at yet. They stand in lines whose order never
// changes, so the next job is the best of the lines' heads, and ageing reorders only those.
class Backlog {
 public:
  Backlog(const Ranking& ranking, double points) : ranking_(ranking), points_(points) {}

  double points() const { return points_; }
  Ticket ticket_of(const Place& place) const { return ranking_.ticket(place, points_); }

  bool empty() const { return heads_.empty(); }
  void insert(const Place& place);
  void erase(const Place& place);
  Place take_first();

  // Call it when the ranking has advanced, before anything else.
  void reorder();

  // Calls `visit` with each ticket that comes before `ticket`, but with at most `most` of each line, and
  // returns how many there are in all. Past `enough`, it counts only those that it visits.
  std::size_t visit_before(const Ticket& ticket, std::size_t most, std::size_t enough,
                           const auto& visit) const {
    std::size_t count = 0;
    for (const auto& [key, line] : lines_) {
      std::size_t in_line = 0;
      for (auto stored = line.begin(); stored != line.end() && ticket_of({*stored, key}) < ticket; ++stored) {
        if (in_line >= most && count + in_line >= enough) break;
        if (in_line++ < most) visit(ticket_of({*stored, key}));
      }
      count += in_line;
    }
    return count;
  }

 private:
  using LineKey = std::optional<std::int32_t>;

  const Ranking& ranking_;
  double points_;
  std::map<LineKey, absl::btree_set<Ticket>> lines_;
  std::map<Ticket, LineKey> heads_;
};

}  // namespace allot::sched
