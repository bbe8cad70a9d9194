// Gives a step its share of a job, at once or when other steps have left room.

#include "core/create_step.h"

#include <algorithm>

#include "base/limits.h"
#include "core/components.h"
#include "core/grants.h"
#include "core/receipts.h"
#include "core/steps.h"
#include "model/selector.h"
#include "model/step.h"
#include "sched/step_placement.h"

namespace allot::core {
namespace {

// A step may pass those that have waited longer and still do not fit, up to this many different requests.
constexpr std::size_t kMostWantsPassed = 64;

struct PlacedPart {
  Job* job = nullptr;
  pb::StepRecord record;
};

bool holds_resources(const pb::StepRequest& request) {
  return request.kind() == pb::StepRequest::TASKS && !request.overlap() && !request.is_launcher();
}

std::vector<sched::StepRoom> rooms_of(const State& state, const Job& job) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  std::vector<sched::StepRoom> rooms;
  for (const pb::NodeShare& share : job.record().allocation().shares()) {
    const auto node = inventory.find_node(share.node());
    rooms.emplace_back(share, node ? inventory.bucket_with(*node).layout.per_core : 1);
  }
  return rooms;
}

// Returns whether any step holds anything.
bool take_what_steps_hold(const State& state, const Job& job, std::vector<sched::StepRoom>& rooms) {
  if (!job.work) return false;
  std::unordered_map<std::string_view, sched::StepRoom*> by_node;
  for (const auto& [number, step] : job.work->steps) {
    if (number == model::kExternStep || !holds_resources(step.record.request())) continue;
    if (by_node.empty()) {
      for (sched::StepRoom& room : rooms) by_node.emplace(room.job_share().node(), &room);
    }
    const pb::Resources& asked = step.record.request().resources();
    const bool has_own_memory =
        asked.memory_per_node_mib() > 0 || asked.memory_per_cpu_mib() > 0 || asked.memory_per_gpu_mib() > 0;
    const bool has_own_gres = sched::names_gres(asked) || sched::names_gres(job.request().resources());
    for (const pb::NodeShare& share : step.record.shares()) {
      if (const auto room = by_node.find(share.node()); room != by_node.end())
        room->second->take(share, has_own_memory && state.settings().count_memory, has_own_gres);
    }
  }
  return !by_node.empty();
}

Result<pb::StepRecord> place_part(const State& state, const Job& job, const pb::StepRequest& request) {
  ALLOT_ASSIGN(const sched::StepDemand demand,
               sched::resolve_step(request, job.request().resources(), job.record().allocation(),
                                   state.scheduler->inventory(), state.settings()));
  std::vector<sched::StepRoom> rooms = rooms_of(state, job);
  ALLOT_ASSIGN(std::vector<pb::NodeShare> shares, sched::place_step(request, demand, rooms));
  if (holds_resources(request) && take_what_steps_hold(state, job, rooms)) {
    auto beside_others = sched::place_step(request, demand, rooms);
    if (!beside_others) return fail(Fault::nodes_busy, "other steps of the job hold what it needs");
    shares = std::move(*beside_others);
  }
  pb::StepRecord record;
  for (pb::NodeShare& share : shares) {
    const Node& node = state.nodes.at(share.node());
    if (node.hardware && node.hardware->is_emulated())
      return fail(Fault::disabled, "{} is an emulated node, which runs no tasks", node.name());
    if (node.is_connected && node.peer_address.empty())
      return fail(Fault::incompatible_version, "the agent on {} is too old to run steps", node.name());
    *record.add_shares() = std::move(share);
  }
  *record.mutable_request() = request;
  record.set_cpus_per_task(demand.need.cpus_per_task);
  record.set_is_hidden(request.kind() == pb::StepRequest::TRANSFER);
  return record;
}

Result<> check_takes_steps(const Job& job) {
  if (job.phase() == Phase::waiting) return fail(Fault::job_pending);
  if (!job.is_underway()) return fail(Fault::job_already_done);
  if (job.record().state() == pb::SUSPENDED) return fail(Fault::nodes_busy, "the job is suspended");
  if (!job.is_at_work()) return fail(Fault::nodes_busy, "the job's prolog is still running");
  return {};
}

Result<> check_step_form(const pb::CreateStep& create) {
  if (create.parts().empty()) return fail("A step needs at least one part");
  if (create.ByteSizeLong() > limits::kRequestBytes)
    return fail(Fault::too_large, "a step's options are limited to {} bytes", limits::kRequestBytes);
  for (const pb::StepRequest& part : create.parts()) {
    if (std::max(part.name().size(), part.submit_host().size()) > limits::kTextBytes)
      return fail(Fault::too_large, "a step's name is limited to {} bytes", limits::kTextBytes);
  }
  return {};
}

Result<std::vector<PlacedPart>> place_parts(const State& state, const Job& named,
                                            const pb::CreateStep& create) {
  const std::vector<Job*> components = components_of(state, named);
  std::vector<PlacedPart> parts;
  for (const pb::StepRequest& request : create.parts()) {
    const std::uint32_t wanted = request.has_component() ? request.component() : named.record().component();
    const auto job =
        std::ranges::find(components, wanted, [](const Job* each) { return each->record().component(); });
    if (job == components.end()) return fail(Fault::invalid_job_id, "the job has no component {}", wanted);
    if (!parts.empty() && parts.back().job->record().component() >= wanted)
      return fail("A step's parts must be for different components, in ascending order");
    ALLOT_TRY(check_takes_steps(**job));
    ALLOT_ASSIGN(pb::StepRecord record, place_part(state, **job, request));
    parts.push_back({*job, std::move(record)});
  }
  return parts;
}

Result<std::uint32_t> take_step_number(State& state, Job& leader, pb::StepRequest::Kind kind) {
  pb::JobRecord& record = leader.mutable_record();
  if (kind == pb::StepRequest::INTERACTIVE) {
    if (record.had_interactive_step()) return fail(Fault::disabled, "a job has only one interactive step");
    record.set_had_interactive_step(true);
    return model::kInteractiveStep;
  }
  const bool is_transfer = kind == pb::StepRequest::TRANSFER;
  const std::uint32_t made = is_transfer ? record.transfers_made() : record.steps_made();
  const std::uint32_t most = std::min(state.settings().steps.max_step_count, model::kFirstTransferStep / 2);
  if (made >= most) return fail(Fault::step_limit, "MaxStepCount is {}", most);
  is_transfer ? record.set_transfers_made(made + 1) : record.set_steps_made(made + 1);
  return is_transfer ? model::kFirstTransferStep + made : made;
}

std::size_t hash_of_want(pb::CreateStep create) {
  for (pb::StepRequest& part : *create.mutable_parts()) {
    part.clear_name();
    part.clear_submit_line();
    part.clear_submit_host();
    part.clear_submit_pid();
  }
  return std::hash<std::string>{}(create.SerializeAsString());
}

Result<pb::StepTicket> make_step(State& state, const Job& named, const pb::CreateStep& create) {
  ALLOT_ASSIGN(std::vector<PlacedPart> parts, place_parts(state, named, create));
  Job& leader = leader_of(state, named);
  ALLOT_ASSIGN(const std::uint32_t number, take_step_number(state, leader, create.parts(0).kind()));
  state.save(leader);
  for (auto& [job, record] : parts) {
    record.set_step(number);
    if (parts.size() == 1) continue;
    for (const PlacedPart& part : parts) record.add_components(part.job->record().component());
  }
  for (auto& [job, record] : parts) start_step(state, *job, std::move(record));
  pb::StepTicket ticket;
  ticket.set_job_id(parts.front().job->record().id());
  ticket.set_step(number);
  return ticket;
}

}  // namespace

Result<pb::StepTicket> create_step(State& state, const Actor& actor, const pb::CreateStep& create) {
  const Job* job = state.find_job(JobId{create.job_id()});
  if (job == nullptr) return fail(Fault::invalid_job_id);
  ALLOT_TRY(require_to_run_steps(actor, *job));
  ALLOT_TRY(check_step_form(create));
  return make_step(state, *job, create);
}

Result<> await_room_for_step(State& state, WaitingStep step) {
  Job& leader = leader_of(state, *state.find_job(JobId{step.request.create_step().job_id()}));
  std::list<WaitingStep>& waiting = work_of(leader).waiting_steps;
  if (waiting.size() >= limits::kWaitingSteps)
    return fail(Fault::busy, "{} steps of this job are waiting already", waiting.size());
  step.want = hash_of_want(step.request.create_step());
  // A retry takes the place of a request whose connection is not yet known to be lost.
  const auto earlier = std::ranges::find_if(waiting, [&](const WaitingStep& other) {
    return step.request.has_key() && other.request.key() == step.request.key();
  });
  state.clients.emplace(step.waiter, ClientPlace{leader.key()});
  if (earlier == waiting.end()) {
    waiting.push_back(std::move(step));
    return {};
  }
  state.effects.emplace_back(Answer{earlier->waiter, model::failure_reply(fail(Fault::busy).value())});
  state.clients.erase(earlier->waiter);
  *earlier = std::move(step);
  return {};
}

void start_waiting_steps(State& state, Job& leader) {
  if (!leader.work) return;
  std::set<std::size_t> passed;
  std::erase_if(leader.work->waiting_steps, [&](const WaitingStep& step) {
    if (leader.is_underway() && (passed.size() == kMostWantsPassed || passed.contains(step.want)))
      return false;
    const Job* named = state.find_job(JobId{step.request.create_step().job_id()});
    const auto ticket =
        named == nullptr ? fail(Fault::invalid_job_id) : make_step(state, *named, step.request.create_step());
    if (!ticket && ticket.error().fault == Fault::nodes_busy) {
      passed.insert(step.want);
      return false;
    }
    pb::Reply reply = ticket ? pb::Reply{} : model::failure_reply(ticket.error());
    if (ticket) *reply.mutable_step_ticket() = *ticket;
    if (ticket && step.request.has_key()) issue_receipt(state, step.caller.uid, step.request.key(), reply);
    state.effects.emplace_back(Answer{step.waiter, with_grant(state, step.caller, std::move(reply))});
    state.clients.erase(step.waiter);
    return true;
  });
}

}  // namespace allot::core
