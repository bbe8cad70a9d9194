// Slurm's update_node_msg.

#include "api/requests/requests.h"
#include "api/requests/values.h"
#include "base/text.h"

namespace allot::api::requests {
namespace {

using Update = pb::NodeUpdate;

Result<> read_transition(Update& update, const In& in) {
  if (in.is_blank()) return {};
  ALLOT_ASSIGN(const std::string word, in.text());
  Update::Transition transition{};
  if (!Update::Transition_Parse(to_upper(word), &transition))
    return fail(Fault::invalid_node_state, "expected one of DOWN, DRAIN, FAIL, IDLE, RESUME or UNDRAIN");
  update.set_transition(transition);
  return {};
}

Result<> read_active_features(Update& update, const In& in) {
  ALLOT_ASSIGN(const std::string features, in.text());
  if (update.has_features() && update.features() != features)
    return fail(Fault::not_supported, "all of a node's features are active");
  update.set_features(features);
  return {};
}

Result<> read_resume_after(Update& update, const In& in) {
  ALLOT_ASSIGN(const std::int64_t seconds, in.is_infinite() ? -1 : read_between(in, -1, INT32_MAX));
  update.set_resume_after_seconds(seconds);
  return {};
}

Result<> read_weight(Update& update, const In& in) {
  ALLOT_ASSIGN(const std::int64_t weight, in.is_infinite() ? UINT32_MAX : read_between(in, 0, UINT32_MAX));
  update.set_weight(static_cast<std::uint32_t>(weight));
  return {};
}

constexpr Entry<Update> kNodeEntries[] = {
    {"name", kTexts, "The nodes, unless the path names them",
     [](Update& u, const In& in) { return read_text(in, *u.mutable_nodes()); }},
    {"state", kTexts, "One of DOWN, DRAIN, FAIL, IDLE, RESUME or UNDRAIN", read_transition},
    {"reason", kText, "Required to take a node out of service",
     [](Update& u, const In& in) { return read_text(in, *u.mutable_reason()); }},
    {"resume_after", kLimit, "Seconds until it returns to service; infinite is never", read_resume_after},
    {"comment", kText, "A note", [](Update& u, const In& in) { return read_text(in, *u.mutable_comment()); }},
    {"extra", kText, "A second note",
     [](Update& u, const In& in) { return read_text(in, *u.mutable_extra()); }},
    {"features", kTexts, "In place of those configured",
     [](Update& u, const In& in) { return read_text(in, *u.mutable_features()); }},
    {"features_act", kTexts, "The same", read_active_features},
    {"weight", kLimit, "Lighter nodes are used first", read_weight},
    // clang-format off
    {"address"}, {"cpu_bind"}, {"gres"}, {"hostname"}, {"reason_uid"}, {"topology_str"},
    // clang-format on
};

}  // namespace

constinit const Form<Update> kNodeForm{"update_node_msg", kNodeEntries};

Result<pb::NodeUpdate> read_node_update(const In& body) {
  Update update;
  ALLOT_TRY(read_form(kNodeForm, body, update));
  Update changes = update;
  changes.clear_nodes();
  if (changes.ByteSizeLong() == 0) return fail("No changes specified");
  return update;
}

}  // namespace allot::api::requests
