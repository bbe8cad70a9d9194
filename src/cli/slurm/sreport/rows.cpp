#include "cli/slurm/sreport/rows.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"

namespace allot::cli::sreport {
namespace {

void add_usage(Row& sum, const Row& row) {
  sum.mutable_used()->Resize(row.used_size(), 0);
  for (int tres = 0; tres < row.used_size(); ++tres) sum.set_used(tres, sum.used(tres) + row.used(tres));
}

std::vector<Row> rows_with_wckeys(const Inquiry& inquiry) {
  std::vector<Row> rows(inquiry.report.rows().begin(), inquiry.report.rows().end());
  std::erase_if(rows, [](const Row& row) { return row.wckey().empty(); });
  return rows;
}

std::vector<Row> sorted_by_use(std::vector<Row> rows) {
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return row.used(0); });
  return rows;
}

// The controller's rows come by user, and then by account.
std::vector<Row> one_for_each_user(const pb::UsageReport& report) {
  std::vector<Row> users;
  for (const Row& row : report.rows()) {
    if (users.empty() || users.back().user() != row.user()) {
      users.push_back(row);
      continue;
    }
    std::string& accounts = *users.back().mutable_account();
    accounts.append(accounts.empty() ? "" : ", ").append(row.account());
    add_usage(users.back(), row);
  }
  return users;
}

}  // namespace

AccountTree::AccountTree(const pb::UsageReport& report) {
  for (const auto& account : report.accounts()) parents_[account.name()] = account.parent();
}

std::vector<std::string> AccountTree::path_to(const std::string& account) const {
  std::vector<std::string> path;
  for (auto link = parents_.find(account); link != parents_.end() && path.size() < parents_.size();
       link = parents_.find(link->second)) {
    path.push_back(link->first);
  }
  path.emplace_back("root");
  std::ranges::reverse(path);
  return path;
}

// Sorted by path and then by user, an account comes before its users, and they before its children.
std::vector<Row> down_the_tree(const Inquiry& inquiry) {
  const pb::UsageQuery& query = inquiry.terms.query;
  const AccountTree tree(inquiry.report);
  std::set<std::string> tops;
  for (const std::string& account : query.accounts()) tops.insert(to_lower(account));
  if (tops.empty()) tops.insert("root");
  const bool shows_sums = query.users().empty() || (query.grouping() & pb::UsageQuery::BY_USER) == 0;

  std::map<std::tuple<std::vector<std::string>, std::string, std::string>, Row> lines;
  for (const Row& row : inquiry.report.rows()) {
    std::vector<std::string> path = tree.path_to(row.account());
    path.erase(path.begin(),
               std::ranges::find_if(path, [&](const auto& name) { return tops.contains(name); }));
    if (!path.empty() && row.has_uid()) {
      Row& own = lines[{path, row.user(), row.qos()}];
      own.set_uid(row.uid());
      add_usage(own, row);
    }
    for (; shows_sums && !path.empty(); path.pop_back()) add_usage(lines[{path, "", row.qos()}], row);
  }

  std::vector<Row> rows;
  for (auto& [place, row] : lines) {
    const auto& [path, user, qos] = place;
    const std::size_t depth = path.size() - (user.empty() ? 1 : 0);
    row.set_account(std::string(inquiry.terms.tree ? depth : 0, ' ') + path.back());
    row.set_user(user);
    row.set_qos(qos);
    rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<Row> by_wckey_and_user(const Inquiry& inquiry) {
  std::map<std::pair<std::string, std::string>, Row> lines;
  for (const Row& row : rows_with_wckeys(inquiry)) {
    lines[{row.wckey(), row.user()}] = row;
    if (!inquiry.terms.query.users().empty()) continue;
    Row& sum = lines[{row.wckey(), ""}];
    sum.set_wckey(row.wckey());
    add_usage(sum, row);
  }
  std::vector<Row> rows;
  rows.reserve(lines.size());
  for (auto& [place, row] : lines) rows.push_back(std::move(row));
  return rows;
}

std::vector<Row> most_used_first(const Inquiry& inquiry) {
  return sorted_by_use({inquiry.report.rows().begin(), inquiry.report.rows().end()});
}

std::vector<Row> most_used_wckeys_first(const Inquiry& inquiry) {
  return sorted_by_use(rows_with_wckeys(inquiry));
}

std::vector<Row> top_of_the_list(const Inquiry& inquiry) {
  std::vector<Row> rows =
      inquiry.terms.group ? sorted_by_use(one_for_each_user(inquiry.report)) : most_used_first(inquiry);
  rows.resize(std::min<std::size_t>(rows.size(), inquiry.terms.top_count));
  return rows;
}

}  // namespace allot::cli::sreport
