#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sched/reservation.h"
#include "sched/ticket.h"

namespace allot::sched {

// The least time that there is. What cannot happen now happens at least this much later.
inline constexpr Duration kInstant{1};

// Where a holding's allocation is kept. That must not change until the job is released.
class Allotment {
 public:
  virtual const pb::Allocation& allocation() const = 0;  // Good until the scheduler returns to its caller.

 protected:
  Allotment() = default;
  ~Allotment() = default;
};

// What a started job holds, and until when at the latest.
struct Holding {
  const Allotment* allotment = nullptr;
  std::string_view partition;  // The timeline keeps its own copy of these two.
  std::string_view reservation;
  Time since{};  // It has done as much work as if it had run without a break from then.
  Time until = kNever;
  Time paused_at{};         // If it is paused, `until` leaves out the time from then on.
  bool cpus_lent = false;   // It is suspended, or was when it was stopped.
  bool is_paused = false;   // Suspended by preemption: its CPUs are lent only to jobs that outrank it.
  bool is_leaving = false;  // It has been told to end.
  bool outlasts_reservation = false;

  // These are set only where jobs are preempted.
  QosId qos{};
  std::uint32_t priority = 0;
  std::vector<JobKey> companions;  // The other components of a heterogeneous job.

  const pb::Allocation& allocation() const { return allotment->allocation(); }
};

// How a holding gives way.
struct Terms {
  pb::PreemptMode mode = pb::PREEMPT_OFF;
  bool by_priority = false;  // Only to a job of higher priority.
  std::int64_t level = 0;    // Victims are taken from the lowest, and the highest resume first.
  std::chrono::seconds exemption{};
  std::chrono::seconds grace{};
};

// What decides whom a job may preempt.
struct Contender {
  const Partition* partition = nullptr;
  QosId qos{};
  std::uint32_t priority = 0;
};

class PreemptionRules;
struct Occupant;

// An occupant's part of one node or one licence. Licences are counted in Amounts::cpus.
struct Claim {
  const Occupant* occupant = nullptr;
  std::size_t calendar = 0;  // A node's index, or the number of nodes plus a licence's.
  Amounts amounts;
};

// A job on the timeline: one that has started, or one that is booked to.
struct Occupant {
  JobKey job{};
  Interval time;
  const Partition* partition = nullptr;  // Null if it no longer exists.
  const Reservation* reservation = nullptr;
  std::optional<Holding> holding;
  Terms terms;                     // Of a holding.
  Duration pause{};                // Of a paused holding: how long it is expected to stay so, in all.
  const Ticket* ticket = nullptr;  // These two are of a booking.
  bool is_preempting = false;
  std::uint32_t cpus = 0;  // These two are of a holding, and spare a search its allocation.
  std::uint32_t nodes = 0;
  std::vector<Claim> claims;
};

// The timeline as one waiting job sees it: every holding, and the bookings of other jobs ahead of it.
struct View {
  Time now{};
  std::uint32_t minutes = kUnlimited;
  Ticket ticket = kAheadOfAll;
  const Partition* partition = nullptr;
  const Reservation* reservation = nullptr;
  QosId qos{};
  const PreemptionRules* rules = nullptr;  // Without them, it outranks every holding.
  bool heeds_reservations = true;
  bool outlasts_reservation = false;              // It was attracted, and so runs on outside when that ends.
  std::function<bool(const Occupant&)> preempts;  // If set, the holdings to take as preempted.

  Contender contender() const { return {partition, qos, ticket.priority()}; }

  // The time that the job would need. The end of its reservation cuts that short.
  Interval window(Time start) const;

  // The first moment from `time` on at which its reservation lets it start.
  std::optional<Time> opening(Time time) const;

  enum class Sight { none, all_but_cpus, all };
  Sight sight_of(const Occupant& occupant) const;
};

// All that is held, booked and reserved of one node or one licence, in order of time.
class Calendar {
 public:
  struct Edge {
    Time at;
    const Claim* claim = nullptr;
    bool begins = false;
  };
  struct SetAside {
    const Reservation* reservation = nullptr;
    std::int64_t count = 0;
  };

  Calendar(std::int64_t size, bool is_license) : size_(size), is_license_(is_license) {}

  void add(const Claim& claim);
  void remove(const Claim& claim);
  std::span<const Edge> edges() const { return edges_; }

  // Nothing is booked, reserved or paused, so what is taken of it can only fall, whoever looks.
  bool only_empties() const { return irregular_claims_ == 0 && reserved_.empty(); }

  void set_aside(const Reservation& reservation, std::int64_t count);
  void clear_reservations() { reserved_.clear(); }
  std::span<const SetAside> reserved() const { return reserved_; }

  std::int64_t size() const { return size_; }       // In CPUs or licences.
  void resize(std::int64_t size) { size_ = size; }  // It may fall below what is taken.
  bool is_license() const { return is_license_; }

 private:
  std::vector<Edge> edges_;
  std::vector<SetAside> reserved_;
  std::int64_t size_;
  std::uint32_t irregular_claims_ = 0;
  bool is_license_;
};

// Steps through the moments at which what is taken of a calendar may change. A job that has outlived its
// time is taken to end an instant from now.
class CalendarReader {
 public:
  CalendarReader(const Calendar& calendar, const View& view, Time from);

  Time at() const { return at_; }
  const Amounts& taken() const { return has_reservations_ ? with_reservations_ : by_jobs_; }

  std::optional<Time> next() const;
  bool step();  // Returns false, and stays, if nothing changes any more.

  std::size_t edges_read() const { return position_; }

 private:
  void move_to(Time time);
  void apply(const Calendar::Edge& edge);
  void add_reservations();

  const Calendar& calendar_;
  const View& view_;
  bool has_reservations_;
  Time at_{};
  std::size_t position_ = 0;
  bool has_overdue_ = false;
  Amounts by_jobs_;
  Amounts with_reservations_;
  absl::InlinedVector<std::int64_t, 2> inside_;  // What the jobs of each reservation use of it.
};

}  // namespace allot::sched
