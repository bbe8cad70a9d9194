#pragma once

#include <map>

#include "cli/follow/progress.h"
#include "cli/follow/subscription.h"
#include "cli/follow/survey.h"

namespace allot::cli::follow {

// Keeps up with some jobs. It takes a cursor, surveys them, and applies the events after that cursor, so no
// change can fall between the two.
class Tracker {
 public:
  // No survey goes on past `give_up`. `on_surveyed` sees the whole records of each survey.
  Tracker(std::string_view command, const pb::EventQuery& jobs, Deadline give_up, TakeJob on_surveyed = {});

  // Fails if a selector names no job.
  Result<> begin();

  // Returns the events that it has applied: none if the deadline came first.
  Result<pb::EventPage> advance(Deadline deadline);

  const std::vector<Progress>& jobs() const { return jobs_; }
  Tally tally() const;

 private:
  void note(const pb::Event::Job& job);

  std::vector<pb::JobSelector> selectors_;
  std::multimap<std::uint32_t, std::size_t> places_;  // Of the selectors, by id.
  std::vector<Progress> jobs_;
  Subscription subscription_;
  Deadline give_up_;
  TakeJob on_surveyed_;
  bool has_others_jobs_ = false;
  bool is_stale_ = false;
};

}  // namespace allot::cli::follow
