// Gives each edit of a change to its entity.

#include <algorithm>
#include <array>

#include "core/accounts/edits.h"

namespace allot::core {
namespace {

struct Editor {
  pb::Entity entity;
  using Action = Result<> (*)(Editing&, const Order&);
  Action add = nullptr;
  Action modify = nullptr;
  Action remove = nullptr;
  Action clear = nullptr;

  Action action_for(Edit::Verb verb) const { return std::array{add, modify, remove, add, clear}.at(verb); }
};

constexpr Editor kEditors[] = {
    {pb::ENTITY_ACCOUNT, add_accounts, modify_accounts, remove_accounts, clear_accounts},
    {pb::ENTITY_ASSOCIATION, nullptr, modify_associations},
    {pb::ENTITY_CLUSTER, add_clusters, modify_clusters, remove_clusters, remove_clusters},
    {pb::ENTITY_COORDINATOR, add_coordinators, nullptr, remove_coordinators},
    {pb::ENTITY_QOS, add_qos, modify_qos, remove_qos, clear_qos},
    {pb::ENTITY_RESOURCE, add_pools, modify_pools, remove_pools},
    {pb::ENTITY_USER, add_users, modify_users, remove_users, clear_users},
    {pb::ENTITY_WCKEY, add_wckeys, nullptr, remove_wckeys},
};

bool is_of_load(const Edit& edit) { return edit.verb() == Edit::DECLARE || edit.verb() == Edit::CLEAR; }

// One who manages nothing is refused before any record is looked at, and so learns of none.
Result<> require_to_try(const Actor& actor, const Order& order, pb::Entity entity) {
  const auto is_of_default = [](const Clause& clause) {
    return clause.meaning == Key::default_account || clause.meaning == Key::default_wckey;
  };
  if (entity == pb::ENTITY_USER && order.verb == Edit::MODIFY &&
      std::ranges::all_of(order.set, is_of_default))
    return actor.require(Operation::choose_defaults, Ownership::own);
  return actor.require(Operation::manage_associations, Ownership::coordinated);
}

Result<> make_edit(Editing& editing, const Edit& edit) {
  const auto* editor = std::ranges::find(kEditors, edit.entity(), &Editor::entity);
  const Editor::Action action = editor == std::end(kEditors) ? nullptr : editor->action_for(edit.verb());
  if (action == nullptr)
    return fail("That cannot be done to this entity. Do it to a user or an account instead");
  ALLOT_ASSIGN(const Order order, Order::read(edit, editing.settings));
  ALLOT_TRY(require_to_try(editing.actor, order, edit.entity()));
  return action(editing, order);
}

std::string_view words_for_nothing(Edit::Verb verb) {
  if (verb == Edit::MODIFY) return " Nothing modified";
  return verb == Edit::REMOVE ? " Nothing deleted" : " Nothing new added.";
}

}  // namespace

Result<std::vector<model::Revision>> make_edits(Editing& editing, const pb::RegistryChange& change) {
  if (change.edits().empty()) return fail("There is nothing to change");
  const bool is_load = change.edits_size() > 1 || is_of_load(change.edits(0));
  if (is_load) ALLOT_TRY(editing.actor.require(Operation::grant_level));  // It may remove administrators.
  for (const Edit& edit : change.edits()) {
    Result<> made = make_edit(editing, edit);
    if (made) continue;
    if (edit.has_line()) made.error().message.insert(0, fmt::format("line {}: ", edit.line()));
    return Failed(std::move(made.error()));
  }
  ALLOT_TRY(settle(editing, is_load));

  std::vector<model::Revision> revisions = editing.draft.revisions();
  tell_revisions(editing, revisions);
  tell_resets(editing);
  pb::RegistryChanged& report = editing.report;
  report.set_records(revisions.size() + editing.resets.size());
  if (editing.untold_lines > 0)
    report.add_lines(fmt::format(" ... and {} more lines. {} records are affected in all.",
                                 editing.untold_lines, report.records()));
  if (report.lines().empty()) {
    report.add_lines(std::string(words_for_nothing(change.edits(0).verb())));
    report.set_is_void(!editing.has_matched);
  }
  return revisions;
}

}  // namespace allot::core
