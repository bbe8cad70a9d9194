#pragma once

#include <span>

#include "agent.pb.h"
#include "core/state.h"

namespace allot::core {

// Tells the scheduler what the node's state allows, and sets its alarm. Call it after any change to a node.
void refresh(State& state, Node& node);
void set_alarm(State& state, Node& node);

// Records why a node is out of service. `caller` is none when the controller decides for itself.
void set_reason(State& state, Node& node, std::string reason, const Caller* caller = nullptr);

// Puts a node back in service if only `down` or `drain`, now cleared, kept it out.
void clear_reason_if_in_service(Node& node);

// Fails every job that holds a part of the node.
void fail_jobs_on(State& state, Node& node, std::string_view cause);

// Drains a node that is much smaller than configured or reports a fault, and undrains one that no longer
// does.
void check_hardware(State& state, Node& node);
std::string describe_faults(const pb::NodeFaults& faults);

void register_node(State& state, const pb::NodeReport& report);
void ring_alarm(State& state, Node& node);

StepName name_of(const pb::StepRef& ref);
pb::StepRef ref_named(const StepName& name);
bool is_awaited(const State& state, const Node& node, const pb::StepRef& ref);  // By a job, from this node.
void take_report(State& state, Node& node, const pb::StepReport& report);

// Kills steps that no job awaits any more. The node gets no work until they are gone.
void end_strays(State& state, Node& node, std::span<const pb::StepRef> steps);

}  // namespace allot::core
