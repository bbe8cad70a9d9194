// The report on useful work, and a job's efficiency. docs/useful-work.md describes both.

#include "web/work/routes.h"

#include "base/text.h"
#include "work/efficiency.h"
#include "work/report.h"

namespace allot::web {
namespace {

constexpr Parameter kReportParameters[] = {
    {"from", "The period's start, in seconds since the epoch. By default a week before its end."},
    {"until", "Its end. By default now."},
    {"resource", "cpu, gpu or memory"},
    {"by", "account, user or account,user"},
    {"format", "json or csv"},
    {"table", "Of CSV: parts or jobs"},
};

Result<std::int64_t> read_epoch_ms(std::string_view name, const std::string& text) {
  const auto seconds = parse_number<std::uint32_t>(text);
  if (!seconds) return fail("{} must be whole seconds since the epoch, and not '{}'", name, text);
  return std::int64_t{*seconds} * 1000;
}

Result<pb::WorkQuery> read_work_query(const Exchange& exchange) {
  pb::WorkQuery query = work::usual_query();
  if (const auto text = exchange.parameter("from"))
    ALLOT_TRY(read_epoch_ms("from", *text).map([&](std::int64_t ms) { query.set_from_ms(ms); }));
  if (const auto text = exchange.parameter("until"))
    ALLOT_TRY(read_epoch_ms("until", *text).map([&](std::int64_t ms) { query.set_until_ms(ms); }));
  if (const auto name = exchange.parameter("resource")) ALLOT_TRY(work::choose_resource(query, *name));
  if (const auto names = exchange.parameter("by")) ALLOT_TRY(work::choose_grouping(query, *names));
  return query;
}

Result<> serve_report(Exchange& exchange) {
  ALLOT_ASSIGN(const pb::WorkQuery query, read_work_query(exchange));
  const auto ask = [&] { return work::ask_for_report(exchange.controller(), query); };
  const std::string format = exchange.parameter("format").value_or("json");
  if (format == "json") {
    if (exchange.parameter("table")) return fail("table goes with format=csv");
    return exchange.send_shared("report " + query.SerializeAsString(), [&] {
      return ask().map([](const work::Report& report) { return work::to_json(report); });
    });
  }
  if (format != "csv") return fail("the format is json or csv, and not '{}'", format);
  ALLOT_ASSIGN(const work::CsvTable table, work::choose_table(exchange.parameter("table").value_or("parts")));
  ALLOT_ASSIGN(const work::Report report, ask());
  exchange.response().set_header("Content-Disposition", "attachment; filename=\"useful-work.csv\"");
  return exchange.send("text/csv; charset=utf-8", work::to_csv(report, table));
}

Result<> serve_efficiency(Exchange& exchange) {
  ALLOT_ASSIGN(const work::Efficiency run,
               work::ask_for_efficiency(exchange.controller(), exchange.part("id")));
  return exchange.send(kJsonType, work::to_json(run));
}

constexpr Route kWorkRoutes[] = {
    {.method = "GET",
     .path = "/allot/v1/report",
     .serve = serve_report,
     .id = "allot_v1_get_report",
     .summary = "What became of a period's capacity",
     .parameters = kReportParameters},
    {.method = "GET",
     .path = "/allot/v1/jobs/{id}/efficiency",
     .serve = serve_efficiency,
     .id = "allot_v1_get_job_efficiency",
     .summary = "What a job used of what it held, and the request that would have fitted"},
};

}  // namespace

Routes work_routes() { return kWorkRoutes; }

}  // namespace allot::web
