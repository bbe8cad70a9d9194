#include "simulation/users.h"

#include "simulation/cluster.h"

namespace allot::simulation {

Users::Users(Cluster& cluster) : cluster_(cluster), world_(cluster.world) {}

void Users::plan(Duration end) {
  for (std::uint32_t left = 5 + world_.below(6); left > 0; --left)
    world_.after(world_.between(0s, end), [this] { submit(); });
  for (std::uint32_t left = world_.below(8); left > 0; --left)
    world_.after(world_.between(0s, end), [this] { meddle(); });
}

void Users::submit() {
  pb::Request request;
  pb::Submit& submit = *request.mutable_submit();
  submit.set_script("#!/bin/sh\n");
  const std::uint32_t uid = 1 + world_.below(2);
  pb::JobRequest& job = *submit.mutable_request();
  describe(job, uid);
  std::uint32_t tasks = 1;
  if (world_.one_in(4)) {
    tasks = 2 + world_.below(3);
    job.set_array(fmt::format("1-{}%{}", tasks, 1 + world_.below(3)));
  } else if (world_.one_in(12)) {
    job.mutable_resources()->Clear();
    pb::JobRequest& component = *submit.add_components() = job;
    component.set_name(fmt::format("s{}", ++names_));
    cluster_.referee.submitted(component.name(), 1);
  } else if (!job_ids_.empty() && world_.one_in(6)) {
    job.set_dependency(fmt::format("afterany:{}", job_ids_.back()));
  }
  cluster_.referee.submitted(job.name(), tasks);
  ask(uid, request, "submit " + job.name());
}

void Users::describe(pb::JobRequest& job, std::uint32_t uid) {
  job.set_name(fmt::format("s{}", ++names_));
  job.mutable_invocation()->set_work_dir("/");
  job.set_time_limit_minutes(1);
  job.set_requeue(!world_.one_in(6));
  if (world_.one_in(8)) job.set_partitions("urgent");
  pb::Resources& needs = *job.mutable_resources();
  needs.set_cpus_per_task(1 + world_.below(kCpusOfANode));
  if (world_.one_in(4)) {
    needs.set_min_nodes(2);
    needs.set_max_nodes(2);
    job.set_survive_node_failure(uid == 2 && world_.one_in(2));
  }
  if (world_.one_in(4)) needs.set_gres(fmt::format("gpu:{}", 1 + world_.below(kGpusOfANode)));
  if (world_.one_in(5)) needs.set_licenses(fmt::format("solver:{}", 1 + world_.below(kLicenses)));
}

void Users::meddle() {
  if (world_.one_in(5)) {
    Machine& machine = cluster_.machines[world_.below(kMachines)];
    update_node(machine.name(), world_.one_in(2) ? pb::NodeUpdate::DOWN : pb::NodeUpdate::DRAIN);
    world_.after(world_.between(1s, 15s),
                 [this, &machine] { update_node(machine.name(), pb::NodeUpdate::RESUME); });
  } else if (!job_ids_.empty()) {
    const std::uint32_t job_id =
        job_ids_[job_ids_.size() - 1 - world_.below(std::min<std::size_t>(job_ids_.size(), 3))];
    if (!world_.one_in(4)) return end_or_requeue(job_id);
    act(pb::JobAction::SUSPEND, job_id);
    world_.after(world_.between(1s, 15s), [this, job_id] { act(pb::JobAction::RESUME, job_id); });
  }
}

void Users::end_or_requeue(std::uint32_t job_id) {
  act(world_.one_in(3) ? pb::JobAction::CANCEL : pb::JobAction::REQUEUE, job_id);
}

void Users::tidy_up() {
  if (!await_nothing()) return;
  for (const auto& [name, node] : cluster_.referee.nodes()) {
    if (node.drain() == pb::NodeRecord::ADMINISTRATOR || node.down() == pb::NodeRecord::ADMINISTRATOR)
      update_node(name, pb::NodeUpdate::RESUME);
  }
  for (const pb::JobRecord* job : cluster_.referee.unfinished_jobs()) {
    if (job->state() == pb::SUSPENDED) act(pb::JobAction::RESUME, job->id());
    if (job->state() == pb::PENDING && job->hold() != pb::NOT_HELD) act(pb::JobAction::RELEASE, job->id());
  }
}

void Users::act(pb::JobAction::Verb verb, std::uint32_t job_id) {
  pb::Request request;
  request.mutable_job_action()->set_verb(verb);
  request.mutable_job_action()->mutable_filter()->add_jobs()->set_id(job_id);
  ask(0, request, fmt::format("{} job {}", pb::JobAction::Verb_Name(verb), job_id));
}

void Users::update_node(const std::string& node, pb::NodeUpdate::Transition transition) {
  pb::Request request;
  request.mutable_node_update()->set_nodes(node);
  request.mutable_node_update()->set_transition(transition);
  request.mutable_node_update()->set_reason("by hand");
  ask(0, request, fmt::format("{} {}", pb::NodeUpdate::Transition_Name(transition), node));
}

void Users::ask(std::uint32_t uid, pb::Request request, const std::string& what) {
  world_.say("user", "request {}: {}", ++streams_, what);
  request.set_key(std::to_string(streams_));
  asked_[streams_] = {uid, std::move(request)};
  send(streams_);
}

void Users::send(std::uint64_t stream) {
  const auto found = asked_.find(stream);
  if (found == asked_.end()) return;
  auto& [uid, request] = found->second;
  if (world_.has(Flaw::retries_with_new_key)) request.mutable_key()->push_back('+');
  pb::Relay relay;
  relay.set_stream(stream);
  relay.set_uid(uid);
  relay.set_request(request.SerializeAsString());
  if (Agent* agent = cluster_.machines[world_.below(kMachines)].agent()) agent->relay(relay);
  world_.after(world_.between(100ms, 2s), [this, stream] { send(stream); });
}

void Users::take_reply(const pb::RelayReply& answer) {
  const auto asked = asked_.extract(answer.stream());
  if (!asked) return;
  const pb::Request& request = asked.mapped().request;
  pb::Reply reply;
  const bool is_sound = reply.ParseFromString(answer.reply());
  ALLOT_ASSERT(is_sound);
  world_.say("user", "request {} is answered {}", answer.stream(), reply.failure().message());
  if (reply.has_submitted()) {
    job_ids_.push_back(reply.submitted().job_id());
    cluster_.referee.submission_acknowledged(request.submit().request().name(), job_ids_.back());
  } else if (reply.outcomes().changed() > 0 && request.job_action().verb() == pb::JobAction::CANCEL) {
    cluster_.referee.cancel_acknowledged(request.job_action().filter().jobs(0).id());
  }
}

}  // namespace allot::simulation
