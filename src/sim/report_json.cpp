#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/measures.h"
#include "sim/report.h"

namespace allot::sim {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value, int decimals) {
  const double scale = std::pow(10, decimals);
  return std::nearbyint(value * scale) / scale;
}

Json value_as_json(std::optional<double> value, Unit unit) {
  if (!value) return nullptr;
  switch (unit) {
    case Unit::hours:
    case Unit::mean_seconds: return rounded(*value, 1);
    case Unit::ratio: return rounded(*value, 3);
    case Unit::share: return rounded(*value, 4);
    case Unit::jobs:
    case Unit::seconds: break;
  }
  return std::llround(*value);
}

void add_figures(const Figures& figures, Scope scope, Json& object) {
  for (const Measure& measure : measures()) {
    if (measure.scope <= scope) object[measure.key] = value_as_json(measure.of(figures), measure.unit);
  }
}

void add_skipped(const Trace& trace, Json& object) {
  Json causes = Json::object();
  std::size_t rows = 0;
  for (const auto& [cause, count] : trace.skipped) {
    causes[cause] = count;
    rows += count;
  }
  object["skipped"] = rows;
  object["skipped_by_cause"] = std::move(causes);
}

Json groups_as_json(const std::map<std::string, Figures>& groups, Scope scope = Scope::comparisons) {
  Json list = Json::array();
  for (const auto& [name, figures] : groups) {
    Json group{{"name", name}};
    add_figures(figures, scope, group);
    list.push_back(std::move(group));
  }
  return list;
}

Json summary_as_json(const Summary& summary) {
  Json object{{"config", summary.name}, {"span", summary.span.count()}};
  add_figures(summary.overall, Scope::comparisons, object);
  object["users"] = groups_as_json(summary.by_user);
  object["partitions"] = groups_as_json(summary.by_partition);
  object["accounts"] = groups_as_json(summary.by_account, Scope::accounts);
  Json& setbacks = object["not_run"] = Json::array();
  for (const Setback& setback : summary.setbacks) {
    setbacks.push_back({{"outcome", fate_name(setback.fate)},
                        {"cause", setback.cause},
                        {"jobs", setback.jobs},
                        {"first_job", setback.first_job},
                        {"first_detail", setback.first_detail}});
  }
  return object;
}

// A name in a trace need not be UTF-8.
std::string one_line(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string policy_as_json(const Trace& trace, const Summary& summary) {
  Json object{{"policy", summary.name}, {"processors", *trace.processors}};
  add_figures(summary.overall, Scope::everywhere, object);
  add_skipped(trace, object);
  return one_line(object);
}

std::string comparison_as_json(const Trace& trace, std::span<const Summary> summaries) {
  Json object{{"jobs", trace.jobs.size()}};
  add_skipped(trace, object);
  Json& recorded = object["recorded"];
  const Figures real{.waits = recorded_waits(trace)};
  for (const Measure& measure : measures()) {
    const auto value = measure.of(real);
    if (value && measure.is_wait()) recorded[measure.key] = value_as_json(value, measure.unit);
  }
  Json& configs = object["configs"];
  for (const Summary& summary : summaries) configs.push_back(summary_as_json(summary));
  return one_line(object);
}

}  // namespace allot::sim
