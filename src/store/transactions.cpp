#include "store/transactions.h"

#include <algorithm>

#include "base/limits.h"
#include "store/name_set.h"

namespace allot::store {
namespace {

constexpr std::size_t kTransactionsSeenAtOnce = 10'000;
constexpr int kMostActions = 100;

class TransactionFilter {
 public:
  explicit TransactionFilter(const pb::TransactionQuery& query)
      : keys_(query.keys().begin(), query.keys().end()),
        actors_(query.actors()),
        clusters_(query.clusters()),
        accounts_(query.accounts()),
        users_(query.users()) {
    for (const std::string& action : query.actions()) actions_.push_back(to_lower(action));
  }

  bool takes(const pb::Transaction& transaction) const {
    const std::string action = to_lower(transaction.action());
    const auto is_part = [&](const std::string& part) { return action.find(part) != std::string::npos; };
    return (keys_.empty() || keys_.contains(transaction.key())) && actors_.admits(transaction.actor()) &&
           (actions_.empty() || std::ranges::any_of(actions_, is_part)) &&
           admits_any(clusters_, transaction.clusters()) && admits_any(accounts_, transaction.accounts()) &&
           admits_any(users_, transaction.users());
  }

 private:
  static bool admits_any(const NameSet& wanted, const auto& names) {
    return wanted.empty() ||
           std::ranges::any_of(names, [&](const std::string& name) { return wanted.contains(name); });
  }

  std::set<std::uint64_t> keys_;
  std::vector<std::string> actions_;
  NameSet actors_, clusters_, accounts_, users_;
};

}  // namespace

Result<pb::TransactionPage> find_transactions(sql::Database& history, const pb::TransactionQuery& query) {
  if (query.actions_size() > kMostActions) return fail("a query may name at most {} actions", kMostActions);
  ALLOT_ASSIGN(sql::Statement select, history.prepare(R"(
      SELECT transaction_key, record FROM transactions
      WHERE transaction_key >= ? AND time_ms BETWEEN ? AND ? ORDER BY transaction_key)",
                                                      sql::Reading::in_parts));
  const TransactionFilter filter(query);
  pb::TransactionPage page;
  pb::Transaction transaction;
  sql::Rows rows =
      select.query({query.cursor(), query.from_ms(), query.has_until_ms() ? query.until_ms() : INT64_MAX});
  for (std::size_t seen = 0, bytes = 0; rows.next(); ++seen) {
    if (seen == kTransactionsSeenAtOnce || bytes >= limits::kMiB) {
      page.set_cursor(static_cast<std::uint64_t>(rows.integer(0)));
      break;
    }
    ALLOT_TRY(rows.parse(1, transaction));
    if (!filter.takes(transaction)) continue;
    bytes += rows.bytes(1).size();
    *page.add_transactions() = transaction;
  }
  ALLOT_TRY(rows.status());
  return page;
}

}  // namespace allot::store
