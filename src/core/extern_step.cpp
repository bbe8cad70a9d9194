// The step that keeps a job's place on each of its nodes, and runs the prolog and the epilog there.

#include "core/job_variables.h"
#include "core/lifecycle.h"
#include "model/step.h"

namespace allot::core {

void send_extern_launches(State& state, const Job& job, std::string_view only_node) {
  pb::Launch launch;
  describe_launch(state, job, launch);
  launch.mutable_ref()->set_step(model::kExternStep);
  for (std::string& variable : hook_variables(state, job)) launch.add_variables(std::move(variable));
  for (const pb::NodeShare& share : job.record().allocation().shares()) {
    if (!only_node.empty() && share.node() != only_node) continue;
    launch.set_node(share.node());
    launch.set_boot_id(state.node_named(share.node()).record.boot_id());
    *launch.mutable_job_share() = share;
    add_launch(state, job, launch);
  }
}

void send_extern_terminate(State& state, const Job& job, const std::string& node) {
  const pb::StepRef ref = ref_of(job, *find_step(job, model::kExternStep));
  std::vector<std::string> variables = ending_variables(job);
  pb::Control& control = send_control(state, node, ref, pb::Control::TERMINATE);
  for (std::string& variable : variables) control.add_variables(std::move(variable));
}

}  // namespace allot::core
