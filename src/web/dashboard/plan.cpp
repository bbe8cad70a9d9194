#include <array>

#include "plan.pb.h"
#include "web/dashboard/pages.h"

namespace allot::web::dashboard {
namespace {

using Stay = pb::Plan::Stay;

constexpr std::uint64_t kMostHoursAhead = 24 * 366;

Json stays_of(const google::protobuf::RepeatedPtrField<Stay>& stays) {
  constexpr std::array<std::string_view, Stay::Kind_ARRAYSIZE> kKinds{"started", "planned", "reservation",
                                                                      "maintenance"};
  Json list = Json::array();
  for (const Stay& stay : stays) {
    list.push_back({{"kind", kKinds.at(stay.kind())},
                    {"from", seconds_if(true, stay.from_ms())},
                    {"until", seconds_if(stay.has_until_ms(), stay.until_ms())},
                    {"job", text_if_any(stay.job())},
                    {"name", text_if_any(stay.name())},
                    {"user", text_if_any(stay.user())},
                    {"node_count", stay.has_node_count() ? Json(stay.node_count()) : Json()},
                    {"first_node", text_if_any(stay.first_node())}});
  }
  return list;
}

Json calendar_of(const pb::Plan::Node& node) {
  Json claims = Json::array();
  for (const pb::Plan::Claim& claim : node.claims())
    claims.push_back({{"stay", claim.stay()}, {"cpus", claim.cpus()}});
  return {{"name", node.name()},
          {"cpus", node.cpus()},
          {"is_usable", node.is_usable()},
          {"claims", std::move(claims)},
          {"has_more", node.has_more()}};
}

}  // namespace

Result<Json> plan(Exchange& exchange) {
  pb::PlanQuery query;
  if (const auto partition = exchange.parameter("partition")) query.set_partition(*partition);
  if (const auto node = exchange.parameter("cursor")) query.set_from_node(*node);
  ALLOT_ASSIGN(const std::optional<std::uint64_t> hours, number_parameter(exchange, "hours"));
  if (hours > kMostHoursAhead) return fail("hours may be {} at most", kMostHoursAhead);
  if (hours) query.set_until_ms(to_ms(wall_clock() + std::chrono::hours{static_cast<int>(*hours)}));
  pb::Request request;
  request.set_plan_query(query.SerializeAsString());
  ALLOT_ASSIGN(const pb::Reply reply, exchange.controller().call(std::move(request)));
  pb::Plan found;
  if (!found.ParseFromString(reply.plan())) return fail("unreadable reply");

  Json nodes = Json::array();
  for (const pb::Plan::Node& node : found.nodes()) nodes.push_back(calendar_of(node));
  return Json{{"now", seconds_if(true, reply.now_ms())},
              {"stays", stays_of(found.stays())},
              {"nodes", std::move(nodes)},
              {"node_count", found.node_count()},
              {"next", text_if_any(found.next_node())},
              {"starts", stays_of(found.starts())},
              {"reservations", stays_of(found.reservations())}};
}

}  // namespace allot::web::dashboard
