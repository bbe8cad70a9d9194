#include "cli/follow/tracker.h"

#include <unistd.h>

#include "model/events/event.h"

namespace allot::cli::follow {

Tracker::Tracker(std::string_view command, const pb::EventQuery& jobs, Deadline give_up, TakeJob on_surveyed)
    : selectors_(jobs.jobs().begin(), jobs.jobs().end()),
      subscription_(command, jobs),
      give_up_(give_up),
      on_surveyed_(std::move(on_surveyed)) {
  for (const pb::JobSelector& selector : selectors_) places_.emplace(selector.id(), places_.size());
}

Result<> Tracker::begin() {
  is_stale_ = true;
  ALLOT_TRY(subscription_.open_at_present(give_up_));
  std::vector<Progress> before = std::exchange(jobs_, {selectors_.begin(), selectors_.end()});
  HurriedClient client(give_up_);
  Result<> surveyed =
      survey_jobs(client, selectors_, [&](const pb::JobRecord& job, const pb::Submission& submission) {
        note(model::job_event(job, submission));
        has_others_jobs_ |= submission.uid() != getuid();
        if (on_surveyed_) on_surveyed_(job, submission);
      });
  if (!surveyed) {
    jobs_ = std::move(before);
    return surveyed;
  }
  for (const Progress& job : jobs_) {
    if (job.tally().total() == 0) return no_such_job(job.selector());
  }
  is_stale_ = false;
  return {};
}

Result<pb::EventPage> Tracker::advance(Deadline deadline) {
  pb::EventPage page;
  if (!is_stale_) {
    ALLOT_ASSIGN(std::optional<pb::EventPage> next, subscription_.next(deadline));
    if (!next) return page;
    page = std::move(*next);
  }
  for (const pb::Event& event : page.events()) note(event.job());
  // PrivateData may hide the events of a job that the queue shows. That one is looked at whenever all is
  // quiet.
  const bool may_have_missed =
      page.hides_jobs() && has_others_jobs_ && page.events().empty() && !page.has_more();
  if (!is_stale_ && !page.has_loss() && !may_have_missed) return page;
  if (const Result<> begun = begin(); !begun && !is_passing(begun.error())) return Failed(begun.error());
  return page;
}

Tally Tracker::tally() const {
  Tally sum;
  for (const Progress& job : jobs_) sum += job.tally();
  return sum;
}

void Tracker::note(const pb::Event::Job& job) {
  for (const std::uint32_t id : {job.id(), job.array_id(), job.het_id()}) {
    const auto [first, last] = places_.equal_range(id);
    for (auto place = first; place != last; ++place) jobs_[place->second].note(job);
  }
}

}  // namespace allot::cli::follow
