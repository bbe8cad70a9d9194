// The numbers of the dashboard's first page. What PrivateData hides is null, or covers one's own jobs alone.

#include <algorithm>

#include "web/json.h"
#include "web/metrics/counts.h"
#include "web/metrics/routes.h"

namespace allot::web {
namespace {

struct Sight {
  bool all_jobs = false;
  bool nodes = false;
};

void add_queue(const QueueCounts& queue, Json& overview) {
  overview["counted"] = queue.counted;
  for (const std::string_view state : QueueCounts::kStates) {
    std::uint64_t total = 0;
    for (const auto& [partition, states] : queue.partitions) {
      if (const auto found = states.find(std::string(state)); found != states.end()) total += found->second;
    }
    overview["jobs"][std::string(state)] = total;
  }
  std::vector<std::pair<std::string, std::uint64_t>> reasons(queue.reasons.begin(), queue.reasons.end());
  std::ranges::stable_sort(reasons, std::greater(), [](const auto& each) { return each.second; });
  Json& listed = overview["reasons"] = Json::array();
  for (const auto& [reason, jobs] : reasons) listed.push_back({{"reason", reason}, {"jobs", jobs}});
}

// The last sample is the present.
Json series_json(const std::vector<Load>& samples, Sight sight) {
  const auto column = [&](const auto& value) {
    Json values = Json::array();
    for (const Load& sample : samples) values.push_back(value(sample));
    return values;
  };
  Json series{{"times", column([](const Load& each) { return whole_seconds(each.time).count(); })},
              {"running", sight.all_jobs ? column([](const Load& each) { return each.running; }) : Json()},
              {"pending", sight.all_jobs ? column([](const Load& each) { return each.pending; }) : Json()},
              {"resources", nullptr}};
  if (!sight.nodes) return series;
  for (const auto& resource : samples.back().resources) {
    series["resources"][resource.first] = column([&](const Load& sample) {
      const auto found = sample.resources.find(resource.first);
      if (found == sample.resources.end() || found->second.capacity == 0) return Json();
      const std::uint64_t in_ten_thousand = found->second.allocated * 10'000 / found->second.capacity;
      return Json(static_cast<double>(in_ten_thousand) / 10'000);
    });
  }
  return series;
}

Result<std::string> make_overview(Exchange& exchange, bool spans_day) {
  Service& service = exchange.service();
  const Backend::Facts facts = service.backend().facts();
  const bool sees_all = exchange.visitor().sees_all;
  const Sight sight{sees_all || !facts.hidden.jobs, sees_all || !facts.hidden.nodes};
  ALLOT_ASSIGN(const QueueCounts queue, count_queue(exchange, sight.all_jobs));
  ALLOT_ASSIGN(const Load load, service.backend().load());

  Json overview{{"cluster", facts.cluster}, {"now", whole_seconds(load.time).count()}};
  add_queue(queue, overview);
  overview["nodes"] = nullptr;
  overview["resources"] = nullptr;
  if (sight.nodes) {
    ALLOT_ASSIGN(const NodeCounts nodes, count_nodes(exchange.controller()));
    overview["nodes"] = nodes.states;
    for (const auto& [name, amounts] : load.resources)
      overview["resources"].push_back(
          {{"name", name}, {"total", amounts.capacity}, {"allocated", amounts.allocated}});
  }
  std::vector<Load> samples = spans_day ? service.trend().last_day() : service.trend().last_hour();
  std::erase_if(samples,
                [&](const Load& each) { return whole_seconds(each.time) >= whole_seconds(load.time); });
  samples.push_back(load);
  overview["series"] = series_json(samples, sight);
  return json_text(overview);
}

}  // namespace

Result<> serve_overview(Exchange& exchange) {
  const std::string span = exchange.parameter("span").value_or("hour");
  if (span != "hour" && span != "day") return fail("span is hour or day");
  return exchange.send_shared(span, [&] { return make_overview(exchange, span == "day"); });
}

}  // namespace allot::web
