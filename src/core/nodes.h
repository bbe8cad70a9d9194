#pragma once

#include "agent.pb.h"
#include "core/state.h"

namespace allot::core {

// Tells the scheduler what the node's state allows, and sets its alarm. Call it after any change to a node.
void refresh(State& state, Node& node);

// Records why a node is out of service. `caller` is none when the controller decides for itself.
void set_reason(State& state, Node& node, std::string reason, const Caller* caller = nullptr);

// Puts a node back in service if only `down` or `drain`, now cleared, kept it out.
void clear_reason_if_in_service(Node& node);

// Fails every job that holds a part of the node.
void fail_jobs_on(State& state, Node& node, std::string_view cause);

// Drains a node that is much smaller than configured, and undrains one that no longer is.
void check_hardware(State& state, Node& node);

void register_node(State& state, const pb::NodeReport& report);
void take_result(State& state, Node& node, const pb::StepReport& report);
void ring_alarm(State& state, Node& node);

}  // namespace allot::core
