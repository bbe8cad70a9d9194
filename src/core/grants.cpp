#include "core/grants.h"

#include "base/limits.h"
#include "core/components.h"
#include "core/job_variables.h"
#include "core/privacy.h"
#include "core/steps.h"
#include "core/watch.h"
#include "model/selector.h"
#include "model/step.h"

namespace allot::core {
namespace {

pb::Grant::Part& add_part(pb::Grant& grant, const Job& job) {
  pb::Grant::Part& part = *grant.add_parts();
  part.set_job_id(job.record().id());
  part.set_job_name(job.request().name());
  if (job.array != nullptr) {
    part.set_array_id(job.record().array_id());
    part.set_array_task(job.record().array_task());
  }
  return part;
}

pb::Grant::Slot& add_slot(State& state, pb::Grant& grant, const pb::StepRef& ref,
                          const pb::NodeShare& share) {
  pb::Grant::Slot& slot = *grant.add_slots();
  *slot.mutable_ref() = ref;
  slot.set_part(static_cast<std::uint32_t>(grant.parts_size() - 1));
  *slot.mutable_share() = share;
  const Node& node = state.node_named(share.node());
  slot.set_boot_id(node.record.boot_id());
  if (node.peer_address.empty()) return slot;
  slot.set_address(node.peer_address);
  slot.set_generation(node.generation);
  return slot;
}

void add_slots(State& state, pb::Grant& grant, const Job& job, const Step& step) {
  std::unordered_map<std::string_view, const pb::NodeShare*> job_shares;
  for (const pb::NodeShare& share : job.record().allocation().shares())
    job_shares.emplace(share.node(), &share);
  const std::uint32_t first_rank = grant.tasks();
  add_part(grant, job).set_cpus_per_task(step.record.cpus_per_task());
  for (const pb::NodeShare& share : step.record.shares()) {
    pb::Grant::Slot& slot = add_slot(state, grant, ref_of(job, step), share);
    for (std::uint32_t& rank : *slot.mutable_share()->mutable_ranks()) rank += first_rank;
    grant.set_tasks(grant.tasks() + share.tasks());
    if (const auto held = job_shares.find(share.node()); held != job_shares.end())
      *slot.mutable_job_share() = *held->second;
    if (!step.open_shares.contains(share.node())) slot.set_is_gone(true);
    if (slot.is_gone() || step.is_ending()) slot.set_has_ended(true);
  }
}

Result<pb::StepTicket> draft_ticket(State& state, const Caller& caller, const Job& job, std::uint32_t number,
                                    pb::Grant::Right right) {
  pb::StepTicket ticket;
  pb::Grant& grant = *ticket.mutable_draft();
  const std::vector<StepPart> parts = parts_of_step(state, job, number);
  for (const auto& [owner, step] : parts) add_slots(state, grant, *owner, *step);
  if (number == model::kBatchStep && job.has_open_script()) {
    add_part(grant, job);
    add_slot(state, grant, batch_step_of(job), job.record().allocation().shares(0));
  }
  if (grant.slots().empty())
    return fail(Fault::invalid_job_id, "step {} is not running", model::step_name(number));
  if (right == pb::Grant::RUN) add_step_variables(state, parts, grant);
  grant.set_right(right);
  grant.set_holder_uid(raw(caller.uid));
  grant.set_via(caller.via.name);
  grant.set_expires_ms(to_ms(state.now + limits::kGrantLifetime));
  grant.set_epoch(state.counters.epoch());
  grant.mutable_user()->set_uid(raw(job.owner()));
  grant.set_kill_wait_seconds(static_cast<std::uint32_t>(state.settings().kill_wait.count()));
  ticket.set_job_id(job.record().id());
  ticket.set_step(number);
  *ticket.mutable_policy() = client_policy(state.settings());
  return ticket;
}

}  // namespace

Result<pb::StepTicket> query_grant(State& state, const Actor& actor, const pb::GrantQuery& query) {
  const Job* job = state.find_job(JobId{query.job_id()});
  if (job == nullptr || !may_see(state, actor, *job)) return fail(Fault::invalid_job_id);
  const pb::Grant::Right right = query.right();
  ALLOT_TRY(right == pb::Grant::RUN
                ? require_to_run_steps(actor, *job)
                : actor.require(Operation::follow_step, actor.ownership_of(job->owner())));
  if (right != pb::Grant::MEASURE &&
      (query.step() == model::kBatchStep || query.step() == model::kExternStep))
    return fail(Fault::disabled, "the {} step has no tasks to attach to", model::step_name(query.step()));
  return draft_ticket(state, actor.caller, *job, query.step(), right);
}

pb::Reply with_grant(State& state, const Caller& caller, pb::Reply reply) {
  if (!reply.has_step_ticket() || reply.step_ticket().has_draft()) return reply;
  const Job* job = state.find_job(JobId{reply.step_ticket().job_id()});
  auto ticket = job == nullptr || job->owner() != caller.uid
                    ? fail(Fault::invalid_job_id)
                    : draft_ticket(state, caller, *job, reply.step_ticket().step(), pb::Grant::RUN);
  if (!ticket) return model::failure_reply(ticket.error());
  *reply.mutable_step_ticket() = std::move(*ticket);
  return reply;
}

}  // namespace allot::core
