// Controllers, nodes, partitions, reservations, licences and shares.

#include "api/slurm/cluster.h"

#include "api/requests/requests.h"
#include "api/slurm/nodes.h"
#include "api/slurm/partitions.h"
#include "api/slurm/shares.h"
#include "api/slurm/statistics.h"
#include "base/text.h"
#include "cli/slurm/view/reservation_view.h"
#include "cli/slurm/view/share_view.h"
#include "web/reply/reply.h"
#include "web/slurm/query.h"
#include "web/slurm/routes.h"

namespace allot::web {
namespace {

namespace slurm = api::slurm;

Result<> get_ping(Exchange& exchange) {
  ALLOT_ASSIGN(const slurm::Pings pings, slurm::ping(exchange.controller()));
  return send_reply(exchange, slurm::kPingsReply, pings);
}

Result<> get_diag(Exchange& exchange) {
  pb::Request request;
  request.mutable_diagnostics_query();
  ALLOT_ASSIGN(const pb::Reply reply, exchange.controller().call(std::move(request)));
  pb::Diagnostics found;
  if (!found.ParseFromString(reply.diagnostics())) return fail("unreadable reply");
  return send_reply(exchange, slurm::kStatisticsReply, {found, from_ms(reply.now_ms())});
}

Result<> reconfigure(Exchange& exchange) {
  pb::Request request;
  request.mutable_reconfigure();
  ALLOT_ASSIGN(const pb::Reply reply, exchange.controller().call(std::move(request)));
  const auto& warnings = reply.reconfigured().warnings();
  return send_done(exchange, {warnings.begin(), warnings.end()});
}

Result<> get_licenses(Exchange& exchange) {
  return send_reply(exchange, slurm::kLicensesReply, {exchange.controller()});
}

Result<> get_shares(Exchange& exchange) {
  const std::string accounts = exchange.parameter("accounts").value_or("");
  const std::string users = exchange.parameter("users").value_or("");
  pb::ShareQuery query;
  for (const std::string_view name : split_list(accounts)) query.add_accounts(std::string(name));
  for (const std::string_view name : split_list(users)) query.add_users(std::string(name));
  query.set_all_users(query.users().empty());
  query.set_with_tres(true);
  ALLOT_ASSIGN(const auto pages, cli::view::load_shares(exchange.controller(), query));
  return send_reply(exchange, slurm::kSharesReply, pages);
}

Result<> send_nodes(Exchange& exchange, std::optional<std::string> names) {
  ALLOT_ASSIGN(const ShowFlags flags, read_show_flags(exchange));
  return send_reply(exchange, slurm::kNodesReply, {exchange.controller(), std::move(names), flags.future});
}

Result<> list_nodes(Exchange& exchange) { return send_nodes(exchange, std::nullopt); }
Result<> get_node(Exchange& exchange) {
  return or_not_found(exchange, Fault::invalid_node_name, send_nodes(exchange, exchange.part("node_name")));
}

Result<> change_nodes(Exchange& exchange, const std::string& in_path) {
  pb::Request request;
  pb::NodeUpdate& update = *request.mutable_node_update();
  ALLOT_ASSIGN(update,
               read_body(exchange).and_then(api::requests::read_node_update).map_error(as_bad_request));
  if (update.nodes().empty()) update.set_nodes(in_path);
  if (update.nodes().empty()) return fail("name is required");
  if (!in_path.empty() && update.nodes() != in_path) return fail("name: the path names another node");
  ALLOT_TRY(exchange.controller().call(std::move(request)));
  return send_done(exchange);
}

Result<> update_nodes(Exchange& exchange) { return change_nodes(exchange, ""); }
Result<> update_node(Exchange& exchange) {
  return or_not_found(exchange, Fault::invalid_node_name, change_nodes(exchange, exchange.part("node_name")));
}

Result<> list_partitions(Exchange& exchange) {
  ALLOT_ASSIGN(const ShowFlags flags, read_show_flags(exchange));
  return send_reply(exchange, slurm::kPartitionsReply, {exchange.controller(), std::nullopt, flags.all});
}

Result<> get_partition(Exchange& exchange) {
  ALLOT_ASSIGN(const ShowFlags flags, read_show_flags(exchange));
  const slurm::Partitions wanted{exchange.controller(), exchange.part("partition_name"), flags.all};
  return or_not_found(exchange, Fault::invalid_partition,
                      send_reply(exchange, slurm::kPartitionsReply, wanted));
}

Result<> list_reservations(Exchange& exchange) {
  return send_reply(exchange, slurm::kReservationsReply, {exchange.controller()});
}

Result<> get_reservation(Exchange& exchange) {
  const slurm::Named wanted{exchange.controller(), exchange.part("reservation_name")};
  return or_not_found(exchange, Fault::invalid_reservation,
                      send_reply(exchange, slurm::kReservationsReply, wanted));
}

using Names = std::vector<std::string>;

constexpr api::Field<std::string> kBookedFields[] = {
    {"name", api::kText, "As given, or as chosen for it",
     [](const std::string& name, api::Out out) { out(name); }},
};
constexpr api::Shape<std::string> kBooked{"reservation_name", kBookedFields};
constexpr api::Schema kBookedList = api::list_of(kBooked);

constexpr api::Field<Names> kBookingsFields[] = {
    {"reservations", kBookedList, "Those that were made or changed",
     [](const Names& names, api::Out out) { out.each(kBooked, names); }},
};
constexpr api::Shape<Names> kBookingsReply = api::reply("openapi_reservation_mod_resp", kBookingsFields);

Result<Names> reservation_names(Exchange& exchange) {
  ALLOT_ASSIGN(const auto reservations, cli::view::load_reservations(exchange.controller()));
  Names names;
  for (const cli::view::ReservationView& each : reservations) names.push_back(each.record.name());
  return names;
}

Result<> book(Exchange& exchange, std::span<const pb::ReservationChange> changes) {
  for (const pb::ReservationChange& change : changes)
    ALLOT_TRY(api::requests::check_members(change, exchange.visitor().is_operator).map_error(as_bad_request));
  Names done;
  for (const pb::ReservationChange& change : changes) {
    pb::Request request;
    *request.mutable_reservation_change() = change;
    Result<pb::Reply> reply = exchange.controller().call(std::move(request));
    if (!reply && !done.empty())
      reply.error().message += fmt::format("; those before it stand: {}", join(done));
    if (!reply) return Failed(reply.error());
    done.push_back(change.has_name() ? change.name() : reply->reservation_name());
  }
  return send_reply(exchange, kBookingsReply, done);
}

Result<> post_reservation(Exchange& exchange) {
  ALLOT_ASSIGN(const api::In body, read_body(exchange));
  ALLOT_ASSIGN(const Names existing, reservation_names(exchange));
  ALLOT_ASSIGN(const pb::ReservationChange change,
               api::requests::read_reservation(body, existing).map_error(as_bad_request));
  return book(exchange, {&change, 1});
}

Result<> post_reservations(Exchange& exchange) {
  ALLOT_ASSIGN(const api::In body, read_body(exchange));
  ALLOT_ASSIGN(Names existing, reservation_names(exchange));
  ALLOT_ASSIGN(const auto changes,
               api::requests::read_reservations(body, std::move(existing)).map_error(as_bad_request));
  return book(exchange, changes);
}

Result<> delete_reservation(Exchange& exchange) {
  pb::Request request;
  request.mutable_reservation_change()->set_verb(pb::PartitionChange::DELETE);
  request.mutable_reservation_change()->set_name(exchange.part("reservation_name"));
  const Result<pb::Reply> reply = exchange.controller().call(std::move(request));
  return reply ? send_done(exchange)
               : or_not_found(exchange, Fault::invalid_reservation, Failed(reply.error()));
}

constexpr Parameter kReservationParameters[] = {kUpdateTime};
constexpr Parameter kShareParameters[] = {
    {"accounts", "Only these, between commas"},
    {"users", "Only these, between commas"},
};

constexpr Route kClusterRoutes[] = {
    {"GET",
     "/slurm/v0.0.44/ping/",
     get_ping,
     "slurm_v0044_get_ping",
     "Say which controllers are up",
     {},
     nullptr,
     &slurm::kPingsReply},
    {"GET",
     "/slurm/v0.0.44/diag/",
     get_diag,
     "slurm_v0044_get_diag",
     "Get the controller's counters",
     {},
     nullptr,
     &slurm::kStatisticsReply},
    {"GET",
     "/slurm/v0.0.44/reconfigure/",
     reconfigure,
     "slurm_v0044_get_reconfigure",
     "Read the configuration again",
     {},
     nullptr,
     &api::kEnvelope},
    {"GET",
     "/slurm/v0.0.44/licenses/",
     get_licenses,
     "slurm_v0044_get_licenses",
     "List the licences",
     {},
     nullptr,
     &slurm::kLicensesReply},
    {"GET", "/slurm/v0.0.44/shares", get_shares, "slurm_v0044_get_shares", "Get the fair-share tree",
     kShareParameters, nullptr, &slurm::kSharesReply},
    {"GET", "/slurm/v0.0.44/nodes/", list_nodes, "slurm_v0044_get_nodes", "List the nodes", kShowParameters,
     nullptr, &slurm::kNodesReply},
    {"POST",
     "/slurm/v0.0.44/nodes/",
     update_nodes,
     "slurm_v0044_post_nodes",
     "Change some nodes",
     {},
     &api::requests::kNodeForm,
     &api::kEnvelope},
    {"GET", "/slurm/v0.0.44/node/{node_name}", get_node, "slurm_v0044_get_node", "Get a node",
     kShowParameters, nullptr, &slurm::kNodesReply},
    {"POST",
     "/slurm/v0.0.44/node/{node_name}",
     update_node,
     "slurm_v0044_post_node",
     "Change a node",
     {},
     &api::requests::kNodeForm,
     &api::kEnvelope},
    {"GET", "/slurm/v0.0.44/partitions/", list_partitions, "slurm_v0044_get_partitions",
     "List the partitions", kShowParameters, nullptr, &slurm::kPartitionsReply},
    {"GET", "/slurm/v0.0.44/partition/{partition_name}", get_partition, "slurm_v0044_get_partition",
     "Get a partition", kShowParameters, nullptr, &slurm::kPartitionsReply},
    {"GET", "/slurm/v0.0.44/reservations/", list_reservations, "slurm_v0044_get_reservations",
     "List the reservations", kReservationParameters, nullptr, &slurm::kReservationsReply},
    {"POST",
     "/slurm/v0.0.44/reservations/",
     post_reservations,
     "slurm_v0044_post_reservations",
     "Make or change some reservations",
     {},
     &api::requests::kBookingsForm,
     &kBookingsReply},
    {"POST",
     "/slurm/v0.0.44/reservation",
     post_reservation,
     "slurm_v0044_post_reservation",
     "Make or change a reservation",
     {},
     &api::requests::kBookingForm,
     &kBookingsReply},
    {"GET", "/slurm/v0.0.44/reservation/{reservation_name}", get_reservation, "slurm_v0044_get_reservation",
     "Get a reservation", kReservationParameters, nullptr, &slurm::kReservationsReply},
    {"DELETE",
     "/slurm/v0.0.44/reservation/{reservation_name}",
     delete_reservation,
     "slurm_v0044_delete_reservation",
     "Delete a reservation",
     {},
     nullptr,
     &api::kEnvelope},
};

}  // namespace

Routes slurm_cluster_routes() { return kClusterRoutes; }

}  // namespace allot::web
