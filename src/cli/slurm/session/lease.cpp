#include "cli/slurm/session/lease.h"

#include "model/job_facts.h"

namespace allot::cli::session {
namespace {

constexpr std::chrono::milliseconds kRenewalPause{250};

bool has_step_ended(const pb::Watched& watched) {
  return watched.has_step_state() && !model::is_active(watched.step_state());
}

}  // namespace

std::optional<pb::JobState> job_ending(const pb::Watched& watched) {
  for (const pb::JobRecord& job : watched.components()) {
    if (!model::is_active(job.state())) return job.state();
  }
  return std::nullopt;
}

Lease::Lease(Terms terms, Client client) : terms_(terms), client_(std::move(client)) {
  client_.start(watch(pb::Watch::ENDING));
}

pb::Request Lease::watch(pb::Watch::Until until) const {
  pb::Request request;
  pb::Watch& watch = *request.mutable_watch();
  watch.set_job_id(terms_.job_id);
  watch.set_until(until);
  watch.set_holds_job(terms_.holds_job);
  if (terms_.step) watch.set_held_step(*terms_.step);
  watch.set_known_losses(known_losses_);
  return request;
}

void Lease::prepare(Poller& poller) const {
  client_.prepare(poller);
  poller.wake_by(renew_at_);
}

void Lease::advance() {
  if (SteadyClock::now() >= renew_at_) {
    renew_at_ = kNoDeadline;
    client_.start(watch(pb::Watch::ENDING));
  }
  const auto reply = client_.advance();
  if (!reply) return;
  if (*reply) {
    news_ = (*reply)->watched();
  } else if (reply->error().fault == Fault::invalid_job_id ||
             reply->error().fault == Fault::job_already_done) {
    news_.emplace().add_components()->set_state(pb::CANCELLED);
  } else {
    renew_at_ = SteadyClock::now() + kRenewalPause;
    return;
  }
  known_losses_ = static_cast<std::uint32_t>(news_->lost_nodes_size());
  if (has_step_ended(*news_)) terms_.step.reset();
  if (!job_ending(*news_) && (terms_.step || terms_.holds_job))
    renew_at_ = SteadyClock::now() + kRenewalPause;
}

void Lease::refresh() {
  const auto reply = Client(std::chrono::seconds{0}).call(watch(pb::Watch::NOW));
  if (reply) news_ = reply->watched();
}

}  // namespace allot::cli::session
