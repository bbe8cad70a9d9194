#include "core/lookalikes.h"

#include "model/reservation.h"

namespace allot::core {
namespace {

// Whether its reason and its priority can be had without its record.
bool waits_simply(const Job& job) {
  const Job::Entries& entries = job.entries;
  if (entries.phase != Phase::waiting || job.array != nullptr) return false;
  if (entries.queued) return entries.queued->companions.empty();
  return entries.blocked_by == pb::Reason::HELD_BY_USER || entries.blocked_by == pb::Reason::HELD_BY_ADMIN;
}

std::optional<std::uint32_t> shape_minutes_of(const Job& job) {
  const Shapes& shapes = job.submission->shapes;
  return shapes.empty() ? std::nullopt : std::optional(shapes[0]->time_limit_minutes);
}

}  // namespace

bool Lookalikes::follow(const Job& job) {
  if (job.look() == 0 || !waits_simply(job)) return false;
  const auto found = precedents_.find(job.look());
  if (found == precedents_.end()) return false;
  const Precedent& precedent = found->second;
  if (!precedent.place) return true;
  const auto priority = priority_if_still_alike(job, precedent);
  if (priority) page_.add_job(job.id(), *priority, *precedent.place);
  return priority.has_value();
}

// Checks what may change while the record does not.
std::optional<std::uint32_t> Lookalikes::priority_if_still_alike(const Job& job, const Precedent& precedent) {
  if (shape_minutes_of(job) != precedent.shape_minutes) return std::nullopt;
  if (!job.entries.queued) return 0;
  const sched::Candidate& candidate = *job.entries.queued;
  if (job.submission->shapes_generation != state_.parties.generation) return std::nullopt;
  state_.scheduler->why_waiting(candidate).SerializeToString(&scratch_);
  if (scratch_ != precedent.reason) return std::nullopt;
  if (candidate.credentials.set_priority > 0) return candidate.credentials.set_priority;
  std::uint32_t highest = 1;
  for (const auto& shape : job.submission->shapes)
    highest = std::max(highest, state_.scheduler->priority_of(candidate.credentials, *shape));
  return highest;
}

void Lookalikes::note_listed(const Job& job, const pb::JobRecord& shown) {
  const pb::JobRecord& record = job.record();
  if (!waits_simply(job) || record.has_het_id() || record.has_priority() || shown.has_eligible_ms()) return;
  const pb::JobRequest& request = job.request();
  scratch_ = page_.last_record();
  const auto add = [&](std::uint64_t number) {
    scratch_.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  add(page_.last_record().size());
  add(job.submission->record().gid());
  add(record.time_limit_minutes());
  add(request.has_time_limit_minutes() ? 1 : 0);
  for (const std::string_view text : std::initializer_list<std::string_view>{
           request.wckey(), model::reservation_of(record, request), request.resources().licenses()}) {
    scratch_ += text;
    add(text.size());
  }
  std::uint64_t& look = looks_[scratch_];
  if (look == 0) look = job.look() != 0 ? job.look() : ++state_.looks_given;
  if (job.look() == 0) job.set_look(look);
  precedents_[job.look()] = {page_.last_place(), shape_minutes_of(job), shown.reason().SerializeAsString()};
}

void Lookalikes::note_passed_over(const Job& job) {
  if (job.look() != 0) precedents_[job.look()] = {};
}

}  // namespace allot::core
