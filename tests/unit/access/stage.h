#pragma once

#include <gtest/gtest.h>

#include "base/text.h"
#include "cli/slurm/sacctmgr/language/command.h"
#include "config/load.h"
#include "core/accounts/visibility.h"
#include "core/core.h"
#include "model/selector.h"

namespace allot::core {

// Someone whom a request may concern, with two jobs that run on n1 and one that is held.
struct Party {
  Uid uid{};
  std::string user;
  std::string account;
  std::uint32_t batch_job = 0;
  std::uint32_t allocation = 0;  // It has step 0.
  std::uint32_t held_job = 0;
};

inline pb::Request sacctmgr(pb::RegistryChange::Edit::Verb verb, std::string_view line) {
  const auto words = split(line, ' ');
  pb::Request request;
  *request.mutable_registry_change() =
      cli::sacctmgr::read_change(verb, std::vector<std::string>(words.begin(), words.end())).value();
  return request;
}

inline pb::Request add(std::string_view line) { return sacctmgr(pb::RegistryChange::Edit::ADD, line); }
inline pb::Request modify(std::string_view line) { return sacctmgr(pb::RegistryChange::Edit::MODIFY, line); }

inline pb::Request submission(const std::string& account) {
  pb::Request request;
  request.mutable_submit()->set_script("#!/bin/sh\n");
  pb::JobRequest& job = *request.mutable_submit()->mutable_request();
  job.mutable_invocation()->set_work_dir("/");
  job.mutable_invocation()->set_submit_line("sbatch --wrap secret");
  job.set_account(account);
  job.set_time_limit_minutes(10);
  return request;
}

inline pb::Request new_step(std::uint32_t job) {
  pb::Request request;
  request.mutable_create_step()->set_job_id(job);
  request.mutable_create_step()->add_parts()->set_overlap(true);
  return request;
}

// A real core that keeps everything private, and an actor who has come by a standing as a site would give it.
// A coordinator has `dept`, which is above `team`.
class Stage {
 public:
  explicit Stage(Standing standing) {
    const bool is_node = standing == Standing::node;
    parties_[0] = {is_node ? kRoot : Uid{1000}, is_node ? "root" : "actor", "far"};
    actor = caller_of(parties_[0]);
    if (standing <= Standing::node) actor.via = {is_node ? "n1" : "n2", model::CertificateRole::compute};
    start();
    for (const char* line : {"account dept,far", "account team parent=dept", "user member account=team,far",
                             "user stranger,actor,root account=far"})
      arrange(add(line));
    if (standing == Standing::coordinator) arrange(add("coordinator account=dept names=actor"));
    if (standing == Standing::operator_) arrange(modify("user actor set adminlevel=operator"));
    if (standing == Standing::administrator) arrange(modify("user actor set adminlevel=admin"));
    for (Party& party : parties_) give_jobs(party);
  }

  const Party& party(Ownership ownership) const { return parties_.at(static_cast<std::size_t>(ownership)); }

  // Nothing, if the answer is put off. What the controller answers itself is checked as it checks it, and the
  // request is left as the store would get it.
  std::optional<pb::Reply> ask(pb::Request& request) {
    const Actor settled = core_.actor_for(actor);
    Result<> allowed;
    if (request.has_reconfigure() || request.has_takeover()) {
      allowed = settled.require(Operation::reconfigure);
    } else if (request.has_archive()) {
      allowed = settled.require(Operation::archive_history);
    } else if (request.has_diagnostics_query()) {
      allowed =
          settled.require(request.diagnostics_query().reset() ? Operation::reset_counters : Operation::view);
    } else if (request.has_history_query() || request.has_usage_query() || request.has_work_query() ||
               request.has_transaction_query() || request.has_event_query()) {
      allowed = restrict_query(core_.settings(), settled, request);
    } else {
      return core_.answer(actor, request, WaiterId{1}, kNow);
    }
    return allowed ? pb::Reply{} : model::failure_reply(allowed.error());
  }

  pb::Reply arrange(const pb::Request& request, const Party& by = {kRoot, "root"}) {
    pb::Reply reply = core_.answer(caller_of(by), request, {}, kNow).value();
    EXPECT_EQ(reply.failure().message(), "");
    EXPECT_EQ(reply.outcomes().failures_size(), 0);
    do core_.advance(kNow);
    while (core_.next_wake() <= kNow);
    return reply;
  }

  Caller actor;

 private:
  static constexpr Time kNow = from_ms(1'900'000'000'000);
  static constexpr std::string_view kConfig =
      "PrivateData=all\nNodeName=n[1-2] CPUs=16 RealMemory=1000\nDefMemPerCPU=1\n"
      "PartitionName=p Nodes=n1 Default=YES\nPartitionName=roots Nodes=n1 RootOnly=YES\n"
      "PartitionName=actors Nodes=n1 AllowGroups=actor\n";

  static Caller caller_of(const Party& party) {
    return {party.uid,  Gid{raw(party.uid)}, {"login", model::CertificateRole::admin},
            party.user, party.user,          {party.user}};
  }

  void start() {
    core_.restored(kNow);
    core_.take_charge(kNow);
    for (const char* name : {"n1", "n2"}) {
      pb::NodeReport report;
      report.set_name(name);
      report.set_peer_port(1);
      report.mutable_hardware()->set_cpus(16);
      report.mutable_hardware()->set_memory_mib(1000);
      core_.node_registered(report, kNow);
    }
  }

  void give_jobs(Party& party) {
    pb::Request request = submission(party.account);
    pb::JobRequest& job = *request.mutable_submit()->mutable_request();
    party.batch_job = arrange(request, party).submitted().job_id();
    job.set_hold(true);
    party.held_job = arrange(request, party).submitted().job_id();
    job.clear_hold();
    job.set_holder(pb::JobRequest::NOBODY);
    party.allocation = arrange(request, party).submitted().job_id();
    arrange(new_step(party.allocation), party);
  }

  Core core_{{.config = config::load_text(kConfig).value().config, .administrators = {kRoot}}};
  std::array<Party, 3> parties_{{{}, {Uid{1001}, "member", "team"}, {Uid{1002}, "stranger", "far"}}};
};

}  // namespace allot::core
