#include "core/parties.h"

#include <algorithm>

#include "base/text.h"
#include "core/accrual.h"
#include "core/budgets.h"
#include "core/party_choice.h"
#include "core/shapes.h"
#include "core/tracking.h"

namespace allot::core {
namespace {

constexpr int kJobsReviewedInASlice = 200;

// Whether the registry seems to have a record that the job lacks.
bool may_rejoin(const State& state, const pb::Submission& submission) {
  const pb::JobRequest& request = submission.request();
  if (state.registry.find(QosId{submission.qos_id()}) == nullptr &&
      qos_named(state, request.qos()) != nullptr)
    return true;
  if (state.registry.find(AssociationId{submission.association_id()}) != nullptr) return false;
  const std::string user = registered_name(state, submission.user());
  if (request.account().empty()) return !default_account(state, user).empty();
  return std::ranges::count(associations_here(state, user), to_lower(request.account()),
                            &pb::Association::account) > 0;
}

// The submission with the ids that its names have now, if that gives it any that it lacks.
std::optional<pb::Submission> rejoined(const State& state, const pb::Submission& submission) {
  if (!may_rejoin(state, submission)) return std::nullopt;
  std::vector<const pb::Partition*> partitions;
  for (const std::string_view name : split_list(submission.request().partitions())) {
    if (const sched::Partition* partition = state.scheduler->find_partition(name))
      partitions.push_back(&partition->spec);
  }
  if (partitions.empty()) return std::nullopt;
  pb::Submission revision = submission;
  // What it finds is kept even if the QOS is refused, so that the job waits for the right reason.
  std::ignore = settle_party(state, revision, partitions);
  const bool has_gained =
      (revision.has_association_id() && revision.association_id() != submission.association_id()) ||
      (revision.has_qos_id() && revision.qos_id() != submission.qos_id());
  return has_gained ? std::optional(std::move(revision)) : std::nullopt;
}

void review_waiting_job(State& state, Job& job) {
  const bool was_aging = !job.stake.accrual_gate;
  if (auto revision = rejoined(state, job.submission->record())) {
    edit(state, job,
         [&](pb::JobRecord& /*record*/) { attach(state, job, add_submission(state, std::move(*revision))); });
  } else {
    reconsider(state, job);
  }
  const Shapes& shapes = shapes_of(state, *job.submission);
  if (!job.request().has_time_limit_minutes() && !shapes.empty() &&
      shapes[0]->time_limit_minutes != job.record().time_limit_minutes()) {
    const std::uint32_t minutes = shapes[0]->time_limit_minutes;
    edit(state, job, [&](pb::JobRecord& record) { record.set_time_limit_minutes(minutes); });
  }
  if (was_aging) keep_age_if_room(state, job);
}

// The part of a record that jobs have taken into their shapes or their places. The rest is read when needed.
std::string imprint_of(const auto& limits) {
  std::string imprint;
  for (const pb::Limit& limit : limits) {
    const sched::Metric metric = sched::metric_of(limit.kind());
    if (metric == sched::Metric::job_minutes || metric == sched::Metric::per_node ||
        metric == sched::Metric::accruing || metric == sched::Metric::budget)
      limit.AppendToString(&imprint);
  }
  return imprint;
}

bool bears_on_jobs(const pb::Association& before, const pb::Association& after) {
  return before.parent_id() != after.parent_id() || imprint_of(before.limits()) != imprint_of(after.limits());
}

bool bears_on_jobs(const pb::Qos& before, const pb::Qos& after) {
  return before.flags() != after.flags() || before.limit_factor() != after.limit_factor() ||
         imprint_of(before.limits()) != imprint_of(after.limits());
}

void review_those(State& state, const auto& is_meant) {
  for (const auto& [party, jobs] : state.parties.members) {
    if (is_meant(party, jobs)) state.parties.to_review[party] = {};
  }
}

void review_subtree(State& state, AssociationId top) {
  const auto& members = state.parties.members;
  for (std::vector<AssociationId> left{top}; !left.empty();) {
    const AssociationId id = left.back();
    left.pop_back();
    for (auto next = members.lower_bound({id}); next != members.end() && next->first.association == id;
         ++next)
      state.parties.to_review[next->first] = {};
    if (const pb::Association* record = state.registry.find(id)) {
      const auto& children = state.registry.children_of(*record);
      left.insert(left.end(), children.begin(), children.end());
    }
  }
}

// A QOS that is added or removed is given with an empty record on one side.
void review_qos(State& state, const pb::Qos& before, const pb::Qos& after) {
  if (!bears_on_jobs(before, after)) return;
  const pb::Qos& qos = after.has_id() ? after : before;
  const bool is_of_a_partition = std::ranges::any_of(
      state.partitions, [&](const pb::Partition& each) { return equals_any_case(each.qos(), qos.name()); });
  ++state.parties.generation;
  review_those(state, [&](const sched::Party& party, const PartyJobs& /*jobs*/) {
    return is_of_a_partition || party.qos == QosId{qos.id()};
  });
}

}  // namespace

void enter_party(State& state, const Job& job) {
  const pb::Submission& submission = job.submission->record();
  const sched::Party party = party_of(state, submission);
  PartyJobs& members = state.parties.members[party];
  members.jobs.insert(members.jobs.end(), job.key());
  if (job.phase() != Phase::waiting) {
    ++members.started;
    return;
  }
  members.waiting_tasks += job.task_count();
  // It may have been stored, or have started, before the registry had its association.
  if (state.parties.is_reviewing || !rejoined(state, submission)) return;
  JobKey& from = state.parties.to_review.try_emplace(party, job.key()).first->second;
  from = std::min(from, job.key());
}

void leave_party(State& state, const Job& job) {
  const auto entry = state.parties.members.find(party_of(state, job.submission->record()));
  PartyJobs& members = entry->second;
  members.jobs.erase(job.key());
  if (job.phase() == Phase::waiting) {
    members.waiting_tasks -= job.task_count();
  } else {
    --members.started;
  }
  if (members.jobs.empty()) state.parties.members.erase(entry);
}

std::size_t started_jobs_of(const State& state, AssociationId association) {
  const auto& members = state.parties.members;
  std::size_t count = 0;
  for (auto next = members.lower_bound({association});
       next != members.end() && next->first.association == association; ++next)
    count += next->second.started;
  return count;
}

void review_parties(State& state, std::span<const model::Revision> revisions) {
  state.quotas.take_in(revisions);
  std::set<std::string> newcomers;  // Users with a new association, or a new default one.
  bool has_new_qos = false;
  for (const auto& [before, after] : revisions) {
    const pb::RegistryEntry& was = before ? *before : pb::RegistryEntry::default_instance();
    const pb::RegistryEntry& is = after ? *after : pb::RegistryEntry::default_instance();
    if (was.has_qos() || is.has_qos()) review_qos(state, was.qos(), is.qos());
    if (was.has_association() && bears_on_jobs(was.association(), is.association())) {
      ++state.parties.generation;
      review_subtree(state, AssociationId{was.association().id()});
    }
    has_new_qos = has_new_qos || (is.has_qos() && !before);
    if (is.association().has_user() &&
        (!before || is.association().is_default() != was.association().is_default()))
      newcomers.insert(is.association().user());
  }
  if (!has_new_qos && newcomers.empty()) return;
  review_those(state, [&](const sched::Party& party, const PartyJobs& members) {
    if (has_new_qos && state.registry.find(party.qos) == nullptr) return true;
    return state.registry.find(party.association) == nullptr &&
           newcomers.contains(
               registered_name(state, state.find_job(*members.jobs.begin())->submission->record().user()));
  });
}

Time next_party_review(const State& state) { return state.parties.to_review.empty() ? kNever : state.now; }

void review_party_jobs(State& state) {
  PartyState& parties = state.parties;
  parties.is_reviewing = true;
  for (int left = kJobsReviewedInASlice; left > 0 && !parties.to_review.empty(); --left) {
    auto& [party, from] = *parties.to_review.begin();
    const auto members = parties.members.find(party);
    if (members == parties.members.end() || *members->second.jobs.rbegin() < from) {
      parties.to_review.erase(parties.to_review.begin());
      continue;
    }
    Job& job = *state.find_job(*members->second.jobs.lower_bound(from));
    from = JobKey{raw(job.key()) + 1};
    job.phase() == Phase::waiting ? review_waiting_job(state, job) : watch_budgets(state, job);
    follow_up(state);
  }
  parties.is_reviewing = false;
}

}  // namespace allot::core
