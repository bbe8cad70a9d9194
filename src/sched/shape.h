#pragma once

#include <map>
#include <memory>
#include <optional>

#include "sched/backlog.h"
#include "sched/limits/ask.h"
#include "sched/need.h"
#include "sched/wait_clock.h"

namespace allot::sched {

// A job that the scheduler looks at: one that holds a planned start, or the next of its shape.
struct Entry {
  Shape* shape = nullptr;
  Line* line = nullptr;
  Ticket placed;  // As its line stores it.
  Ticket ticket;
  std::unique_ptr<Booking> booking;
  std::vector<std::unique_ptr<Booking>> later_tasks;  // Of an array, or companions, if the job is booked.
  bool is_settled = false;                            // A walk has considered it.
  bool is_planned = false;   // It counts against the plan's depth, whether or not a start was found.
  bool was_hurried = false;  // It was tried ahead of a walk, in vain.

  const Party& party() const { return line->key.party; }
};

// The jobs that wait in one partition, outside any reservation or in one.
struct Lane {
  const Partition* partition = nullptr;
  std::string reservation_name;
  const Reservation* reservation = nullptr;
  std::map<Ticket, Entry*> entries;

  // The first of them that waits for nothing but its turn on the nodes.
  struct Leader {
    Ticket ticket;
    const Shape* shape = nullptr;
    bool lacks_room = true;  // Otherwise there is room, but it is kept for jobs of other lanes.
    Time since{};
  };
  std::optional<Leader> leader;
};

// A request in one lane, shared by all jobs that make it: if the first of them does not fit, none does.
struct Shape {
  std::shared_ptr<Lane> lane;
  std::shared_ptr<const Need> need;
  std::uint32_t time_limit_minutes = 0;
  std::uint32_t least_minutes = 0;  // Less than the limit under --time-min.
  bool is_wish = false;             // As for --prefer: good for a start at once, and never planned.
  bool is_attracted = false;        // Into a reservation that it did not ask for. It is then a wish too.
  QosId qos{};
  Grants grants{};
  bool has_default_time = false;
  std::optional<Obstacle> obstacle;  // With one, no job of this shape is queued.
  pb::PriorityFactors factors;

  // Its jobs: the first few, and the rest. All entries but the last are booked, once they are settled.
  std::map<Ticket, Entry*> entries;
  Backlog backlog;

  std::optional<pb::Reason> verdict;  // Why the first job last failed to start. PRIORITY stands for any turn.
  WaitClock clock;
  std::uint64_t failed_in_walk = 0;
  std::uint64_t renewed_in_round = 0;

  const Partition& partition() const { return *lane->partition; }
  const Demand& demand() const { return need->demand(); }
  const pb::Sizing& sizing() const { return need->sizing(); }
  Ask ask_of(const Party& party, const pb::Allocation* allocation = nullptr) const {
    return {party,
            partition().spec,
            sizing(),
            least_minutes,
            allocation,
            grants,
            demand().license_choices.size() > 1,
            has_default_time};
  }
  bool waits_its_turn() const { return !verdict || verdict->code() == pb::Reason::PRIORITY; }
};

// All in which two shapes can differ.
struct ShapeKey {
  const Lane* lane = nullptr;
  const Need* need = nullptr;
  std::uint32_t time_limit_minutes = 0;
  std::uint32_t least_minutes = 0;
  std::uint32_t most_minutes = 0;  // That the partition allows it.
  bool has_default_time = false;
  bool takes_preference = false;
  bool is_attracted = false;
  JobKey only_for{};
  QosId qos{};
  Grants grants{};

  bool operator==(const ShapeKey&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const ShapeKey& key) {
    return Hash::combine(std::move(hash), key.lane, key.need, key.time_limit_minutes, key.least_minutes,
                         key.only_for, key.qos);
  }
};

// Another component of a heterogeneous job.
struct Companion {
  JobKey job{};
  std::shared_ptr<Shape> shape;
  Party party;
};

// A job that may start.
struct Candidate {
  Credentials credentials;
  std::vector<std::shared_ptr<Shape>> shapes;  // One for each way in which it could run.
  std::uint32_t tasks = 1;  // How many of an array's could run at once. They start one by one.
  WaitTotals clock_at_entry;
  std::vector<Companion> companions;  // They start with it or not at all. No other job may have its shapes.
};

}  // namespace allot::sched
