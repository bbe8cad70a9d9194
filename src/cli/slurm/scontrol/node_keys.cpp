// The keys of `scontrol update NodeName=...`.

#include "cli/slurm/scontrol/requests.h"

namespace allot::cli::scontrol {
namespace {

struct NodeField {
  std::string_view name;
  Result<> (*apply)(pb::NodeUpdate&, std::string_view value);
};

struct NodeTransition {
  std::string_view name;
  pb::NodeUpdate::Transition transition;
};

constexpr NodeTransition kNodeTransitions[] = {
    {"DOWN", pb::NodeUpdate::DOWN}, {"DRAIN", pb::NodeUpdate::DRAIN},   {"FAIL", pb::NodeUpdate::FAIL},
    {"IDLE", pb::NodeUpdate::IDLE}, {"RESUME", pb::NodeUpdate::RESUME}, {"UNDRAIN", pb::NodeUpdate::UNDRAIN},
};

Result<> set_node_state(pb::NodeUpdate& update, std::string_view value) {
  if (starts_with_any_case(value, "DRAIN")) value = "DRAIN";  // As sinfo prints it: drained, draining.
  const auto* state = find_keyword<NodeTransition>(kNodeTransitions, value);
  if (state == nullptr)
    return fail("Valid states are: {}", join(main_names<NodeTransition>(kNodeTransitions), " "));
  update.set_transition(state->transition);
  return {};
}

Result<> set_node_fenced(pb::NodeUpdate& update, std::string_view value) {
  if (!equals_any_case(value, "yes"))
    return fail("expected yes; a node is no longer fenced once it registers");
  update.set_is_fenced(true);
  return {};
}

// Quotes that a shell left in place are not part of the text.
template <auto kMutable>
Result<> set_node_text(pb::NodeUpdate& update, std::string_view value) {
  if (value.size() > 1 && value.starts_with('"') && value.ends_with('"'))
    value = value.substr(1, value.size() - 2);
  *(update.*kMutable)() = value;
  return {};
}

template <auto kSet, typename Number>
Result<> set_node_number(pb::NodeUpdate& update, std::string_view value) {
  const auto number = parse_number<Number>(value);
  if (!number) return fail("not a valid number");
  (update.*kSet)(*number);
  return {};
}

constexpr NodeField kNodeKeys[] = {
    {"NodeName|Nodes", set_node_text<&pb::NodeUpdate::mutable_nodes>},
    {"AvailableFeatures|ActiveFeatures|Features", set_node_text<&pb::NodeUpdate::mutable_features>},
    {"Comment", set_node_text<&pb::NodeUpdate::mutable_comment>},
    {"Extra", set_node_text<&pb::NodeUpdate::mutable_extra>},
    {"Fenced", set_node_fenced},
    {"Reason", set_node_text<&pb::NodeUpdate::mutable_reason>},
    {"ResumeAfter", set_node_number<&pb::NodeUpdate::set_resume_after_seconds, std::int32_t>},
    {"State", set_node_state},
    {"Weight", set_node_number<&pb::NodeUpdate::set_weight, std::uint32_t>},
};

}  // namespace

Result<pb::NodeUpdate> parse_node_update(std::span<const Assignment> assignments) {
  pb::NodeUpdate update;
  for (const Assignment& assignment : assignments) {
    if (!assignment.value) return refuse_input(assignment, "expected Key=Value");
    const auto* key = find_keyword<NodeField>(kNodeKeys, assignment.key);
    if (key == nullptr || assignment.change != 0) return refuse_key(assignment);
    if (const auto applied = key->apply(update, *assignment.value); !applied) {
      return refuse_input(assignment, applied.error().message);
    }
  }
  if (assignments.size() < 2) return fail("No changes specified");
  return update;
}

std::vector<std::string_view> node_key_names() { return main_names<NodeField>(kNodeKeys); }

}  // namespace allot::cli::scontrol
