#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "sched/limits/quotas.h"
#include "sched/ranking.h"
#include "sched/wait_clock.h"

namespace allot::sched {

struct Berth;
struct Shape;

// Lines or berths, by the ticket of the first job of each. One without a job in the backlog is not listed.
template <typename Group>
using Heads = absl::btree_map<Ticket, Group*>;

// One party's jobs of one shape, at one offset of priority. Their order never changes.
struct Line {
  LineKey key;
  Grade grade;
  Berth* berth = nullptr;
  absl::btree_set<Ticket> backlog;  // As they were placed.
  std::uint32_t entries = 0;        // Its other jobs.
  WaitTotals clock_offset;
  std::list<Line*>::iterator in_queue;
};

// Lines that a gate holds alike, so that the first job answers for all.
struct BerthKey {
  std::optional<Gate> gate;         // None for the lines that no limit has held.
  std::optional<Party> placed_for;  // If it was the nodes chosen for its job that broke the limit.
  std::uint32_t tree = 0;  // Counts moves in the account tree, each of which may take some lines off a gate.

  auto operator<=>(const BerthKey&) const = default;
};

// The lines of one shape that last waited at one gate. It is shut and opened whole, however many they are.
struct Berth {
  BerthKey key;
  Shape* shape = nullptr;
  Heads<Line> heads;
  Heads<Berth>* listed_in = nullptr;  // Its shape's while it is open, and its gate's while it is shut.
  std::uint32_t lines = 0;
  pb::Reason::Code shut_for = pb::Reason::NONE;
  std::unique_ptr<pb::Reason> placed_reason;  // It cannot be found again without the placement.
  WaitTotals clock_offset;

  bool is_shut() const { return shut_for != pb::Reason::NONE; }
  void list_in(Heads<Berth>& list);

  // An open berth's clock runs with its shape's, and a line's with its berth's.
  WaitTotals read_clock(Time now) const;
  void switch_clock(pb::Reason::Code code, Time now);
};

WaitTotals read_clock(const Line& line, Time now);

// The jobs of one shape that the scheduler has no need to look at yet. The next is the best of the heads of
// the lines in open berths, so ageing and fair share reorder only heads, and a limit hides a berth at a time.
class Backlog {
 public:
  Backlog(const Ranking& ranking, double points) : ranking_(ranking), points_(points) {}

  double points() const { return points_; }
  Ticket ticket_of(const Ticket& placed, const Line& line) const {
    return ranking_.ticket(placed, line.key, line.grade, points_);
  }

  // These two leave out the jobs in shut berths.
  bool empty() const { return open_.empty(); }
  const std::pair<const Ticket, Line*>& first() const { return *open_.begin()->second->heads.begin(); }

  Line* find(const LineKey& key);
  const Line* find(const LineKey& key) const;
  Line& add_line(Shape& shape, const LineKey& key, const Grade& grade);
  void remove_line(Line& line);  // It must have no job.

  void insert(Line& line, const Ticket& placed);
  void erase(Line& line, const Ticket& placed);
  void regrade(Line& line, const Grade& grade);  // It must have no entry.

  bool has_met_limits() const { return berths_.size() > 1; }
  Berth& move(Line& line, const BerthKey& key, Time now);  // Its berth must be open.
  void open(Berth& berth, Time now);

  // Calls `visit` with at least the first `most` of the tickets that come before `ticket`, and returns how
  // many there are in all. A count of `enough` or more may fall short.
  std::size_t visit_before(const Ticket& ticket, std::size_t most, std::size_t enough,
                           const std::function<void(const Ticket&)>& visit) const;

 private:
  Berth& berth_for(Shape& shape, const BerthKey& key);
  void leave(Berth& berth);
  void list(Line& line) const;
  void unlist(const Line& line) const;

  const Ranking& ranking_;
  double points_;
  std::map<LineKey, Line> lines_;
  std::map<BerthKey, Berth> berths_;
  Heads<Berth> open_;
};

}  // namespace allot::sched
