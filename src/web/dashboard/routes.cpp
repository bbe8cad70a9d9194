#include "web/dashboard/routes.h"

#include "base/text.h"
#include "web/dashboard/files.h"
#include "web/dashboard/pages.h"

namespace allot::web {
namespace dashboard {
namespace {

constexpr unsigned kNotModified = 304;

// A browser asks each time whether its copy still holds, and so never runs one release's page on another's.
Result<> send_file(Exchange& exchange, std::string_view type, std::string_view bytes) {
  const std::string tag = fmt::format("\"{:x}\"", std::hash<std::string_view>{}(bytes));
  exchange.response().set_header("ETag", tag);
  exchange.response().set_header("Cache-Control", "no-cache");
  if (exchange.request().header("If-None-Match") != tag) return exchange.send(type, bytes);
  exchange.response().set_status(kNotModified);
  return {};
}

constexpr Route file_route(std::string_view path, Result<> (*serve)(Exchange&)) {
  return {.method = "GET", .path = path, .serve = serve, .access = Access::public_};
}

// Whether an answer depends on more of who asks than PrivateData does: on their groups, or on what they own.
enum class Audience { shared, personal };

Result<> send_page(Exchange& exchange, Result<Json> (*make)(Exchange&), Audience audience) {
  const http::Request& request = exchange.request();
  const Json asker = audience == Audience::personal ? Json(raw(exchange.visitor().uid)) : Json();
  const std::vector<std::uint8_t> key = Json::to_cbor(Json::array({request.path, request.query, asker}));
  return exchange.send_shared(std::string(key.begin(), key.end()), [&]() -> Result<std::string> {
    ALLOT_ASSIGN(const Json page, make(exchange));
    return json_text(page);
  });
}

constexpr Parameter kJobListParameters[] = {
    {"state", "states, as squeue takes them"},
    {"user", "a name or a uid"},
    {"partition", "a partition"},
    {"account", "an account"},
    {"name", "a job's whole name"},
    {"node", "a host list"},
    {"cursor", "the `next` of the page before"},
};
constexpr Parameter kNodeListParameters[] = {
    {"name", "part of a name"},
    {"node", "a host list"},
    {"partition", "a partition"},
    {"condition", "one of the map's conditions"},
    {"cursor", "the `next` of the page before"},
};
constexpr Parameter kPlanParameters[] = {
    {"partition", "a partition"},
    {"hours", "how far to look ahead"},
    {"cursor", "the first node to show"},
};

constexpr Route kDashboardRoutes[] = {
    file_route("/", [](Exchange& each) { return send_file(each, "text/html; charset=utf-8", page_file()); }),
    file_route(
        "/dashboard.js",
        [](Exchange& each) { return send_file(each, "text/javascript; charset=utf-8", script_file()); }),
    file_route("/dashboard.css",
               [](Exchange& each) { return send_file(each, "text/css; charset=utf-8", style_file()); }),
    file_route("/icon.svg", [](Exchange& each) { return send_file(each, "image/svg+xml", icon_file()); }),
    {.method = "GET",
     .path = "/allot/v1/jobs",
     .serve =
         [](Exchange& each) {
           return send_page(each, job_list,
                            each.visitor().is_operator ? Audience::shared : Audience::personal);
         },
     .parameters = kJobListParameters},
    {.method = "GET",
     .path = "/allot/v1/jobs/{id}",
     .serve = [](Exchange& each) { return send_page(each, job_page, Audience::personal); }},
    {.method = "GET",
     .path = "/allot/v1/node-map",
     .serve = [](Exchange& each) { return send_page(each, node_map, Audience::shared); }},
    {.method = "GET",
     .path = "/allot/v1/nodes",
     .serve = [](Exchange& each) { return send_page(each, node_list, Audience::shared); },
     .parameters = kNodeListParameters},
    {.method = "GET",
     .path = "/allot/v1/plan",
     .serve = [](Exchange& each) { return send_page(each, plan, Audience::shared); },
     .parameters = kPlanParameters},
};

}  // namespace

Result<std::optional<std::uint64_t>> number_parameter(const Exchange& exchange, std::string_view name) {
  const std::optional<std::string> text = exchange.parameter(name);
  if (!text) return std::nullopt;
  const auto number = parse_number<std::uint64_t>(*text);
  if (!number) return fail("{} must be a whole number", name);
  return number;
}

}  // namespace dashboard

Routes dashboard_routes() { return dashboard::kDashboardRoutes; }

}  // namespace allot::web
