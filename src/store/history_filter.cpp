#include "store/history_filter.h"

#include <algorithm>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"
#include "model/job_facts.h"
#include "store/name_set.h"
#include "store/postgres.h"

namespace allot::store {
namespace {

constexpr std::size_t kFilterValues = 10'000;

// In these conditions the window runs from ?1 to ?2.
constexpr std::size_t kWindowParameters = 2;
constexpr std::string_view kNotYetEnded = "(span = 0 OR end_ms >= ?1)";

// The default is the one that sacct shows for a job that named none.
constexpr std::string_view kAccount = "coalesce(account, CASE WHEN uid = 0 THEN 'root' END)";

std::string was_in_state(pb::JobState state) {
  switch (state) {
    case pb::PENDING: return "eligible_ms <= ?2 AND coalesce(start_ms >= ?1, TRUE)";
    case pb::RUNNING: return "start_ms <= ?2";
    case pb::SUSPENDED: return "start_ms <= ?2 AND (state = 'SUSPENDED' OR suspended_ms > 0)";
    default: return fmt::format("state = '{}' AND end_ms <= ?2", model::state_name(state));
  }
}

std::string was_in_window(const pb::JobFilter& filter) {
  // A job that is asked for by its id is shown even if it has not become eligible.
  if (filter.states().empty()) return filter.jobs().empty() ? "eligible_ms <= ?2" : "submit_ms <= ?2";
  std::set<std::string> choices;
  for (const int state : filter.states()) choices.insert(was_in_state(static_cast<pb::JobState>(state)));
  return fmt::format("({})", join(choices, " OR "));
}

}  // namespace

Result<> HistoryFilter::build(const pb::HistoryQuery& query, Window window) {
  const pb::JobFilter& filter = query.filter();
  parameters_ = {window.from_ms, window.until_ms};
  condition_ = kNotYetEnded;
  require(was_in_window(filter));
  require_one_of("uid", filter.uids());
  require_one_of("gid", filter.gids());
  require_one_in_any_case("name", filter.names());
  require_one_in_any_case(kAccount, filter.accounts());
  require_one_of("coalesce(association_id, 0)", query.association_ids());
  require_any_item("coalesce(started_qos, qos, 'normal')", {filter.qos().begin(), filter.qos().end()}, ',');
  require_one_in_any_case("coalesce(wckey, '')", filter.wckeys());
  require_one_of("reservation", filter.reservations());
  require_any_item("partition", {filter.partitions().begin(), filter.partitions().end()}, ',');
  require_any_item("licenses", {filter.licenses().begin(), filter.licenses().end()}, ':');
  if (!filter.nodes().empty()) ALLOT_TRY(require_any_node(filter.nodes()));
  if (query.has_visibility()) require_visible(query.visibility());
  if (parameters_.size() > kFilterValues + kWindowParameters) {
    return fail("a history query may list at most {} users, names and the like", kFilterValues);
  }
  return {};
}

std::string HistoryFilter::parameter(sql::Value value) {
  parameters_.push_back(value);
  return fmt::format("?{}", parameters_.size());
}

void HistoryFilter::require(std::string_view condition) { condition_.append(" AND ").append(condition); }

void HistoryFilter::require(std::string_view column, Test test, std::string_view unless) {
  tested_columns_ += fmt::format(", {}, {}", unless, column);
  tests_.push_back(std::move(test));
}

bool HistoryFilter::passes_tests(const sql::Rows& row, int first_column) const {
  for (int waiver = first_column; const Test& test : tests_) {
    if (row.integer(waiver) == 0 && !test(row.bytes(waiver + 1))) return false;
    waiver += 2;
  }
  return true;
}

template <typename List>
void HistoryFilter::require_one_of(std::string_view expression, const List& values) {
  if (values.empty()) return;
  std::vector<std::string> places;
  places.reserve(values.size());
  for (const auto& value : values) places.push_back(parameter(value));
  require(fmt::format("{} IN ({})", expression, join(places)));
}

template <typename List>
void HistoryFilter::require_one_in_any_case(std::string_view expression, const List& values) {
  std::vector<std::string_view> lowered;
  for (const std::string& value : values) {
    lowered.push_back(texts_.emplace_back(to_lower(value)));
    // A row that has been restored from PostgreSQL keeps the form that it had there.
    if (std::string fit = sql::fit_for_postgres(lowered.back()); fit != lowered.back())
      lowered.push_back(texts_.emplace_back(std::move(fit)));
  }
  require_one_of(fmt::format("lower({})", expression), lowered);
}

// The column is a comma-separated list, in which an item's name stops at `item_end`.
void HistoryFilter::require_any_item(std::string_view column, std::vector<std::string> wanted,
                                     char item_end) {
  if (wanted.empty()) return;
  for (std::string& name : wanted) name = to_lower(name);
  std::ranges::sort(wanted);
  require(column, [wanted = std::move(wanted), item_end](std::string_view list) {
    return std::ranges::any_of(split_list(list), [&](std::string_view item) {
      return std::ranges::binary_search(wanted, to_lower(item.substr(0, item.find(item_end))));
    });
  });
}

void HistoryFilter::require_visible(const pb::Visibility& visibility) {
  require(
      kAccount,
      [names = NameSet(visibility.accounts())](std::string_view account) { return names.contains(account); },
      visibility.has_uid() ? fmt::format("uid = {}", visibility.uid()) : "FALSE");
}

Result<> HistoryFilter::require_any_node(std::string_view list) {
  ALLOT_ASSIGN(std::vector<std::string> wanted, expand_hostlist(list));
  std::ranges::sort(wanted);
  require("nodes", [wanted = std::move(wanted)](std::string_view held) {
    const auto names = expand_hostlist(held);
    return names && std::ranges::any_of(*names, [&](const std::string& name) {
             return std::ranges::binary_search(wanted, name);
           });
  });
  return {};
}

}  // namespace allot::store
