#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <variant>

#include "sched/limits/quotas.h"
#include "sched/parking.h"
#include "sched/preemption.h"
#include "sched/queue.h"
#include "sched/reading.h"

namespace allot::sched {

struct Start {
  JobKey job{};
  const Shape* shape = nullptr;  // It lasts until the next shape_for(), even if its jobs are dequeued.
  std::uint32_t minutes = 0;  // The shape's limit or, under --time-min, as much of it as there is room for.
  std::uint32_t priority = 0;
  pb::Allocation allocation;
  std::vector<Start> companions;
  bool is_backfill = false;  // A job ahead of it holds a planned start.
};

struct Preempt {
  JobKey by{};
  std::vector<JobKey> victims;
};

// A job that preemption suspended has its CPUs again.
struct Resume {
  JobKey job{};
};

using Decision = std::variant<Start, Preempt, Resume>;

struct Forecast {
  Time start;  // kNever if it waits for a job that has no time limit.
  const Shape* shape = nullptr;
  Placement placement;
};

// What walks have done. The depth of one is the number of entries that it considered.
struct Effort {
  std::uint64_t walks = 0;
  std::uint64_t total_depth = 0;
  std::uint64_t last_depth = 0;
  std::uint64_t planned = 0;  // By the last.
};

// The site's accounts. They outlive a scheduler, which is made anew with each configuration.
struct Policy {
  const model::Registry& registry;
  const Ledger& ledger;
  Quotas& quotas;
};

// Decides which waiting job starts next, and where. docs/scheduling.md describes how.
//
// A walk takes the queue's entries in order. Each starts if it fits around the bookings ahead of it, or else
// is booked for the earliest time that it does. Only a change causes a walk. Walks that are costly are put
// off to cover many changes, and meanwhile the jobs at the front of each lane are tried at once. A job that a
// limit holds is parked, out of the way of all walks, until the limit's gate opens.
class Scheduler {
 public:
  // `now` is the caller's clock, and must outlive this.
  Scheduler(model::Settings settings, Inventory inventory, std::span<const pb::Partition> partitions,
            Policy policy, const Time& now);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  const Timeline& timeline() const { return timeline_; }
  const Inventory& inventory() const { return timeline_.inventory(); }
  const Usage& usage() const { return timeline_.usage(); }
  const Partition* find_partition(std::string_view name) const { return timeline_.find_partition(name); }
  const Effort& effort() const { return effort_; }
  const Queue& queue() const { return queue_; }
  const PreemptionRules& preemption() const { return preemption_; }

  // The partition must exist. Without a time limit, the request takes the partition's.
  std::shared_ptr<Shape> shape_for(const pb::JobRequest& request, std::string_view partition,
                                   std::string_view reservation = {}, Reading reading = {});

  void enqueue(Candidate& candidate);  // It must not move until it is dequeued.
  void dequeue(const Candidate& candidate);

  void hold(JobKey job, Holding holding);
  void release(JobKey job);

  void set_usable(NodeIndex node, bool usable);  // Nodes begin unusable.
  void set_real_memory(NodeIndex node, Mebibytes size);
  void set_license(std::size_t index, std::uint64_t count, std::uint64_t deficit);
  void set_reservations(std::vector<Reservation> reservations);

  // Priorities or limits of associations or QOS, or who preempts whom, may have changed.
  void note_registry_change(std::span<const model::Revision> revisions = {});

  void never_put_off_walks() { longest_walk_delay_ = {}; }

  // Gives next_decision() a fresh allowance of steps.
  void begin_slice();

  // The caller must carry a decision out, or dequeue its job, before asking again.
  std::optional<Decision> next_decision();
  Time next_wake() const;

  // For the next task of an array that has been dequeued, if no other job waits and the slice has time for
  // it.
  std::optional<Start> start_another(const Start& last, const Party& party);

  // The rest explain, and change no decision. They take a candidate that is not queued as if it were.
  Ticket ticket_of(const Candidate& candidate, const Shape& shape) const;
  std::uint32_t priority_of(const Credentials& job, const Shape& shape) const;
  pb::PriorityFactors factors_of(const Credentials& job, const Shape& shape) const;

  std::uint32_t preempt_rank(const Party& party) const { return ranking_.parties().preempt_rank(party.qos); }
  double earned_by(const Candidate& candidate) const;  // For Credentials::earned, when it is next queued.

  std::optional<pb::Reason> hindrance_to(const Candidate& candidate, const Shape& shape) const;  // A limit.
  bool is_held_by_limits(const Candidate& candidate) const;  // In every way in which it could run.

  pb::Reason why_waiting(const Candidate& candidate) const;
  WaitTotals waits(const Candidate& candidate) const;  // Since it was queued.
  bool leads(const Candidate& candidate) const;

  // The search that the scheduler makes for a job with this ticket. The shape must have no obstacle.
  Search search_for(const Shape& shape, const Ticket& ticket) const;
  bool would_start(const Candidate& candidate) const;

  // The same, for a job that gives up its place as `queued`, which `has_heir` if another task then takes it.
  // False if a job that would pass it might get to the room first.
  bool would_start_instead(const Candidate& revised, const Candidate& queued, bool has_heir);

  std::optional<Forecast> planned_start(const Candidate& candidate) const;
  std::optional<Forecast> expected_start(const Candidate& candidate);  // Searched for, if none is planned.
  std::optional<Forecast> foreseen_start(const Candidate& candidate);  // The same, as if no limit held it.

  struct Ahead {
    std::size_t count = 0;
    std::vector<std::pair<Ticket, const Shape*>> first;
  };
  // In the lanes that share nodes with the shape's. A job counts once for each way in which it waits.
  // A count of `enough` or more may fall short.
  Ahead jobs_ahead(const Shape& shape, const Ticket& ticket, std::size_t most, std::size_t enough) const;

 private:
  struct Walk {
    Ticket cursor = kAheadOfAll;  // The entries before it are done.
    bool is_full = false;         // Otherwise it passes over the entries that are settled.
    bool began_full = false;
    bool checks_limits = false;  // Even of the entries that it passes over.
    bool judges_all = false;     // Even the entries that sched/builtin does not let pass.
    bool put_off_preemption =
        false;  // For a job that could start another way, unless another job does first.
    Time began{};
    std::uint64_t steps_before = 0;
    std::uint64_t depth = 0;
    std::uint32_t planned = 0;
    Time alarm = kNever;
  };

  // shapes.cpp
  std::shared_ptr<Lane> lane_for(const Partition& partition, std::string_view reservation);
  std::shared_ptr<const Need> need_for(const pb::JobRequest& request, const Partition& partition,
                                       const Reading& reading, const Rules& rules);
  void forget_unused_shapes();

  // scheduler.cpp
  Place place_of(const Candidate& candidate, std::size_t index) const;
  const Line* line_of(const Credentials& job, const Shape& shape) const;
  Ticket ticket_at(const Place& place, const Credentials& job, const Shape& shape) const;
  WaitTotals read_clock(const Candidate& candidate) const;
  void draw(Shape& shape);
  void close_up(Shape& shape);
  bool share_nodes(const Lane& one, const Lane& other) const;
  void note_change(const Ticket& from, bool affects_others);
  void note_freed(const Occupant& occupant);
  void start_over(const std::function<void()>& change);
  void walk_afresh();

  // walk.cpp
  void begin_walk();
  void finish_walk();
  std::optional<Decision> walk_on();
  std::optional<Decision> consider(Entry& entry);
  static bool bars(const Lane& lane, const Shape& shape, const Ticket& ticket);
  bool is_all_barred(const Ticket& ticket) const;
  std::optional<Start> try_to_start(const Entry& entry, const NodeSet& barred = NodeSet());

  // hindrances.cpp
  std::optional<Hindrance> check(JobKey job, const Shape& shape, const Party& party,
                                 const Start* start = nullptr) const;
  std::optional<Hindrance> check(const Shape& shape, const Party& party, const Placement& placement) const;
  pb::Allocation allocation_to_come(const Shape& shape, const Placement& placement) const;
  bool limits_allow(const Entry& entry, const Eviction& eviction) const;
  bool park_if_hindered(const Entry& entry);
  bool park_if_booked_beyond_limits(const Entry& entry);
  std::optional<Decision> admit(const Entry& entry, Start start);
  void cut_to_limits(const Party& party, Start& start) const;
  void park(Line& line, Hindrance hindrance, bool is_placed);
  Time next_gate_opening() const;
  void open_gates();
  void try_berth(Berth& berth);

  // other_nodes.cpp
  std::optional<Start> start_on_other_nodes(const Entry& entry, const Start& first, pb::Limit broken);

  // regrading.cpp
  Time next_regrading() const;
  void regrade();

  // evictions.cpp
  std::optional<Decision> try_to_preempt(Entry& entry, bool& is_preempting);
  bool has_another_way(const Entry& entry) const;
  View view_for(const Shape& shape, const Ticket& ticket) const;
  Search planning_search_for(const Shape& shape, const Ticket& ticket) const;

  // holdings.cpp
  void note_terms(const Occupant& occupant, const Terms& terms);
  void review_preemption();
  std::vector<JobKey> paused_beside(const Occupant& occupant) const;
  void reckon_end(JobKey paused);
  std::optional<Decision> resume_one();

  // plan.cpp
  void plan(Entry& entry);
  void plan_later_tasks(Entry& entry);
  void rebook(std::unique_ptr<Booking>& booking, const Shape& shape, const Ticket& ticket);
  std::uint32_t tasks_of(JobKey job) const;

  // companions.cpp
  struct Member;
  std::vector<Member> members_with(const Entry& entry) const;
  bool has_companions(const Entry& entry) const;
  std::optional<Start> start_together(const Entry& entry);
  std::optional<std::size_t> seat_members(const Entry& entry, std::span<const Member> members,
                                          std::vector<Start>& starts);
  void plan_together(Entry& entry);
  std::optional<std::size_t> book_members(Entry& entry, std::span<const Member> members);

  // between_walks.cpp
  std::optional<Decision> hurry();
  bool may_have_gained(const Entry& entry) const;
  bool is_clear_ahead_of(const Entry& entry) const;

  // forecast.cpp
  std::optional<Placement> place_now(const Candidate& candidate, const Shape& shape) const;
  std::optional<Forecast> search_for_start(const Candidate& candidate, bool heeds_limits);
  std::optional<Slot> find_later_in_order(const Shape& shape, const Ticket& ticket) const;

  // trial.cpp
  bool might_take(const Shape& rival, const Ticket& ticket, const Placement& placement, Time until);

  // verdict.cpp
  void judge(const Entry& entry);
  pb::Reason diagnose(const Shape& shape) const;
  void set_leader(Lane& lane, std::optional<Lane::Leader> leader);
  bool can_be_planned(const Entry& entry) const;

  model::Settings settings_;
  Policy policy_;
  const Time& now_;
  Timeline timeline_;
  Ranking ranking_;
  PreemptionRules preemption_;
  std::vector<std::vector<bool>> partitions_overlap_;

  std::map<std::pair<const Partition*, std::string>, std::shared_ptr<Lane>> lanes_;
  absl::flat_hash_map<std::string, std::shared_ptr<const Need>> needs_;
  absl::flat_hash_map<ShapeKey, std::shared_ptr<Shape>> shapes_;
  std::size_t shapes_after_sweep_ = 0;
  Queue queue_{ranking_};
  std::unordered_map<JobKey, const Candidate*> manifold_;  // Those of several tasks, shapes or components.
  std::unordered_map<JobKey, Duration> time_in_the_lead_;  // Of former leaders that still wait.

  Parking parking_;
  std::uint32_t tree_ = 0;          // For BerthKey.
  std::vector<Gate> opened_gates_;  // Not yet seen to.
  std::set<Gate> awaiting_room_;    // Where jobs wait that other nodes might let pass.
  bool room_has_changed_ = false;
  Time room_tried_at_{};
  bool limits_have_tightened_ = false;

  std::uint64_t graded_generation_ = policy_.ledger.generation();
  bool is_survey_due_ = false;
  bool is_regrading_ = false;
  bool may_regrade_ = false;  // In this slice.

  std::optional<Walk> walk_;
  std::uint64_t walk_number_ = 0;
  Effort effort_;
  Time walk_due_ = kNever;
  bool full_walk_is_due_ = false;
  bool verdicts_are_stale_ = false;
  Duration longest_walk_delay_ = std::chrono::seconds{1};
  Duration walk_delay_{};  // About as long as the last full walk took.
  Time alarm_ = kNever;    // When time alone calls for a walk.
  std::set<Time> exemptions_end_;

  // What has changed since the fronts of the lanes were last tried.
  bool should_hurry_ = false;
  std::vector<NodeIndex> freed_nodes_;
  bool much_was_freed_ = false;

  std::set<std::pair<std::int64_t, JobKey>> paused_;  // Highest level first.
  std::optional<std::pair<std::int64_t, JobKey>> resume_from_;

  mutable std::uint64_t steps_ = 0;
  std::uint64_t slice_ends_at_ = 0;
};

}  // namespace allot::sched
