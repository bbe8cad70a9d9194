// The input's fields are AgentMessages, given in turn to a core that has work: what a node reports, and any
// request, from root or from a user. Whatever they are, what it commits can be read back and served.

#include <map>

#include "config/load.h"
#include "core/core.h"
#include "fuzz.h"
#include "model/change_kinds.h"
#include "model/wire_fields.h"
#include "wire_mutator.h"

namespace {

using namespace allot;

constexpr std::string_view kCluster = R"(
GresTypes=gpu
Licenses=fluent:4
DefMemPerCPU=10
NodeName=n[1-2] CPUs=4 RealMemory=1000 Features=fast Gres=gpu:a100:2
PartitionName=main Nodes=ALL Default=YES
)";

class Site {
 public:
  // Job 1 is a script on n1, job 2 an allocation there with a step, and job 3 a held array.
  Site() {
    core_.restored(now_);
    core_.take_charge(now_);
    for (const char* name : {"n1", "n2"}) {
      pb::NodeReport report;
      report.set_name(name);
      report.set_peer_port(1);
      report.mutable_hardware()->set_cpus(4);
      report.mutable_hardware()->set_memory_mib(1000);
      core_.node_registered(report, now_);
    }
    pb::Request request;
    request.mutable_submit()->set_script("#!/bin/sh\n");
    pb::JobRequest& job = *request.mutable_submit()->mutable_request();
    job.mutable_invocation()->set_work_dir("/");
    ask(request, 1);
    job.set_holder(pb::JobRequest::NOBODY);
    ask(request, 1);
    job.clear_holder();
    job.set_hold(true);
    job.set_array("1-3");
    ask(request, 1);
    request.mutable_create_step()->set_job_id(2);
    request.mutable_create_step()->add_parts();
    ask(request, 1);
  }

  void take(const pb::AgentMessage& message) {
    for (pb::NodeReport report : message.registration().nodes()) {
      report.set_name("n1");
      core_.node_registered(report, now_);
    }
    if (message.has_step_ended()) core_.step_reported("n1", message.step_ended().report(), now_);
    if (message.has_step_ready()) core_.step_reported("n1", message.step_ready().report(), now_);
    if (message.has_faults()) core_.faults_changed("n1", message.faults(), now_);
    if (message.has_heartbeat()) now_ += std::chrono::minutes{10};
    pb::Request request;
    if (message.has_relay() && request.ParseFromString(message.relay().request()))
      ask(request, message.relay().uid() % 2);
    settle();
  }

  void check_recovery() const {
    core::Core next(site());
    for (const auto& [place, value] : stored_) ALLOT_ASSERT(next.restore(place.first, place.second, value));
    next.restored(now_);
    next.take_charge(now_);
    next.advance(now_);
  }

 private:
  static core::Site site() {
    static const model::Config config = config::load_text(kCluster).value().config;
    return {config, {kRoot}};
  }

  void ask(const pb::Request& request, std::uint32_t uid) {
    const core::Caller caller{
        Uid{uid}, Gid{uid}, {"login", model::CertificateRole::admin}, uid == 0 ? "root" : "user"};
    core_.answer(caller, request, core::WaiterId{++waiters_}, now_);
    settle();
  }

  void settle() {
    for (int slices = 0; slices < 8 && core_.next_wake() <= now_; ++slices) core_.advance(now_);
    const pb::Commit commit = core_.take_changes();
    for (const pb::Change& change : commit.changes()) {
      const std::pair place{change.kind(), change.key()};
      stored_.erase(place);
      if (change.has_value() && !model::is_for_history_alone(change.kind())) stored_[place] = change.value();
    }
    core_.take_effects();
  }

  Time now_ = from_ms(1'900'000'000'000);
  core::Core core_{site()};
  std::uint64_t waiters_ = 0;
  std::map<std::pair<pb::Change::Kind, std::uint64_t>, std::string> stored_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = fuzz::as_text(data, size);
  if (fuzz::may_expand_greatly(input)) return 0;
  std::vector<pb::AgentMessage> messages;
  const bool is_whole = model::visit_fields(input, [&](const model::WireField& field) {
    return messages.emplace_back().ParseFromString(std::string(field.bytes));
  });
  if (!is_whole) return 0;
  Site site;
  for (const pb::AgentMessage& message : messages) site.take(message);
  site.check_recovery();
  return 0;
}
