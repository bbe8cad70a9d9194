#include "work/report.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace allot::work {
namespace {

bool has_parts(const pb::WorkReport::Row& row, int parts) {
  const std::size_t percentiles = row.waits().jobs() == 0 ? 0 : kPercentileNames.size();
  return row.parts_size() == parts && std::cmp_equal(row.waits().percentile_ms_size(), percentiles);
}

bool is_well_formed(const pb::WorkReport& report) {
  const auto is_whole = [](const auto& row) { return has_parts(row, pb::WorkReport::UNKNOWN + 1); };
  return has_parts(report.total(), pb::WorkReport::Part_ARRAYSIZE) &&
         std::ranges::all_of(report.rows(), is_whole) && (!report.has_others() || is_whole(report.others()));
}

}  // namespace

pb::WorkQuery usual_query() {
  pb::WorkQuery query;
  query.set_by_account(true);
  query.set_by_user(true);
  return query;
}

Result<> choose_resource(pb::WorkQuery& query, std::string_view name) {
  const auto* const found = std::ranges::find(kResourceNames, to_lower(name), &ResourceName::key);
  if (found == kResourceNames.end()) return fail("the resource is cpu, gpu or memory, and not '{}'", name);
  query.set_resource(static_cast<pb::WorkQuery::Resource>(found - kResourceNames.begin()));
  return {};
}

Result<> choose_grouping(pb::WorkQuery& query, std::string_view names) {
  query.clear_by_account();
  query.clear_by_user();
  for (const std::string_view name : split(names, ',')) {
    const bool is_account = equals_any_case(name, "account");
    if (!is_account && !equals_any_case(name, "user"))
      return fail("a report is by account, user or account,user, and not by '{}'", names);
    is_account ? query.set_by_account(true) : query.set_by_user(true);
  }
  return {};
}

Result<CsvTable> choose_table(std::string_view name) {
  if (name == "parts") return CsvTable::parts;
  if (name == "jobs") return CsvTable::jobs;
  return fail("the table is parts or jobs, and not '{}'", name);
}

Result<Report> ask_for_report(model::Asker& controller, const pb::WorkQuery& query) {
  pb::Request request;
  request.set_work_query(query.SerializeAsString());
  ALLOT_ASSIGN(const pb::Reply reply, controller.call(std::move(request)));
  Report report{.cluster = reply.cluster()};
  if (!report.work.ParseFromString(reply.work_report()) || !is_well_formed(report.work))
    return fail("the controller's report cannot be read");
  return report;
}

std::int64_t sum_of(const pb::WorkReport::Row& row) {
  return std::accumulate(row.parts().begin(), row.parts().end(), std::int64_t{0});
}

std::optional<double> efficiency_of(const pb::WorkReport::Row& row) {
  const std::int64_t used = row.parts(pb::WorkReport::USED);
  const std::int64_t measured = used + row.parts(pb::WorkReport::IDLE);
  if (measured == 0) return std::nullopt;
  return static_cast<double>(used) / static_cast<double>(measured);
}

}  // namespace allot::work
