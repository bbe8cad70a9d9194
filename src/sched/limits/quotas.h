#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sched/limits/gates.h"
#include "sched/limits/gauge.h"

namespace allot::sched {

struct Hindrance {
  pb::Reason reason;
  Gate gate{};                   // The answer stands until this opens.
  bool holds_any_job = false;    // That was ever given this gate, whatever it asks for.
  const Bound* bound = nullptr;  // If a limit is the cause. Good until the registry changes.
};

// With the level's numbers.
pb::BindingLimit shown_with(const Bound& bound, const Level& level);
pb::Reason reason_for(pb::BindingLimit limit);

// Counts enrolments for a while, to see what they would leave for others. Its end opens no gate.
class TrialCount {
 public:
  explicit TrialCount(Census& census) : census_(census) {}
  TrialCount(const TrialCount&) = delete;
  TrialCount& operator=(const TrialCount&) = delete;
  ~TrialCount() { clear(); }

  void add(std::unique_ptr<Enrolment> enrolment) {
    census_.count(*enrolments_.emplace_back(std::move(enrolment)));
  }

  void clear() {
    for (const auto& enrolment : enrolments_) census_.discount(*enrolment);
    enrolments_.clear();
  }

 private:
  Census& census_;
  std::vector<std::unique_ptr<Enrolment>> enrolments_;
};

// The limits of associations and QOS, and how much of each is taken. docs/quotas.md gives the rules.
class Quotas {
 public:
  // All four must outlive this.
  Quotas(const model::Registry& registry, const Ledger& ledger, const model::Settings& settings,
         const Time& now)
      : census_(registry, now),
        rule_book_(registry, settings, census_),
        books_{census_, ledger, settings, now} {}

  // For a new configuration. No enrolment may be counted, and nobody may wait behind a gate.
  void start_over(Capacity capacity);
  void take_in(std::span<const model::Revision> revisions);

  Census& census() { return census_; }
  RuleBook& rule_book() { return rule_book_; }
  const Books& books() const { return books_; }
  const Rules& rules_for(const Party& party, const pb::Partition& partition) {
    return rule_book_.rules_for(party, partition);
  }

  // Discounts the enrolment, and lets those try again whom it may have held back.
  void release(const Enrolment& enrolment);

  // Nothing if every limit allows it.
  std::optional<Hindrance> check(const Ask& ask);
  std::optional<Hindrance> check_together(std::span<const Ask> asks);

  // Counts the job as running for as long as the trial lasts.
  void suppose_started(const Ask& ask, TrialCount& trial);

  // What refuses so many more jobs at submission: a limit on submitted jobs, or under DenyOnLimit one that
  // each breaks alone. A job that is being changed gives its enrolment, so as not to be counted twice.
  std::optional<pb::BindingLimit> refusal_of(const Ask& ask, std::uint32_t tasks, const Enrolment* present);
  std::optional<pb::BindingLimit> lack_of_room(const Rules& rules, std::uint32_t tasks,
                                               const Enrolment* present) const;

  // The longest limit, up to the one asked about, that limits allow now. For --time-min.
  std::uint32_t longest_allowed(const Ask& ask);

  // The same, by the limits on one job alone. For a job that gives no time limit.
  std::uint32_t longest_ever_allowed(const Ask& ask);

  // Whether a job at this priority may hold a planned start: NoReserve, MinPrioThreshold and
  // bf_min_prio_reserve.
  bool may_plan(const Party& party, const pb::Partition& partition, std::uint32_t priority);

  // The gates, among those that check() has named, whose answer may have changed since the last call.
  bool has_opened() const { return gates_.has_opened(); }
  std::vector<Gate> take_opened() { return gates_.take_opened(); }

  // Opens the gates that wait for the time, or for the ledger.
  Time next_review() const;
  void review();

 private:
  std::optional<Hindrance> not_admitted(const Rules& rules, const Ask& ask);
  Hindrance hindered_by(const Rules& rules, const Bound& bound, const Level& level);
  Time next_relief(const Bound& bound, const Level& level) const;

  Census census_;
  RuleBook rule_book_;
  Books books_;
  Gates gates_;
  std::set<Gate> awaiting_shares_;
  std::uint64_t shares_seen_ = 0;  // The ledger's generation, and its count of drops.
  std::uint64_t drops_seen_ = 0;
};

}  // namespace allot::sched
