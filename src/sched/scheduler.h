#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>

#include "sched/shape.h"

namespace allot::sched {

// A job that may start, with the things about it that decide its place.
struct Candidate {
  JobKey job{};
  std::uint32_t priority = 0;
  std::uint64_t rank = 0;
  std::uint32_t task = 0;
  std::vector<std::shared_ptr<Shape>> shapes;  // One for each partition that it names.
};

Ticket ticket_for(const Candidate& candidate, const Shape& shape);

struct Start {
  JobKey job{};
  const Shape* shape = nullptr;
  pb::Allocation allocation;
};

// Decides which waiting job starts next, and where. There is no pass over the queue: a shape whose first
// job cannot start is parked, and only an event that could change that answer wakes it.
//
// Jobs start in the order of their tickets. A later one goes ahead only if it cannot delay the first job
// of any line that waits for resources, and under sched/builtin only on other partitions' nodes.
class Scheduler {
 public:
  Scheduler(model::Settings settings, Inventory inventory, std::span<const pb::Partition> partitions);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  const Inventory& inventory() const { return inventory_; }
  const Usage& usage() const { return timeline_.usage(); }
  const Partition* find_partition(std::string_view name) const;

  // The partition must exist. Without a time limit, the request takes the partition's.
  std::shared_ptr<Shape> shape_for(const pb::JobRequest& request, std::string_view partition);

  void enqueue(const Candidate& candidate);
  void dequeue(const Candidate& candidate);

  // The caller must start the job or dequeue it before asking again.
  std::optional<Start> next_start(Time now);
  bool may_start_more() const { return !awake_.empty(); }

  // Records what a job holds, in place of anything that it held.
  void hold(JobKey job, Holding holding);
  void release(JobKey job);
  const Holding* holding_of(JobKey job) const { return timeline_.find(job); }

  void set_usable(NodeIndex node, bool usable);  // Nodes begin unusable.
  void set_real_memory(NodeIndex node, Mebibytes size);

  pb::Reason why_waiting(const Candidate& candidate) const;

  // Known for the first job of each line.
  std::optional<Time> expected_start(const Candidate& candidate, Time now);

  // When a new job of this shape could start if nothing else waited.
  std::optional<Forecast> forecast(const Shape& shape, Time now) const;

 private:
  void link(Shape& shape);
  void unlink(Shape& shape);
  void park(Shape& shape, pb::Reason reason);
  void wake_if(const std::function<bool(const Shape&)>& might_start);
  void forget_unused_shapes();

  std::optional<Placement> try_to_place(Shape& shape, Time now);
  pb::Reason why_no_room(const Demand& demand) const;
  const std::optional<Forecast>& promise_to(const Shape& first, Time now);
  NodeSet promised_ahead_of(const Shape& shape, Time now);

  model::Settings settings_;
  Inventory inventory_;
  Timeline timeline_;
  NodeSet usable_;
  std::deque<Line> lines_;
  std::unordered_map<std::string, std::shared_ptr<Shape>> shapes_;
  std::size_t shapes_after_sweep_ = 0;

  // A shape with waiting jobs is in one of these. A job in several partitions prefers the earlier line.
  using Turn = std::pair<Ticket, std::size_t>;
  std::map<Turn, Shape*> awake_;
  std::map<Turn, Shape*> parked_;
};

}  // namespace allot::sched
