#include "core/suggest.h"

#include <algorithm>

#include "core/dependencies.h"
#include "core/dials.h"
#include "core/privacy.h"
#include "core/update_jobs.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostSuggestions = 4;
constexpr std::size_t kMostChangesCombined = 3;
constexpr std::size_t kMostPartitionsTried = 16;
constexpr std::size_t kMostPartitionsSuggested = 2;
constexpr std::size_t kFewestHalvings = 5;

// A trial may visit every node, so a larger cluster is allowed fewer.
std::size_t trials_allowed(const State& state) {
  constexpr std::size_t kNodeVisits = 1'000'000;
  return std::clamp<std::size_t>(kNodeVisits / (state.configured_nodes.size() + 1), 16, 300);
}

// The owner's other groups are known only when the owner asks.
Caller submitter_of(const Job& job) {
  const pb::Submission& submission = job.submission->record();
  return {job.owner(),       Gid{submission.gid()}, {},
          submission.user(), submission.group(),    {submission.group()}};
}

class Suggester {
 public:
  Suggester(const Inquiry& inquiry, const Waiter& waiter)
      : inquiry_(inquiry),
        state_(inquiry.state),
        waiter_(waiter),
        job_(waiter.job),
        submitter_(submitter_of(job_)),
        as_it_is_(waiter.candidate(state_, job_.submission->record())),
        trials_left_(trials_allowed(state_)) {}

  std::vector<pb::Suggestion> run() {
    const bool has_room = state_.scheduler->would_start(as_it_is_);
    std::vector<pb::Suggestion> lifts = bars_to_lift();
    if (has_room && lifts.size() == 1 && can_lift(lifts[0])) return lifts;
    if (has_room || !lifts.empty()) return {};

    if (!as_it_is_.shapes.empty()) {
      const sched::Shape& shape = *as_it_is_.shapes[0];
      dials_ = dials_for(job_.request(), shape.demand(),
                         std::min(shape.time_limit_minutes, job_.record().time_limit_minutes()),
                         state_.scheduler->inventory());
    }
    for (std::size_t dial = 0; dial < dials_.size() && found_.size() < kMostSuggestions; ++dial) {
      Positions positions = as_asked();
      positions[dial] = dials_[dial].least;
      if (starts(patch_for(positions))) raise_and_suggest(std::move(positions));
    }
    try_other_partitions();
    if (found_.empty() && dials_.size() > 1) combine_changes();
    return std::move(found_);
  }

 private:
  using Positions = std::vector<std::uint64_t>;  // One for each dial.

  // One for each thing that keeps the job from the scheduler.
  std::vector<pb::Suggestion> bars_to_lift() const {
    std::vector<pb::Suggestion> lifts;
    if (job_.record().hold() != pb::NOT_HELD) lifts.emplace_back().set_release(true);
    if (overall_status(job_.record().dependencies()) != pb::DependencyTerm::FULFILLED)
      lifts.emplace_back().mutable_patch()->set_dependency("");
    if (from_ms(job_.request().begin_ms()) > state_.now)
      lifts.emplace_back().mutable_patch()->set_begin_ms(0);
    if (job_.array != nullptr && job_.array->is_full())
      lifts.emplace_back().set_array_throttle(job_.array->holding + 1);
    return lifts;
  }

  bool can_lift(const pb::Suggestion& lift) const {
    if (lift.release())
      return job_.record().hold() != pb::HOLD_ADMIN || inquiry_.actor.may(Operation::overrule_job);
    // A wider throttle lets in whichever task is first.
    return !lift.has_array_throttle() ||
           (job_.array->waiting == job_.task_count() && waiter_.is_first_task());
  }

  Actor owner() const {
    if (inquiry_.actor.caller.uid == job_.owner()) return inquiry_.actor;
    const bool is_administrator = std::ranges::count(state_.site.administrators, job_.owner()) > 0;
    return {submitter_, is_administrator ? Standing::administrator : Standing::user};
  }

  bool starts(const pb::JobRequest& patch) {
    if (trials_left_ == 0) return false;
    --trials_left_;
    const auto revision = revise(state_, owner(), job_, patch);
    if (!revision) return false;
    const sched::Candidate revised = waiter_.candidate(state_, revision->submission);
    if (!job_.entries.queued) return state_.scheduler->would_start(revised);
    return state_.scheduler->would_start_instead(revised, *job_.entries.queued, job_.task_count() > 1);
  }

  Positions as_asked() const {
    Positions positions;
    for (const Dial& dial : dials_) positions.push_back(dial.asked);
    return positions;
  }

  pb::JobRequest patch_for(const Positions& positions) const {
    pb::JobRequest patch;
    for (std::size_t dial = 0; dial < dials_.size(); ++dial) {
      if (positions[dial] < dials_[dial].asked) dials_[dial].set(patch, positions[dial]);
    }
    return patch;
  }

  // Given positions that start the job, turns each dial back up as far as it will go. Where trials are
  // scarce it stops short of the exact figure, and leaves some for the other suggestions.
  void raise_and_suggest(Positions positions) {
    for (std::size_t dial = 0; dial < dials_.size(); ++dial) {
      const std::size_t kept =
          trials_left_ - std::min(trials_left_, std::max(trials_left_ / 3, kFewestHalvings));
      for (std::uint64_t too_much = dials_[dial].asked; positions[dial] + 1 < too_much;) {
        if (trials_left_ == kept) {
          if (positions[dial] == dials_[dial].least) return;  // That would say nothing of what is possible.
          break;
        }
        Positions tried = positions;
        tried[dial] += (too_much - positions[dial]) / 2;
        if (starts(patch_for(tried))) {
          positions = std::move(tried);
        } else {
          too_much = tried[dial];
        }
      }
    }
    *found_.emplace_back().mutable_patch() = patch_for(positions);
  }

  // Asks for the least of everything, and then takes back each change that is not needed.
  void combine_changes() {
    Positions positions;
    for (const Dial& dial : dials_) positions.push_back(dial.least);
    if (!starts(patch_for(positions))) return;
    std::size_t needed = 0;
    for (std::size_t dial = dials_.size(); dial-- > 0;) {
      positions[dial] = dials_[dial].asked;
      if (starts(patch_for(positions))) continue;
      positions[dial] = dials_[dial].least;
      if (++needed > kMostChangesCombined) return;
    }
    raise_and_suggest(std::move(positions));
  }

  void try_other_partitions() {
    if (!may_see_partitions(state_, inquiry_.actor)) return;
    const std::size_t most = std::min(found_.size() + kMostPartitionsSuggested, kMostSuggestions);
    std::size_t tried = 0;
    for (const pb::Partition& partition : state_.partitions) {
      const auto is_there = [&](const auto& shape) {
        return shape->partition().spec.name() == partition.name();
      };
      if (partition.hidden() || std::ranges::any_of(as_it_is_.shapes, is_there)) continue;
      if (found_.size() >= most || ++tried > kMostPartitionsTried) return;
      pb::JobRequest patch;
      patch.set_partitions(partition.name());
      if (starts(patch)) *found_.emplace_back().mutable_patch() = std::move(patch);
    }
  }

  const Inquiry& inquiry_;
  State& state_;
  const Waiter& waiter_;
  const Job& job_;
  Caller submitter_;
  sched::Candidate as_it_is_;
  std::size_t trials_left_;
  std::vector<Dial> dials_;
  std::vector<pb::Suggestion> found_;
};

}  // namespace

std::vector<pb::Suggestion> suggest(const Inquiry& inquiry, const Waiter& waiter) {
  return Suggester(inquiry, waiter).run();
}

}  // namespace allot::core
