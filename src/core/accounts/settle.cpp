// The rules that span records. They are applied when all of a change's edits are made, so that a dump may
// break them on the way.

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "core/accounts/edits.h"
#include "core/accounts/tree.h"
#include "core/accounts/values.h"
#include "model/accounts/inheritance.h"

namespace allot::core {
namespace {

Result<> check_essentials(const Editing& editing) {
  const model::Registry& registry = editing.registry();
  const std::string root(model::kRootAccount);
  if (registry.clusters().named({editing.settings.cluster_name}) == nullptr)
    return fail("Cluster {} is the one that this controller runs, and cannot be removed",
                editing.settings.cluster_name);
  if (registry.qos().named({std::string(model::kNormalQos)}) == nullptr)
    return fail("The QOS normal cannot be removed. Take it from the associations instead");
  const pb::Member* member = registry.members().named({root});
  if (member == nullptr || member->admin_level() != pb::Member::ADMINISTRATOR)
    return fail("The user root cannot be removed, renamed or demoted");
  return {};
}

Result<> forget_qos(Draft& draft, const std::set<std::string>& gone) {
  const auto is_gone = [&](const std::string& name) { return gone.contains(name); };
  const auto strip = [&](NameList& names) {
    names.erase(std::remove_if(names.begin(), names.end(), is_gone), names.end());
  };
  std::vector<pb::Association> listing;
  for (const auto& [name, each] : draft.registry().associations().by_name()) {
    if (is_gone(each->default_qos()))
      return fail("{} is the DefaultQOS of {}. Change that first", each->default_qos(),
                  model::association_text(*each));
    if (std::ranges::any_of(each->qos(), is_gone) || std::ranges::any_of(each->removed_qos(), is_gone))
      listing.push_back(*each);
  }
  for (pb::Association& each : listing) {
    strip(*each.mutable_qos());
    strip(*each.mutable_removed_qos());
    draft.put(std::move(each));
  }
  for (pb::Qos& each : select(draft.registry(), draft.registry().qos(), Selection{}, Key::qos_name)) {
    strip(*each.mutable_preempts());
    draft.put(std::move(each));
  }
  return {};
}

// Peels off each QOS that nothing preempts. Any that are left are in a loop, or below one.
Result<> check_preemption(const model::Registry& registry) {
  std::map<std::string, std::size_t> preemptors;
  for (const auto& [name, qos] : registry.qos().by_name()) {
    for (const std::string& victim : qos->preempts()) ++preemptors[victim];
  }
  std::vector<const pb::Qos*> free;
  for (const auto& [name, qos] : registry.qos().by_name()) {
    if (!preemptors.contains(qos->name())) free.push_back(qos);
  }
  for (std::size_t next = 0; next < free.size(); ++next) {
    for (const std::string& victim : free[next]->preempts()) {
      if (--preemptors[victim] > 0) continue;
      preemptors.erase(victim);
      free.push_back(registry.qos().named({victim}));
    }
  }
  std::vector<std::string_view> left;
  left.reserve(preemptors.size());
  for (const auto& [name, count] : preemptors) left.push_back(name);
  if (!left.empty()) return fail("QOS Preemption loop detected among {}", join(left));
  return {};
}

bool bears_on_default_qos(const model::Revision& revision) {
  if (!revision.after || !revision.after->has_association()) return false;
  if (!revision.before) return true;
  const pb::Association& before = revision.before->association();
  const pb::Association& after = revision.after->association();
  return before.parent_id() != after.parent_id() || before.default_qos() != after.default_qos() ||
         model::qos_list_text(before) != model::qos_list_text(after);
}

// Slurm's database may hold this mistake, so a dump that has it is loaded, with a warning.
Result<> check_default_qos(Editing& editing, const std::vector<model::Revision>& revisions, bool is_load) {
  const model::Registry& registry = editing.registry();
  std::unordered_set<std::uint32_t> seen;
  for (const model::Revision& revision : revisions) {
    if (!bears_on_default_qos(revision) || seen.contains(revision.after->association().id())) continue;
    for (const auto* each :
         subtree_of(registry, *registry.associations().find(revision.after->association().id()))) {
      if (!seen.insert(each->id()).second) continue;
      const std::string qos = model::default_qos(registry, *each);
      if (qos.empty() || model::allowed_qos(registry, *each).contains(qos)) continue;
      const std::string problem =
          fmt::format("{} has no access to its default qos, {}", model::association_text(*each), qos);
      if (!is_load) return fail("{}. Add it with QOS+=, or give another DefaultQOS", problem);
      editing.say(" Warning: " + problem);
    }
  }
  return {};
}

}  // namespace

Result<> settle(Editing& editing, bool is_load) {
  ALLOT_TRY(check_essentials(editing));
  const std::vector<model::Revision> revisions = editing.draft.revisions();
  std::set<std::string> gone;
  bool has_qos_changed = false;
  for (const auto& [before, after] : revisions) {
    if (before && before->has_qos() && !after) gone.insert(before->qos().name());
    has_qos_changed |= after && after->has_qos();
  }
  if (!gone.empty()) ALLOT_TRY(forget_qos(editing.draft, gone));
  if (has_qos_changed) ALLOT_TRY(check_preemption(editing.registry()));
  return check_default_qos(editing, revisions, is_load);
}

}  // namespace allot::core
