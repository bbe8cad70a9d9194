#include <map>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "store/history.h"
#include "store/history_filter.h"
#include "store/history_plan.h"
#include "store/report.h"
#include "store/schema.h"
#include "store/transactions.h"
#include "store/work_report.h"

namespace allot::store {
namespace {

// A page closes once it has looked at this many rows or holds this many bytes.
constexpr std::size_t kPageRows = 10'000;
constexpr std::size_t kPageBytes = limits::kMiB;

// The next row to look at, or the first after it.
struct Position {
  std::int64_t sweep = 0;
  std::int64_t swept = INT64_MIN;
  std::int64_t job_key = INT64_MIN;
  std::int64_t attempt = 0;
  std::int64_t step = 0;  // Of that very row, the first that has not been sent.
};

std::string encode_position(const Position& at) {
  return fmt::format("{},{},{},{},{}", at.sweep, at.swept, at.job_key, at.attempt, at.step);
}

Result<Position> decode_position(std::string_view cursor) {
  if (cursor.empty()) return Position{};
  std::vector<std::int64_t> numbers;
  for (const std::string_view piece : split(cursor, ',')) {
    if (const auto number = parse_number<std::int64_t>(piece)) numbers.push_back(*number);
  }
  if (numbers.size() != 5 || numbers[0] < 0) return fail("the history cursor is not one that we gave out");
  return Position{numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]};
}

// The attempts with this job id that come after this one, and meet the condition. In a subquery the
// condition's names refer to those, and `+` lets SQLite seek on both columns.
std::string later_attempts(const sql::Database& history, const HistoryFilter& filter, std::string_view id,
                           std::string_view key, std::string_view attempt) {
  return fmt::format(R"(
      SELECT 1{} FROM attempts {} LEFT JOIN submissions USING (submission_key)
      WHERE job_id = {} AND (job_key, attempt) > (+{}, +{}) AND {})",
                     filter.tested_columns(), history.indexed_by("by_id"), id, key, attempt,
                     filter.condition());
}

enum SweepColumn : std::uint8_t { kSwept, kJobKey, kAttempt, kJobId, kMatch, kRecord, kFirstTested };
enum Match : std::uint8_t { kNoMatch, kLatestMatch, kEarlierMatch };

// The filter is a result column, and not part of the WHERE, so that the rows it rejects can be counted.
std::string sweep_query(const sql::Database& history, const HistoryIndex& index, const HistoryFilter& filter,
                        bool every_attempt) {
  const std::string has_later =
      every_attempt ? "FALSE"
                    : fmt::format("EXISTS ({})", later_attempts(history, filter, "this.job_id",
                                                                "this.job_key", "this.attempt"));
  const std::string match =
      fmt::format("CASE WHEN {} THEN CASE WHEN {} THEN {} ELSE {} END ELSE {} END", filter.condition(),
                  has_later, int{kEarlierMatch}, int{kLatestMatch}, int{kNoMatch});
  std::size_t place = filter.parameters().size();
  std::string fixed;
  for (const std::string_view column : index.fixed) {
    ++place;
    if (!column.empty()) fixed += fmt::format("{} = ?{} AND ", column, place);
  }
  return fmt::format(R"(
      SELECT {0}, job_key, attempt, job_id, {1}, record{8}
      FROM attempts AS this {2} LEFT JOIN submissions USING (submission_key)
      WHERE {3}({0}, job_key, attempt) >= (?{4}, ?{5}, ?{6}) AND {0} <= ?{7}
      ORDER BY {0}, job_key, attempt)",
                     index.swept, match, history.indexed_by(index.name), fixed, place + 1, place + 2,
                     place + 3, place + 4, filter.tested_columns());
}

class PageBuilder {
 public:
  PageBuilder(sql::Database& history, const HistoryFilter& filter, const HistoryPlan& plan,
              const pb::HistoryQuery& query)
      : history_(history), filter_(filter), plan_(plan), query_(query) {}

  Result<> fill(Position at) {
    ALLOT_ASSIGN(select_submission_,
                 history_.prepare("SELECT submission FROM submissions WHERE submission_key = ?"));
    ALLOT_ASSIGN(select_steps_, history_.prepare(fmt::format(R"(
        SELECT step, record FROM steps WHERE job_key = ? AND attempt = ? AND step >= ? ORDER BY step LIMIT {})",
                                                             kPageRows + 2)));
    for (; at.sweep < std::ssize(plan_.sweeps()); at = {.sweep = at.sweep + 1}) {
      if (!close_if_full(at)) ALLOT_TRY(run_sweep(at));
      if (page_.has_history_cursor()) break;
    }
    return {};
  }

  pb::JobPage take() { return std::move(page_); }

 private:
  bool close_if_full(const Position& next) {
    if (++rows_seen_ <= kPageRows && bytes_ < kPageBytes) return false;
    page_.set_history_cursor(encode_position(next));
    return true;
  }

  Result<> run_sweep(Position at) {
    const Sweep& sweep = plan_.sweeps()[static_cast<std::size_t>(at.sweep)];
    if (!statements_.contains(sweep.index)) {
      ALLOT_ASSIGN(statements_[sweep.index],
                   history_.prepare(sweep_query(history_, *sweep.index, filter_, query_.every_attempt()),
                                    sql::Reading::in_parts));
    }
    std::vector<sql::Value> parameters(filter_.parameters().begin(), filter_.parameters().end());
    parameters.insert(parameters.end(), {sweep.fixed[0], sweep.fixed[1], std::max(at.swept, sweep.first),
                                         at.job_key, at.attempt, sweep.last});
    sql::Rows rows = statements_[sweep.index].query(parameters);
    while (!page_.has_history_cursor() && rows.next()) {
      Position here{at.sweep, rows.integer(kSwept), rows.integer(kJobKey), rows.integer(kAttempt)};
      if (here.job_key == at.job_key && here.attempt == at.attempt) here.step = at.step;
      if (close_if_full(here)) continue;
      ALLOT_ASSIGN(const bool is_wanted, is_latest_match(rows));
      if (!is_wanted) continue;
      pb::JobRecord job;
      ALLOT_TRY(rows.parse(kRecord, job));
      if (!plan_.select(sweep, job)) continue;
      bytes_ += job.ByteSizeLong();
      ALLOT_TRY(add_submission(job.submission_key()));
      if (query_.with_steps() && job.has_start_ms()) ALLOT_TRY(add_steps(here));
      *page_.add_jobs() = std::move(job);
    }
    return rows.status();
  }

  // A later attempt that meets the condition may yet fail the tests.
  Result<bool> is_latest_match(const sql::Rows& row) {
    if (row.integer(kMatch) == kNoMatch || !filter_.passes_tests(row, kFirstTested)) return false;
    if (row.integer(kMatch) == kLatestMatch) return true;
    if (filter_.tested_columns().empty()) return false;
    std::vector<sql::Value> parameters(filter_.parameters().begin(), filter_.parameters().end());
    const auto add = [&](SweepColumn column) {
      parameters.emplace_back(row.integer(column));
      return fmt::format("?{}", parameters.size());
    };
    const std::array places{add(kJobId), add(kJobKey), add(kAttempt)};
    ALLOT_ASSIGN(sql::Statement select,
                 history_.prepare(later_attempts(history_, filter_, places[0], places[1], places[2])));
    sql::Rows later = select.query(parameters);
    while (later.next()) {
      if (filter_.passes_tests(later, 1)) return false;
    }
    return later.status().map([] { return true; });
  }

  // It adds at least one, so that even a job that fills a page by itself gets on.
  Result<> add_steps(Position at) {
    sql::Rows rows = select_steps_.query({at.job_key, at.attempt, at.step});
    for (bool is_first = true; rows.next(); is_first = false) {
      at.step = rows.integer(0);
      if (!is_first && close_if_full(at)) break;
      bytes_ += rows.bytes(1).size();
      ALLOT_TRY(rows.parse(1, *page_.add_steps()));
    }
    return rows.status();
  }

  Result<> add_submission(std::uint64_t key) {
    if (!submissions_.insert(key).second) return {};
    sql::Rows rows = select_submission_.query({key});
    if (!rows.next()) return rows.status();
    bytes_ += rows.bytes(0).size();
    return rows.parse(0, *page_.add_submissions());
  }

  sql::Database& history_;
  const HistoryFilter& filter_;
  const HistoryPlan& plan_;
  const pb::HistoryQuery& query_;
  std::map<const HistoryIndex*, sql::Statement> statements_;
  sql::Statement select_submission_, select_steps_;

  pb::JobPage page_;
  std::set<std::uint64_t> submissions_;
  std::size_t rows_seen_ = 0;
  std::size_t bytes_ = 0;
};

class SqlHistoryReader final : public HistoryReader {
 public:
  explicit SqlHistoryReader(sql::Database history) : history_(std::move(history)) {}

  Result<pb::JobPage> query(const pb::HistoryQuery& query, Time now) override {
    const Window window{query.from_ms(), query.has_until_ms() ? query.until_ms() : to_ms(now)};
    ALLOT_ASSIGN(const Position start, decode_position(query.cursor()));
    HistoryFilter filter;
    ALLOT_TRY(filter.build(query, window));
    ALLOT_ASSIGN(const HistoryPlan plan, HistoryPlan::make(query, window));
    PageBuilder page(history_, filter, plan, query);
    ALLOT_TRY(history_.transact([&] { return page.fill(start); }));
    return page.take();
  }

  Result<pb::TransactionPage> transactions(const pb::TransactionQuery& query) override {
    return find_transactions(history_, query);
  }

  Result<pb::UsageReport> report(const pb::UsageQuery& query, Time now) override {
    return in_transaction<pb::UsageReport>([&] { return make_report(history_, query, now); });
  }

  Result<pb::WorkReport> work_report(const pb::WorkQuery& query, Time now) override {
    return in_transaction<pb::WorkReport>([&] { return make_work_report(history_, query, now); });
  }

 private:
  template <typename Report>
  Result<Report> in_transaction(const std::function<Result<Report>()>& make) {
    Report made;
    ALLOT_TRY(
        history_.transact([&] { return make().map([&](Report report) { made = std::move(report); }); }));
    return made;
  }

  sql::Database history_;
};

}  // namespace

Result<std::unique_ptr<HistoryReader>> HistoryReader::open(const Location& location) {
  ALLOT_ASSIGN(sql::Database history, open_history(location, sql::Access::read));
  return std::make_unique<SqlHistoryReader>(std::move(history));
}

}  // namespace allot::store
