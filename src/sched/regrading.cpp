// Brings the order up to date with age, fair share and the registry, a slice at a time.

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

// Each is about a millisecond's work when nothing is in the processor's caches.
constexpr std::size_t kLinesInASlice = 300;
constexpr std::size_t kEntriesInASlice = 100;
constexpr std::size_t kAssociationsInASlice = 2000;

}  // namespace

Time Scheduler::next_regrading() const {
  const bool have_shares_changed =
      ranking_.parties().weighs_shares() && policy_.ledger.generation() != graded_generation_;
  if (is_regrading_ || is_survey_due_ || have_shares_changed) return now_;
  const bool is_any_aging =
      !queue_.empty() || (settings_.priority.calculate_running && timeline_.holding_count() > 0);
  return is_any_aging ? ranking_.next_advance() : kNever;
}

// Jobs start meanwhile, some by their old priority and some by their new. The plan stands until the end.
void Scheduler::regrade() {
  if (!std::exchange(is_regrading_, true)) {
    const bool has_new_shares =
        std::exchange(graded_generation_, policy_.ledger.generation()) != policy_.ledger.generation();
    // Age keeps step with fair share, so that a period costs one new plan rather than two.
    if (ranking_.next_advance() <= now_ || (has_new_shares && ranking_.parties().weighs_shares()))
      ranking_.advance(now_);
    if (std::exchange(is_survey_due_, false)) ranking_.parties().begin_survey();
    queue_.begin_round();
  }
  if (!ranking_.parties().survey(kAssociationsInASlice) || !queue_.regrade(kLinesInASlice)) return;
  if (queue_.has_round_changed_any()) {
    walk_afresh();
    if (!queue_.renew(kEntriesInASlice)) return;
  }
  is_regrading_ = false;
}

double Scheduler::earned_by(const Candidate& candidate) const {
  for (std::size_t index = 0; index < candidate.shapes.size(); ++index) {
    if (const Line* line = candidate.shapes[index]->backlog.find(place_of(candidate, index).line))
      return std::max(line->grade.points, candidate.credentials.earned);
  }
  return candidate.credentials.earned;
}

}  // namespace allot::sched
