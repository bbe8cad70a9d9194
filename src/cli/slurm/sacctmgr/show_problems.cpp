// Records that cannot be put to use.

#include "cli/slurm/sacctmgr/listings.h"
#include "cli/slurm/sacctmgr/table.h"
#include "cli/terminal.h"
#include "model/accounts/registry.h"

namespace allot::cli::sacctmgr {
namespace {

struct Problem {
  std::string cluster;
  std::string account;
  std::string user;
  std::string_view what;
};

constexpr Column<Problem> kProblemColumns[] = {
    {"A.ccount", "Account", 10, [](const Problem& problem) { return problem.account; }},
    {"C.luster", "Cluster", 10, [](const Problem& problem) { return problem.cluster; }},
    {"P.roblem", "Problem", 40, [](const Problem& problem) { return std::string(problem.what); }},
    {"U.ser", "User", 10, [](const Problem& problem) { return problem.user; }},
};

std::vector<Problem> find_problems(const model::Registry& registry) {
  std::vector<Problem> problems;
  std::set<std::string_view> placed;
  for (const auto& [name, association] : registry.associations().by_name()) {
    placed.insert(association->account());
    if (!association->has_user() && registry.children_of(*association).empty())
      problems.push_back({association->cluster(), association->account(), {}, "Account has no users"});
  }
  for (const auto& [name, account] : registry.accounts().by_name()) {
    if (!placed.contains(account->name()))
      problems.push_back({{}, account->name(), {}, "Account has no Associations"});
  }
  for (const auto& [name, member] : registry.members().by_name()) {
    if (!find_user(member->name())) problems.push_back({{}, {}, member->name(), "User does not have a uid"});
    if (registry.associations_of(member->name()).empty())
      problems.push_back({{}, {}, member->name(), "User has no Associations"});
  }
  return problems;
}

}  // namespace

Result<> show_problems(Session& session, Arguments words) {
  const Listing listing = read_listing(pb::ENTITY_ASSOCIATION, words);
  model::Registry registry;
  for (const pb::Entity entity : {pb::ENTITY_ACCOUNT, pb::ENTITY_ASSOCIATION, pb::ENTITY_USER}) {
    ALLOT_ASSIGN(const auto rows, session.fetch(read_listing(entity, {}).query));
    for (const pb::RegistryRow& row : rows) registry.put(row.entry());
  }
  std::vector<Problem> problems = find_problems(registry);
  ALLOT_TRY(narrow_by_columns<Problem>(problems, kProblemColumns, listing));
  return print_table<Problem>(session, format_or(listing, "Cluster,Account,User,Problem"), kProblemColumns,
                              problems);
}

}  // namespace allot::cli::sacctmgr
