// The fair-share tree, as sshare and `allot why` show it.

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "core/charging.h"
#include "core/party_choice.h"

namespace allot::core {
namespace {

constexpr int kShareRowsInAPage = 500;
constexpr std::uint32_t kAssociationsSeenInAPage = 5000;

pb::ShareAlgorithm algorithm_of(const sched::ShareTree& tree) {
  switch (tree.algorithm()) {
    case model::ShareAlgorithm::classic: return pb::CLASSIC_SHARES;
    case model::ShareAlgorithm::depth_oblivious: return pb::DEPTH_OBLIVIOUS;
    case model::ShareAlgorithm::fair_tree: break;
  }
  return pb::FAIR_TREE;
}

bool may_see_usage_of(const State& state, const Actor& actor, const pb::Association& association) {
  if (!state.settings().private_data.usage) return true;
  const bool is_own =
      !association.user().empty() && association.user() == registered_name(state, actor.caller.user);
  return actor.may(Operation::view_private,
                   is_own ? Ownership::own : actor.ownership_of_account(association.account()));
}

void describe_standing(const sched::ShareTree& tree, const sched::Standing& standing, pb::ShareRow& row) {
  const bool is_root = standing.parent == sched::Standing::kNobody;
  const bool is_fair_tree = tree.algorithm() == model::ShareAlgorithm::fair_tree;
  row.set_normal_shares(standing.normal_shares);
  row.set_effective_usage(standing.effective_usage);
  if (!is_root) row.set_normal_usage(standing.normal_usage);
  if (is_fair_tree && !is_root && !standing.defers) row.set_level(standing.level);
  if (!is_fair_tree || standing.is_user) row.set_fair_share(standing.factor);
}

pb::ShareRow share_row_of(const State& state, const pb::Association& association) {
  const AssociationId id{association.id()};
  pb::ShareRow row;
  row.set_id(association.id());
  for (const pb::Association* above = &association; above != nullptr;
       above = state.registry.parent_of(*above)) {
    if (above->user().empty()) row.add_accounts(above->account());
  }
  std::reverse(row.mutable_accounts()->pointer_begin(), row.mutable_accounts()->pointer_end());
  if (!association.user().empty()) row.set_user(association.user());
  if (!association.partition().empty()) row.set_partition(association.partition());
  if (!association.uses_parents_shares()) row.set_shares(association.shares());
  row.set_raw_usage(state.ledger.raw_usage(id));
  if (const sched::Standing* standing = state.ledger.tree().find(id))
    describe_standing(state.ledger.tree(), *standing, row);
  return row;
}

void add_whole_minutes(const std::string& tres, double minutes, auto& amounts) {
  constexpr double kMostMinutes = 1e19;
  constexpr double kRoundingError = 1e-6;
  if (minutes + kRoundingError < 1) return;
  pb::Tres& amount = *amounts.Add();
  amount.set_name(tres);
  amount.set_count(static_cast<std::uint64_t>(std::min(minutes + kRoundingError, kMostMinutes)));
}

void add_tres_minutes(const State& state, const pb::Association& association, const pb::SharePage& page,
                      pb::ShareRow& row) {
  for (const pb::Limit& limit : association.limits()) {
    if (limit.kind() != pb::Limit::GROUP_TRES_MINUTES) continue;
    pb::Tres& budget = *row.add_budget();
    budget.set_name(limit.tres());
    budget.set_count(limit.value());
  }
  for (const std::string& tres : page.tres()) {
    const sched::Ledger::Spending spending = state.ledger.spending(AssociationId{association.id()}, tres);
    add_whole_minutes(tres, spending.minutes, *row.mutable_spent());
    add_whole_minutes(tres, spending.minutes_to_come, *row.mutable_to_come());
  }
}

void list_tracked_tres(const model::Settings& settings, pb::SharePage& page) {
  for (const char* name : {"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"})
    page.add_tres(name);
  for (const std::string& name : settings.tracked_tres) {
    if (std::ranges::count(page.tres(), name) == 0) page.add_tres(name);
  }
}

class ShareFilter {
 public:
  ShareFilter(const pb::ShareQuery& query, const Caller& caller) : query_(query) {
    for (const std::string& account : query.accounts()) accounts_.insert(to_lower(account));
    for (const std::string& user : query.users()) users_.insert(to_lower(user));
    if (users_.empty()) users_.insert(to_lower(caller.user));
  }

  bool admits(const pb::Association& association) const {
    if (!accounts_.empty() && !accounts_.contains(association.account())) return false;
    if (association.user().empty()) return !query_.only_users();
    return query_.all_users() || users_.contains(to_lower(association.user()));
  }

 private:
  const pb::ShareQuery& query_;
  std::set<std::string> accounts_;
  std::set<std::string> users_;
};

}  // namespace

Result<pb::SharePage> query_shares(State& state, const Actor& actor, const pb::ShareQuery& query) {
  pb::SharePage page;
  page.set_cluster(state.cluster());
  page.set_algorithm(algorithm_of(state.ledger.tree()));
  if (query.with_tres()) list_tracked_tres(state.settings(), page);
  const ShareFilter filter(query, actor.caller);
  for (std::uint32_t id = query.cursor(); id < state.ledger.end_of_association_ids(); ++id) {
    if (page.rows_size() == kShareRowsInAPage || id - query.cursor() == kAssociationsSeenInAPage) {
      page.set_cursor(id);
      break;
    }
    const pb::Association* association = state.registry.find(AssociationId{id});
    if (association == nullptr || association->cluster() != state.cluster() || !filter.admits(*association) ||
        !may_see_usage_of(state, actor, *association))
      continue;
    pb::ShareRow& row = *page.add_rows() = share_row_of(state, *association);
    if (query.with_tres()) add_tres_minutes(state, *association, page, row);
  }
  return page;
}

std::optional<pb::ShareFinding> explain_shares(const State& state, const Actor& actor, AssociationId ours,
                                               AssociationId theirs) {
  const sched::ShareTree& tree = state.ledger.tree();
  const sched::Standing* behind = tree.find(ours);
  const sched::Standing* ahead = tree.find(theirs);
  if (behind == nullptr || ahead == nullptr || behind == ahead) return std::nullopt;
  const sched::ShareTree::Fork fork = tree.fork_between(*behind, *ahead);
  const pb::Association* common = state.registry.find(fork.common->id);
  if (common == nullptr) return std::nullopt;

  pb::ShareFinding finding;
  finding.set_algorithm(algorithm_of(tree));
  finding.set_account(common->account());
  finding.set_our_fair_share(behind->factor);
  finding.set_their_fair_share(ahead->factor);
  const auto describe = [&](const sched::Standing& branch, pb::ShareRow* (pb::ShareFinding::*side)()) {
    const pb::Association* association = state.registry.find(branch.id);
    if (association == nullptr || !may_see_usage_of(state, actor, *association)) return;
    pb::ShareRow& row = *(finding.*side)() = share_row_of(state, *association);
    row.set_raw_usage(branch.usage);  // That which the other figures come from.
  };
  describe(*fork.behind, &pb::ShareFinding::mutable_ours);
  describe(*fork.ahead, &pb::ShareFinding::mutable_theirs);
  return finding;
}

}  // namespace allot::core
