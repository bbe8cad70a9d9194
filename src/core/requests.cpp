// Gives each request to its operation, and the same answer to a retry.

#include <algorithm>

#include "core/charging.h"
#include "core/create_step.h"
#include "core/filtering.h"
#include "core/grants.h"
#include "core/layout.h"
#include "core/lifecycle.h"
#include "core/limits.h"
#include "core/operations.h"
#include "core/party_choice.h"
#include "core/privacy.h"
#include "core/query_plan.h"
#include "core/receipts.h"
#include "core/registry.h"
#include "core/revocations.h"
#include "core/tokens.h"
#include "core/watch.h"
#include "model/selector.h"

namespace allot::core {
namespace {

constexpr std::size_t kReceiptsExpiredAtOnce = 500;

template <typename Body>
Result<pb::Reply> reply_with(Result<Body> body, Body* (pb::Reply::*field)()) {
  if (!body) return Failed(std::move(body.error()));
  pb::Reply reply;
  *(reply.*field)() = std::move(*body);
  return reply;
}

Result<pb::Reply> dispatch(State& state, const Actor& actor, const pb::Request& request) {
  using Reply = pb::Reply;
  const auto nothing_to_tell = [] { return Reply{}; };
  ALLOT_TRY(actor.require(Operation::view));
  ALLOT_TRY(check_ruling(actor.caller));
  switch (request.body_case()) {
    case pb::Request::kSubmit:
      return reply_with(submit(state, actor, request.submit()), &Reply::mutable_submitted);
    case pb::Request::kJobAction:
      return reply_with(act_on_jobs(state, actor, request.job_action()), &Reply::mutable_outcomes);
    case pb::Request::kJobUpdate:
      return reply_with(update_jobs(state, actor, request.job_update()), &Reply::mutable_outcomes);
    case pb::Request::kNodeUpdate:
      return update_nodes(state, actor, request.node_update()).map(nothing_to_tell);
    case pb::Request::kPartitionChange:
      return change_partition(state, actor, request.partition_change()).map(nothing_to_tell);
    case pb::Request::kReservationChange:
      return reply_with(change_reservation(state, actor, request.reservation_change()),
                        &Reply::mutable_reservation_name);
    case pb::Request::kCreateStep:
      return reply_with(create_step(state, actor, request.create_step()), &Reply::mutable_step_ticket);
    case pb::Request::kRelease: return release(state, actor, request.release()).map(nothing_to_tell);
    case pb::Request::kGrantQuery:
      return reply_with(query_grant(state, actor, request.grant_query()), &Reply::mutable_step_ticket);
    case pb::Request::kJobQuery:
      return reply_with(query_jobs(state, actor, request.job_query()), &Reply::mutable_job_page);
    case pb::Request::kWhyQuery:
      return reply_with(explain(state, actor, request.why_query()), &Reply::mutable_explanation);
    case pb::Request::kScriptQuery:
      return reply_with(query_script(state, actor, request.script_query()), &Reply::mutable_script);
    case pb::Request::kNodeQuery:
      return reply_with(query_nodes(state, actor, request.node_query()), &Reply::mutable_node_page);
    case pb::Request::kPlanQuery: return query_plan(state, actor, request.plan_query());
    case pb::Request::kClusterQuery:
      return reply_with(Result<pb::ClusterView>(query_cluster(state, actor, request.cluster_query())),
                        &Reply::mutable_cluster_view);
    case pb::Request::kRegistryChange:
      return reply_with(change_registry(state, actor, request.registry_change()),
                        &Reply::mutable_registry_changed);
    case pb::Request::kRegistryQuery:
      return reply_with(query_registry(state, actor, request.registry_query()),
                        &Reply::mutable_registry_page);
    case pb::Request::kShareQuery:
      return reply_with(query_shares(state, actor, request.share_query()), &Reply::mutable_share_page);
    case pb::Request::kLimitsQuery:
      return reply_with(query_limits(state, actor, request.limits_query()), &Reply::mutable_limits_view);
    case pb::Request::kRevocationChange: return change_revocations(state, actor, request.revocation_change());
    case pb::Request::kRevocationQuery: return query_revocations(state, actor);
    case pb::Request::kTokenChange: return change_tokens(state, actor, request.token_change());
    case pb::Request::kTokenQuery: return query_tokens(state, actor, request.token_query());
    default: return fail(Fault::not_supported, "the controller does not know this request");
  }
}

std::optional<pb::Reply> await_job(State& state, const Actor& actor, JobId id, WaiterId waiter) {
  const Array* array = state.find_array(id);
  const Job* job = array != nullptr ? state.find_job(*array->members.begin()) : state.find_job(id);
  if (job == nullptr || !may_see(state, actor, *job))
    return model::failure_reply(fail(Fault::invalid_job_id).value());
  if (const auto status = final_status(state, id)) {
    pb::Reply reply;
    reply.mutable_job_ended()->set_exit_status(*status);
    return reply;
  }
  state.waiters.emplace(id, waiter);
  state.awaited.emplace(waiter, id);
  return std::nullopt;
}

void note_actor(State& state, const Caller& caller) {
  pb::Actor& actor = *state.journal.commit.add_actors();
  actor.set_uid(raw(caller.uid));
  actor.set_agent(caller.via.name);
}

}  // namespace

Actor Core::actor_for(const Caller& caller) const {
  const State& state = *state_;
  const auto node = caller.via.role == model::CertificateRole::compute ? state.nodes.find(caller.via.name)
                                                                       : state.nodes.end();
  const bool has_job_there =
      node != state.nodes.end() && std::ranges::any_of(node->second.jobs, [&](JobKey key) {
        return state.find_job(key)->owner() == caller.uid;
      });
  const Standing rank = std::ranges::count(state.site.administrators, caller.uid) > 0
                            ? Standing::administrator
                            : known_rank_of(state, caller.user);
  return {caller, standing_of(caller, rank, has_job_there), &state.registry, &state.cluster()};
}

std::optional<pb::Reply> Core::recall(const Caller& caller, const pb::Request& request) const {
  auto reply = request.has_key() ? find_receipt(*state_, caller.uid, request.key()) : std::nullopt;
  return reply ? std::optional(with_grant(*state_, caller, std::move(*reply))) : std::nullopt;
}

std::optional<pb::Reply> Core::answer(const Caller& caller, const pb::Request& request, WaiterId waiter,
                                      Time now) {
  State& state = *state_;
  state.now = now;
  state.tidy();
  if (request.has_job_wait())
    return await_job(state, actor_for(caller), JobId{request.job_wait().job_id()}, waiter);
  if (request.has_watch()) {
    const auto news = watch(state, actor_for(caller), request.watch(), waiter);
    return news ? *news : model::failure_reply(news.error());
  }
  if (auto earlier = recall(caller, request)) return earlier;
  if (const Result<> room = make_way_for_receipt(state, request); !room)
    return model::failure_reply(room.error());

  const Actor actor = actor_for(caller);
  const Result<bool> is_long = begin_long_cancel(state, actor, request, waiter);
  if (!is_long) return model::failure_reply(is_long.error());
  if (*is_long) return std::nullopt;

  const std::uint64_t edits_before = state.journal.edits;
  auto result = dispatch(state, actor, request);
  if (!result && result.error().fault == Fault::nodes_busy && request.create_step().may_wait()) {
    const Result<> kept = await_room_for_step(state, {waiter, caller, request});
    return kept ? std::nullopt : std::optional(model::failure_reply(kept.error()));
  }
  pb::Reply reply = result ? std::move(*result) : model::failure_reply(result.error());
  add_notes(caller, reply);
  if (state.journal.edits == edits_before) return reply;
  follow_up(state);
  note_actor(state, caller);
  if (request.has_key()) issue_receipt(state, caller.uid, request.key(), reply);
  expire_receipts(state, kReceiptsExpiredAtOnce);
  return with_grant(state, caller, std::move(reply));
}

bool Core::cancel_some() {
  State& state = *state_;
  if (state.long_cancels.empty()) return false;
  const Caller caller = state.long_cancels.front().caller;
  const std::uint64_t edits_before = state.journal.edits;
  continue_long_cancel(state);
  if (state.journal.edits == edits_before) return false;
  follow_up(state);
  note_actor(state, caller);
  return true;
}

Result<> Core::brief_filter(const Caller& caller, const pb::Request& request, pb::FilterCall& call) {
  return core::brief_filter(*state_, actor_for(caller), request, call);
}

void Core::forget_waiter(WaiterId waiter, bool has_exited, Time now) {
  State& state = *state_;
  if (const auto entry = state.awaited.extract(waiter)) state.waiters.erase({entry.mapped(), waiter});
  const bool is_in_charge = state.in_charge_since != kNever;
  state.now = now;
  forget_client(state, waiter, has_exited && is_in_charge);
  if (is_in_charge) follow_up(state);
}

void Core::reconfigure(const Caller& caller, Site site, Time now) {
  state_->now = now;
  note_actor(*state_, caller);
  core::reconfigure(*state_, std::move(site));
  follow_up(*state_);
}

}  // namespace allot::core
