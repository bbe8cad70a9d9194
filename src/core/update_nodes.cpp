// Takes nodes out of service, puts them back, or changes what is said about them.

#include "base/hostlist.h"
#include "base/limits.h"
#include "base/text.h"
#include "core/fencing.h"
#include "core/layout.h"
#include "core/nodes.h"
#include "core/operations.h"

namespace allot::core {
namespace {

using Update = pb::NodeUpdate;

constexpr std::int64_t kLongestResumeAfter = std::int64_t{366} * 24 * 3600;

bool takes_out(const Update& update) {
  const Update::Transition to = update.transition();
  return update.has_transition() && (to == Update::DRAIN || to == Update::DOWN || to == Update::FAIL);
}

Result<std::vector<Node*>> named_nodes(State& state, const std::string& list) {
  if (equals_any_case(list, "ALL")) return state.configured_nodes;
  const auto names = expand_hostlist(list);
  if (!names) return fail_because(Fault::invalid_node_name, names.error().message);
  std::vector<Node*> nodes;
  for (const std::string& name : *names) {
    const auto index = state.scheduler->inventory().find_node(name);
    if (!index) return fail(Fault::invalid_node_name, "there is no node {}", name);
    nodes.push_back(state.configured_nodes[*index]);
  }
  return nodes;
}

Result<> check_update(const Actor& actor, const Update& update, const std::vector<Node*>& nodes) {
  const bool only_drains = update.has_transition() && update.transition() != Update::DOWN &&
                           !update.has_weight() && !update.has_features() && !update.has_comment() &&
                           !update.has_extra() && !update.is_fenced();
  const bool is_own = nodes.size() == 1 && nodes[0]->name() == actor.caller.via.name;
  ALLOT_TRY(actor.require_to_update(only_drains ? Operation::drain_node : Operation::manage_node,
                                    is_own ? Ownership::own : Ownership::other));
  if (takes_out(update) && trim(update.reason()).empty()) return fail(Fault::reason_required);
  if (std::max({update.reason().size(), update.comment().size(), update.extra().size(),
                update.features().size()}) > limits::kTextBytes) {
    return fail(Fault::too_large, "the limit is {} bytes", limits::kTextBytes);
  }
  if (update.resume_after_seconds() > kLongestResumeAfter) return fail("ResumeAfter is limited to a year");
  return {};
}

// Returns false if the node is in no state from which the transition leads.
bool apply_transition(State& state, Node& node, Update::Transition transition) {
  pb::NodeRecord& record = node.record;
  switch (transition) {
    case Update::DRAIN:
    case Update::FAIL:
      record.set_drain(pb::NodeRecord::ADMINISTRATOR);
      record.set_failing(transition == Update::FAIL);
      return true;
    case Update::DOWN:
      record.set_down(pb::NodeRecord::ADMINISTRATOR);
      fail_jobs_on(state, node, "was set DOWN");
      return true;
    case Update::UNDRAIN:
      if (!node.is_drained()) return false;
      break;
    case Update::RESUME:
      if (!node.is_down() && !node.is_drained()) return false;
      [[fallthrough]];
    case Update::IDLE:
      record.clear_down();
      if (!node.is_connected && node.silent_since == kNever) node.silent_since = state.now;
      break;
  }
  record.clear_drain();
  record.clear_failing();
  clear_reason_if_in_service(node);
  check_hardware(state, node);
  return true;
}

void apply_details(State& state, const Actor& actor, Node& node, const Update& update) {
  pb::NodeRecord& record = node.record;
  const bool is_out = node.is_down() || node.is_drained();
  if (update.has_reason() && (takes_out(update) || !update.has_transition()))
    set_reason(state, node, update.reason(), &actor.caller);
  if (update.has_comment()) record.set_comment(update.comment());
  if (update.has_extra()) record.set_extra(update.extra());
  if (update.has_weight()) record.set_weight(update.weight());
  if (update.has_features()) record.set_features(update.features());
  if (takes_out(update) || update.resume_after_seconds() < 0) record.clear_resume_ms();
  if (is_out && update.has_resume_after_seconds() && update.resume_after_seconds() >= 0) {
    record.set_resume_ms(to_ms(state.now + std::chrono::seconds{update.resume_after_seconds()}));
  }
}

}  // namespace

// As in Slurm, a node in the wrong state does not keep the others from changing.
Result<> update_nodes(State& state, const Actor& actor, const pb::NodeUpdate& update) {
  ALLOT_ASSIGN(const std::vector<Node*> nodes, named_nodes(state, update.nodes()));
  ALLOT_TRY(check_update(actor, update, nodes));
  std::vector<std::string> unchanged;
  for (Node* node : nodes) {
    if (update.has_transition() && !apply_transition(state, *node, update.transition())) {
      unchanged.push_back(node->name());
      continue;
    }
    if (update.is_fenced()) vouch_for(state, *node);
    apply_details(state, actor, *node, update);
    state.save(*node);
    refresh(state, *node);
  }
  if (update.has_weight() || update.has_features()) lay_out(state);
  if (!unchanged.empty())
    return fail(Fault::invalid_node_state, "already in service: {}", fold_hostlist(unchanged));
  return {};
}

}  // namespace allot::core
