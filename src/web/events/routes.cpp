// /allot/v1/events: the stream as Server-Sent Events. See docs/events.md.

#include "web/events/routes.h"

#include "base/text.h"
#include "model/events/event.h"
#include "model/events/query.h"
#include "web/faults.h"

namespace allot::web {
namespace {

constexpr std::string_view kEventsPath = "/allot/v1/events";
constexpr unsigned kGone = 410;

// Only a write that fails shows that the client has gone.
constexpr Duration kHeartbeat{5000};

constexpr Parameter kEventParameters[] = {
    {"cursor", "Begin after the event that had this id, or at `oldest`. Last-Event-ID overrides it."},
    {"job", "Only these jobs, arrays or tasks"},
    {"user", "Only the jobs of these users, by name or uid"},
    {"kind", "Only these of job, node and reservation"},
};

Result<pb::EventQuery> read_query(const Exchange& exchange) {
  pb::EventQuery query;
  if (const auto jobs = exchange.parameter("job")) ALLOT_TRY(model::add_event_jobs(query, *jobs));
  if (const auto users = exchange.parameter("user")) ALLOT_TRY(model::add_event_users(query, *users));
  if (const auto kinds = exchange.parameter("kind")) ALLOT_TRY(model::add_event_kinds(query, *kinds));
  if (const auto cursor = exchange.parameter("cursor")) query.set_cursor(*cursor);
  if (const auto last = exchange.request().header("Last-Event-ID"); last && !last->empty())
    query.set_cursor(std::string(*last));
  return query;
}

Result<pb::EventPage> ask_for_events(Exchange& exchange, const pb::EventQuery& query) {
  ALLOT_ASSIGN(const pb::Reply reply, exchange.controller().call(model::event_request(query)));
  return model::event_page_in(reply);
}

// An id without data moves the client's cursor on, and is no event.
Result<> send_page(http::Response& response, const pb::EventPage& page) {
  for (const pb::Event& event : page.events())
    ALLOT_TRY(response.write(fmt::format("id: {}\ndata: {}\n\n", event.cursor(), model::event_json(event))));
  if (page.events().empty()) ALLOT_TRY(response.write(fmt::format(": heartbeat\nid: {}\n\n", page.cursor())));
  return response.flush();
}

Result<> serve_events(Exchange& exchange) {
  http::Response& response = exchange.response();
  ALLOT_ASSIGN(pb::EventQuery query, read_query(exchange));
  Result<pb::EventPage> page = ask_for_events(exchange, query);
  ALLOT_TRY(page);
  if (page->has_loss()) {
    response.set_status(kGone);
    return exchange.send(kJsonType, error_body({Fault::other, page->loss()}, kEventsPath));
  }
  response.set_header("Content-Type", "text/event-stream");
  response.set_header("X-Accel-Buffering", "no");  // Or nginx holds events back.
  if (exchange.request().method == "HEAD") return {};
  query.set_wait_ms(static_cast<std::uint32_t>(kHeartbeat.count()));
  while (page && !page->has_loss()) {
    ALLOT_TRY(send_page(response, *page));
    query.set_cursor(page->cursor());
    page = ask_for_events(exchange, query);
  }
  const Error cause = page ? Error{Fault::other, page->loss()} : page.error();
  return response.write(fmt::format("event: error\ndata: {}\n\n", trim(error_body(cause, kEventsPath))));
}

constexpr Route kEventRoutes[] = {
    {.method = "GET",
     .path = kEventsPath,
     .serve = serve_events,
     .summary = "Changes of state, as Server-Sent Events",
     .parameters = kEventParameters},
};

}  // namespace

Routes event_routes() { return kEventRoutes; }

}  // namespace allot::web
