// Names other jobs and reservations in an explanation, as far as PrivateData allows.

#include "core/explain.h"
#include "core/privacy.h"
#include "core/tracking.h"

namespace allot::core {

pb::Mention Inquiry::mention(const Job& job) const {
  pb::Mention mention;
  const pb::JobRecord& record = job.record();
  mention.set_state(model::shown_state(record));
  if (record.has_start_ms()) mention.set_from_ms(record.start_ms());
  if (const auto end = model::end_time(record, state.now)) mention.set_until_ms(to_ms(*end));
  if (!may_see(state, actor, job)) return mention;
  mention.set_name(job.tasks.empty() ? model::job_label(record)
                                     : fmt::format("{}_{}", record.array_id(), job.tasks.first()));
  mention.set_user(job.submission->record().user());
  if (job.phase() == Phase::waiting) mention.mutable_reason()->set_code(current_reason(state, job).code());
  return mention;
}

pb::Mention Inquiry::mention(const sched::Claimant& claimant) const {
  pb::Mention named;
  if (claimant.occupant != nullptr) {
    const Job& job = *state.find_job(claimant.occupant->job);
    named = mention(job);
    if (job.record().preemption().has_grace_until_ms()) named.set_state(pb::PREEMPTED);
  } else {
    named.set_kind(claimant.reservation->is_maintenance ? pb::Mention::MAINTENANCE
                                                        : pb::Mention::RESERVATION);
    if (may_see_all_reservations(state, actor)) named.set_name(claimant.reservation->name);
  }
  if (!named.has_from_ms()) named.set_from_ms(to_ms(claimant.time.from));
  if (claimant.time.until != kNever) named.set_until_ms(to_ms(claimant.time.until));
  return named;
}

void Claimants::add(const std::vector<sched::Claimant>& claimants) {
  for (const sched::Claimant& claimant : claimants) {
    const void* identity = claimant.occupant;
    if (identity == nullptr) identity = claimant.reservation;
    if (seen_.insert(identity).second && first_.size() < kMostMentioned) first_.push_back(claimant);
  }
}

pb::Mentions Claimants::mentions(const Inquiry& inquiry) const {
  pb::Mentions mentions;
  mentions.set_count(static_cast<std::uint32_t>(seen_.size()));
  for (const sched::Claimant& claimant : first_) *mentions.add_first() = inquiry.mention(claimant);
  return mentions;
}

}  // namespace allot::core
