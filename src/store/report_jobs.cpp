// Who used what. Whole days come from the daily totals, and the hours before and after them from the hourly.

#include <set>

#include "store/group_keys.h"
#include "store/name_set.h"
#include "store/report.h"

namespace allot::store {
namespace {

// Each account's parent, as it last was.
class AccountTree {
 public:
  Result<> read(sql::Database& history) {
    ALLOT_ASSIGN(sql::Statement select, history.prepare(R"(
        SELECT child.name, parent.name
        FROM accounts AS child JOIN accounts AS parent ON parent.association_id = child.parent_id
        WHERE child.cluster = (SELECT lower(cluster) FROM inventories ORDER BY since_ms DESC LIMIT 1)
        ORDER BY child.association_id)"));
    sql::Rows rows = select.query();
    while (rows.next()) parents_[std::string(rows.bytes(0))] = rows.bytes(1);
    return rows.status();
  }

  // The account and those above it, up to the root. Accounts that were removed and made again can form a
  // ring, which is cut. One that was never registered is directly below the root.
  std::vector<std::string> lineage(const std::string& account) const {
    std::vector<std::string> line{account.empty() ? kRoot : account};
    while (line.back() != kRoot) {
      const auto parent = parents_.find(line.back());
      const bool goes_on = parent != parents_.end() && std::ranges::count(line, parent->second) == 0;
      line.push_back(goes_on ? parent->second : kRoot);
    }
    return line;
  }

 private:
  static constexpr const char* kRoot = "root";

  absl::flat_hash_map<std::string, std::string> parents_;
};

class GroupFilter {
 public:
  GroupFilter(const pb::UsageQuery& query, const AccountTree& tree)
      : query_(query),
        tree_(tree),
        visible_accounts_(query.visibility().accounts()),
        users_(query.users()),
        accounts_(query.accounts()),
        wckeys_(query.wckeys()),
        partitions_(query.partitions()),
        gids_(query.gids().begin(), query.gids().end()) {}

  bool takes(const UsageGroup& group) const {
    const bool is_default_wckey = group.wckey.starts_with('*');
    return is_visible(group) && users_.admits(group.user) && partitions_.admits(group.partition) &&
           (gids_.empty() || gids_.contains(group.gid)) && takes_account(group.account) &&
           (wckeys_.admits(group.wckey) || (is_default_wckey && wckeys_.contains(group.wckey.substr(1))));
  }

 private:
  bool is_visible(const UsageGroup& group) const {
    const pb::Visibility& visibility = query_.visibility();
    return !query_.has_visibility() || (visibility.has_uid() && visibility.uid() == group.uid) ||
           visible_accounts_.contains(group.account);
  }

  bool takes_account(const std::string& account) const {
    if (accounts_.admits(account)) return true;
    return query_.with_subaccounts() && std::ranges::any_of(tree_.lineage(account), [&](const auto& name) {
             return accounts_.contains(name);
           });
  }

  const pb::UsageQuery& query_;
  const AccountTree& tree_;
  NameSet visible_accounts_, users_, accounts_, wckeys_, partitions_;
  std::set<std::uint32_t> gids_;
};

struct Sums {
  double jobs = 0;
  std::span<const double> used;  // In milliseconds, parallel to the report's TRES.
};

// The stored totals of a period, by group key.
class StoredSums {
 public:
  explicit StoredSums(const ReportBasis& basis) : basis_(basis) {}

  Result<> read() {
    const Period all = basis_.hours;
    const Period days{std::chrono::ceil<std::chrono::days>(all.from), day_of(all.until)};
    if (days.empty()) return read(kOneHour, all);
    ALLOT_TRY(read(kOneHour, {all.from, days.from}));
    ALLOT_TRY(read(kOneDay, days));
    return read(kOneHour, {days.until, all.until});
  }

  std::optional<Sums> of_group(std::int64_t key) const {
    const auto group = static_cast<std::size_t>(key);
    if (group >= firsts_.size() || firsts_[group] == kUnseen) return std::nullopt;
    return Sums{cells_[firsts_[group]], std::span(cells_).subspan(firsts_[group] + 1, basis_.tres.size())};
  }

 private:
  static constexpr std::size_t kUnseen = SIZE_MAX;

  // Its count of jobs, and then its amounts. A month can have millions of rows, and a hash table's cache
  // misses would take a third of their time. Keys count from 1, and each period's rows come in their order.
  std::span<double> cells_of(std::int64_t key) {
    const auto group = static_cast<std::size_t>(key);
    if (group >= firsts_.size()) firsts_.resize(group + 1, kUnseen);
    if (firsts_[group] == kUnseen) {
      firsts_[group] = cells_.size();
      cells_.resize(cells_.size() + 1 + basis_.tres.size());
    }
    return std::span(cells_).subspan(firsts_[group]);
  }

  Result<> read(std::chrono::hours length, Period period) {
    std::string columns;
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < basis_.tres.size(); ++place) {
      if (std::ranges::count(kCommonTres, basis_.tres[place]) == 0) {
        ALLOT_TRY(read_extra(length, period, place));
        continue;
      }
      columns += fmt::format(", {}_ms", basis_.tres[place]);
      places.push_back(place);
    }
    ALLOT_ASSIGN(sql::Statement select, basis_.history.prepare(fmt::format(R"(
        SELECT group_key, started + CASE WHEN begin_ms = ?4 THEN carried ELSE 0 END{}
        FROM totals WHERE hours = ?1 AND begin_ms >= ?2 AND begin_ms < ?3)",
                                                                           columns),
                                                               sql::Reading::in_parts));
    sql::Rows rows =
        select.query({length.count(), to_ms(period.from), to_ms(period.until), to_ms(basis_.hours.from)});
    while (rows.next()) {
      const std::span<double> cells = cells_of(rows.integer(0));
      cells[0] += rows.real(1);
      for (int column = 2; const std::size_t place : places) cells[1 + place] += rows.real(column++);
    }
    return rows.status();
  }

  Result<> read_extra(std::chrono::hours length, Period period, std::size_t place) {
    ALLOT_ASSIGN(sql::Statement select, basis_.history.prepare(R"(
        SELECT group_key, amount_ms FROM extra_totals
        WHERE hours = ? AND tres = ? AND begin_ms >= ? AND begin_ms < ?)",
                                                               sql::Reading::in_parts));
    sql::Rows rows =
        select.query({length.count(), basis_.tres[place], to_ms(period.from), to_ms(period.until)});
    while (rows.next()) cells_of(rows.integer(0))[1 + place] += rows.real(1);
    return rows.status();
  }

  const ReportBasis& basis_;
  std::vector<std::size_t> firsts_;  // By group key: where its cells begin.
  std::vector<double> cells_;
};

class JobTotals {
 public:
  JobTotals(const ReportBasis& basis, const AccountTree& tree)
      : basis_(basis), tree_(tree), filter_(basis.query, tree) {}

  Result<> add_ended() {
    StoredSums stored(basis_);
    ALLOT_TRY(stored.read());
    ALLOT_ASSIGN(
        sql::Statement select,
        basis_.history.prepare(
            fmt::format("SELECT {}, group_key FROM usage_groups ORDER BY group_key", GroupKeys::kColumnNames),
            sql::Reading::in_parts));
    sql::Rows rows = select.query();
    const auto number = [&](int column) { return static_cast<std::uint32_t>(rows.integer(column)); };
    const auto text = [&](int column) { return std::string(rows.bytes(column)); };
    while (rows.next()) {
      if (const auto sums = stored.of_group(rows.integer(GroupKeys::kColumns)))
        add({number(0), number(1), number(2), text(3), text(4), text(5), text(6), text(7)}, *sums);
    }
    return rows.status();
  }

  void add_running() {
    for (const RunningAttempt& attempt : basis_.running) {
      const double ms = (attempt.period & basis_.hours).ms();
      if (ms == 0 && attempt.period.from < basis_.hours.from) continue;
      std::vector<double> used;
      used.reserve(basis_.tres.size());
      for (const std::string& tres : basis_.tres) used.push_back(count_of(attempt.held, tres) * ms);
      add(attempt.group, {1, used});
    }
  }

  void write(pb::UsageReport& report) {
    std::set<std::string> accounts;
    for (auto& [key, row] : rows_) {
      for (double& used : *row.mutable_used()) used /= kMsInASecond;
      accounts.insert(row.account());
      *report.add_rows() = std::move(row);
    }
    std::set<std::string> placed;
    for (const std::string& account : accounts) {
      const std::vector<std::string> line = tree_.lineage(account);
      for (std::size_t i = 0; i + 1 < line.size() && placed.insert(line[i]).second; ++i) {
        pb::UsageReport::Account& entry = *report.add_accounts();
        entry.set_name(line[i]);
        entry.set_parent(line[i + 1]);
      }
    }
  }

 private:
  bool is_grouped(pb::UsageQuery::Dimension by) const { return (basis_.query.grouping() & by) != 0; }

  void add(const UsageGroup& group, const Sums& sums) {
    if (sums.jobs <= 0 || !filter_.takes(group)) return;  // A total may have been taken back.
    UsageGroup key;
    if (is_grouped(pb::UsageQuery::BY_USER)) key.user = group.user;
    if (is_grouped(pb::UsageQuery::BY_ACCOUNT)) key.account = group.account;
    if (is_grouped(pb::UsageQuery::BY_QOS)) key.qos = group.qos;
    if (is_grouped(pb::UsageQuery::BY_WCKEY)) key.wckey = group.wckey;
    if (is_grouped(pb::UsageQuery::BY_SIZE)) key.cpus = group.cpus;
    const auto [entry, is_new] = rows_.try_emplace(key);
    pb::UsageReport::Row& row = entry->second;
    if (is_new) {
      row.set_user(key.user);
      if (!key.user.empty()) row.set_uid(group.uid);
      row.set_account(key.account);
      row.set_qos(key.qos);
      row.set_wckey(key.wckey);
      row.set_cpus(key.cpus);
      row.mutable_used()->Resize(static_cast<int>(sums.used.size()), 0);
    }
    row.set_jobs(row.jobs() + static_cast<std::uint64_t>(sums.jobs));
    for (int place = 0; const double used : sums.used) (*row.mutable_used())[place++] += used;
  }

  const ReportBasis& basis_;
  const AccountTree& tree_;
  GroupFilter filter_;
  std::map<UsageGroup, pb::UsageReport::Row> rows_;
};

}  // namespace

Result<> total_jobs(const ReportBasis& basis, pb::UsageReport& report) {
  if (basis.hours.empty()) return {};
  AccountTree tree;
  ALLOT_TRY(tree.read(basis.history));
  JobTotals totals(basis, tree);
  ALLOT_TRY(totals.add_ended());
  totals.add_running();
  totals.write(report);
  return {};
}

}  // namespace allot::store
