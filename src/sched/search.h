#pragma once

#include <optional>
#include <span>

#include "sched/need.h"

namespace allot::sched {

// Work is counted in steps, so that slices of it repeat exactly. About this many take a millisecond.
inline constexpr std::uint64_t kStepsInAMillisecond = 40'000;

// Looks for room for one job, and changes nothing.
class Search {
 public:
  // Adds the work that it does to `steps`.
  Search(const Timeline& timeline, const Need& need, View view, std::uint64_t& steps)
      : timeline_(timeline),
        demand_(need.demand()),
        scope_(need.scope(timeline)),
        view_(std::move(view)),
        steps_(steps) {}

  const Timeline& timeline() const { return timeline_; }
  const Demand& demand() const { return demand_; }
  const Scope& scope() const { return scope_; }
  const View& view() const { return view_; }
  View& view() { return view_; }
  std::uint64_t steps() const { return steps_; }

  void bar(const NodeSet& nodes);
  bool may_use(NodeIndex node) const;

  // For a start now: on the lightest, least scarce, fewest and fullest nodes, in that order.
  std::optional<Placement> find_now() const;

  // The earliest start after now, if it is no later than `latest`. The outlook must be fresh.
  std::optional<Slot> find_later(Time latest, Time earliest = {}) const;

  bool fits(const Placement& placement, Time start) const;
  bool fits(const Part& part, Time start) const;
  std::optional<Offer> offer_at(NodeIndex node, Time start) const;
  std::optional<std::span<const LicenseNeed>> licenses_at(Time start) const;

  // The most that is taken at any time in the job's window.
  struct Peak {
    Amounts taken;
    std::optional<Time> changes_at;  // It is the same for every start before this.
  };
  Peak peak(const Calendar& calendar, Time start) const;

  // How the job fits a node with `taken` of it, which must outlive the result. If the view
  // preempts, the result is good only until the next call.
  NodeFit fit(NodeIndex node, const Amounts& taken, Time start) const;

  // The placement, as it would stand on the timeline. It points to this search's ticket.
  Occupant occupant_for(const Slot& slot) const;

 private:
  class Gathering;
  class Sweep;

  Amounts most_taken(NodeIndex node, Time start) const;  // As peak() gives it.
  std::optional<Offer> offer_of(NodeIndex node, const Amounts& taken, Time start) const;
  std::vector<Part> draw_into(const NodeSet& own, std::vector<Part> parts) const;
  bool has_licenses(std::span<const LicenseNeed> needs, Time start) const;

  const Timeline& timeline_;
  const Demand& demand_;
  const Scope& scope_;
  View view_;
  NodeSet barred_;  // Empty if none is.
  mutable NodeUsage without_victims_;
  std::uint64_t& steps_;
};

// What some offers add up to.
struct OfferTotals {
  std::int64_t nodes = 0;
  std::int64_t tasks = 0;
  std::int64_t gpus = 0;

  void add(const Offer& offer, std::int64_t times = 1) {
    nodes += times;
    tasks += times * offer.most.tasks;
    gpus += times * static_cast<std::int64_t>(offer.most.job_gpus);
  }

  // Without this, no choice among them will do.
  bool cover(const Demand& demand) const {
    return nodes >= demand.min_nodes && tasks >= demand.tasks &&
           std::cmp_greater_equal(gpus, demand.job_gpus);
  }
};

}  // namespace allot::sched
