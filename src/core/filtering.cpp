#include "core/filtering.h"

#include <algorithm>

#include "base/limits.h"
#include "core/job_rights.h"
#include "core/party_choice.h"
#include "core/privacy.h"
#include "core/reserved_jobs.h"
#include "core/selection.h"
#include "core/shapes.h"
#include "core/vetting.h"
#include "filter.pb.h"
#include "model/accounts/inheritance.h"
#include "model/selector.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostSubjectBytes = 8 * limits::kMiB;

// An array's tasks are ruled on together. Subjects, and so patches, are in this order.
using SubjectKey = std::pair<std::uint64_t, bool>;

SubjectKey subject_key(const Job& job) {
  return {job.record().submission_key(), job.record().state() != pb::PENDING};
}

void add_memberships(const State& state, pb::FilterCall::Subject& subject) {
  const std::string user = registered_name(state, subject.submission().user());
  for (const pb::Association* own : associations_here(state, user)) {
    pb::FilterCall::Membership& membership = *subject.add_memberships();
    membership.set_account(own->account());
    membership.set_partition(own->partition());
    membership.set_is_default(own->is_default());
    membership.set_comment(own->comment());
    membership.set_default_qos(model::default_qos(state.registry, *own));
    for (const std::string& name : model::allowed_qos(state.registry, *own)) membership.add_qos(name);
  }
}

Result<> brief_on_submission(const State& state, const Actor& actor, const pb::Submit& submit,
                             pb::FilterCall& call) {
  ALLOT_TRY(actor.require(Operation::submit, Ownership::own));
  if (std::cmp_greater_equal(submit.components_size(), limits::kComponents))
    return fail(Fault::too_large, "a heterogeneous job has at most {} components", limits::kComponents);
  ALLOT_TRY(require_for_request(actor, submit.request()));
  for (const pb::JobRequest& component : submit.components())
    ALLOT_TRY(require_for_request(actor, component));
  *call.mutable_submit() = submit;
  pb::FilterCall::Subject& subject = *call.add_subjects();
  *subject.mutable_submission() = submitter_for(actor.caller);
  add_memberships(state, subject);
  return {};
}

// A job that the actor may not control is left out here, and refused when the update is made.
Result<> brief_on_update(State& state, const Actor& actor, const pb::JobUpdate& update,
                         pb::FilterCall& call) {
  std::map<SubjectKey, const Job*> jobs;
  ALLOT_TRY(for_each_selected(state, actor, update.filter(), [&](const Job& job, const Isolate& /*isolate*/) {
    if (actor.may(Operation::control_job, ownership_of(actor, job))) jobs.emplace(subject_key(job), &job);
    return Result<>();
  }));
  *call.mutable_update() = update;
  std::size_t bytes = 0;
  for (const auto& [key, job] : jobs) {
    ALLOT_TRY(require_for_patch(actor, *job, update.patch()));
    pb::FilterCall::Subject& subject = *call.add_subjects();
    *subject.mutable_job() = shown_record(job->record());
    subject.mutable_job()->set_priority(priority_of(state, *job));
    *subject.mutable_submission() = job->submission->record();
    add_memberships(state, subject);
    bytes += subject.ByteSizeLong();
    if (bytes > kMostSubjectBytes)
      return fail(Fault::too_large, "too many jobs for job_submit.lua to rule on at once; name fewer");
  }
  return {};
}

}  // namespace

Result<> brief_filter(State& state, const Actor& actor, const pb::Request& request, pb::FilterCall& call) {
  ALLOT_TRY(request.has_submit() ? brief_on_submission(state, actor, request.submit(), call)
                                 : brief_on_update(state, actor, request.job_update(), call));
  call.set_uid(raw(actor.caller.uid));
  call.set_cluster(state.cluster());
  for (const auto& [name, qos] : state.registry.qos().by_name()) {
    pb::FilterCall::QosPriority& entry = *call.add_qos();
    entry.set_name(qos->name());
    entry.set_priority(qos->priority());
  }
  const bool enters_any = actor.may(Operation::enter_any_partition);
  for (const pb::Partition& spec : state.partitions) {
    if (is_closed_to(spec, actor) || (spec.root_only() && !enters_any)) continue;
    const sched::Partition& partition = *state.scheduler->find_partition(spec.name());
    pb::ClusterView::PartitionView& view = *call.add_partitions();
    *view.mutable_partition() = spec;
    view.set_total_nodes(static_cast<std::uint32_t>(partition.nodes.count()));
    view.set_total_cpus(partition.cpus);
  }
  return {};
}

Result<> check_ruling(const Caller& caller) {
  if (caller.ruling == nullptr || !caller.ruling->has_refusal()) return {};
  return Failed(model::to_error(caller.ruling->refusal()));
}

Result<const pb::JobUpdate*> ruled_update(const Caller& caller, const Job& job, const pb::JobUpdate& update) {
  if (caller.ruling == nullptr) return &update;
  const auto found = std::ranges::equal_range(
      caller.ruling->patches(), subject_key(job), {}, [](const pb::FilterRuling::Patch& patch) {
        return SubjectKey{patch.submission_key(), patch.has_started()};
      });
  if (found.empty())
    return fail("Job can not be altered now, try again later: it changed while job_submit.lua ran");
  if (found.front().has_refusal()) return Failed(model::to_error(found.front().refusal()));
  return &found.front().update();
}

void add_notes(const Caller& caller, pb::Reply& reply) {
  if (caller.ruling != nullptr) *reply.mutable_notes() = caller.ruling->notes();
}

}  // namespace allot::core
