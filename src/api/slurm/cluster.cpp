#include "api/slurm/cluster.h"

#include <algorithm>

#include "api/reply.h"
#include "api/slurm/common.h"
#include "base/text.h"
#include "cli/controllers.h"
#include "cli/slurm/view/node_view.h"
#include "cli/slurm/view/reservation_view.h"

namespace allot::api::slurm {
namespace {

using Resv = const pb::Reservation&;

void write_purge_time(Resv reservation, Out out) {
  if ((reservation.flags() & pb::Reservation::PURGE_COMP) == 0) return out(std::nullopt);
  out(std::chrono::seconds(std::chrono::minutes(reservation.purge_after_minutes())).count());
}

constexpr Field<pb::Reservation> kReservationFields[] = {
    {"name", kText, "Its name", [](Resv r, Out out) { out(r.name()); }},
    {"start_time", kLimit, "Of the present or the next occurrence",
     [](Resv r, Out out) { out(from_ms(r.start_ms())); }},
    {"end_time", kLimit, "Of that occurrence", [](Resv r, Out out) { out(from_ms(r.end_ms())); }},
    {"node_list", kText, "A host list", [](Resv r, Out out) { out(r.nodes()); }},
    {"node_count", kInteger, "Nodes that it holds", [](Resv r, Out out) { out(r.node_count()); }},
    {"core_count", kInteger, "Cores that it holds", [](Resv r, Out out) { out(r.core_count()); }},
    {"core_specializations", kAnyObjects, "Empty: cores are reserved by number, not by name", blank},
    {"tres", kText, "CPUs that it holds",
     [](Resv r, Out out) { out(r.cpus() == 0 ? "" : fmt::format("cpu={}", r.cpus())); }},
    {"licenses", kText, "Licences that it holds", [](Resv r, Out out) { out(r.licenses()); }},
    {"features", kText, "That its nodes must have", [](Resv r, Out out) { out(r.features()); }},
    {"partition", kText, "That its nodes come from", [](Resv r, Out out) { out(r.partition()); }},
    {"users", kText, "Who may use it", [](Resv r, Out out) { out(join(r.users())); }},
    {"groups", kText, "Who may use it", [](Resv r, Out out) { out(join(r.groups())); }},
    {"accounts", kText, "Who may use it", [](Resv r, Out out) { out(join(r.accounts())); }},
    {"flags", kReservationFlags, "Its flags", [](Resv r, Out out) { out.bits(r.flags()); }},
    {"purge_completed/time", kLimit, "Idle seconds after which it goes", write_purge_time},
    {"burst_buffer", kText, kLacking, blank},
    {"max_start_delay", kInteger, kLacking, blank},
    {"watts", kLimit, kLacking, blank},
};
constexpr Shape<pb::Reservation> kReservation{"reservation_info", kReservationFields};
constexpr Schema kReservationList = list_of(kReservation);

Result<> write_reservations(const Named& wanted, Out out) {
  ALLOT_ASSIGN(auto found, cli::view::load_reservations(wanted.controller));
  if (wanted.name) std::erase_if(found, [&](const auto& each) { return each.record.name() != *wanted.name; });
  if (wanted.name && found.empty()) return fail(Fault::invalid_reservation, "{}", *wanted.name);
  Items items = out.list();
  for (const cli::view::ReservationView& each : found) items.next()(kReservation, each.record);
  return {};
}

constexpr Field<Named> kReservationsFields[] = {
    {"reservations", kReservationList, "Those that the caller may see",
     [](const Named& wanted, Out out) { out.check(write_reservations(wanted, out)); }},
    kLastUpdate<Named>,
};

using License = pb::ClusterView::License;

constexpr Field<License> kLicenseFields[] = {
    {"LicenseName", kText, "Its name", [](const License& l, Out out) { out(l.name()); }},
    {"Total", kInteger, "For this cluster", [](const License& l, Out out) { out(l.total()); }},
    {"Used", kInteger, "Held by jobs", [](const License& l, Out out) { out(l.used()); }},
    {"Free", kInteger, "Held neither here nor elsewhere",
     [](const License& l, Out out) { out(cli::view::free_licenses(l)); }},
    {"Reserved", kInteger, "Held by reservations", [](const License& l, Out out) { out(l.reserved()); }},
    {"Remote", kBoolean, "A server counts it", [](const License& l, Out out) { out(l.has_remote()); }},
    {"LastConsumed", kInteger, "In use by that server's count",
     [](const License& l, Out out) { out(l.remote().last_consumed()); }},
    {"LastDeficit", kInteger, "Used elsewhere, of this cluster's share",
     [](const License& l, Out out) { out(l.remote().deficit()); }},
    {"LastUpdate", kInteger, "When that changed; 0 if it is local",
     [](const License& l, Out out) { out(from_ms(l.remote().updated_ms())); }},
    {"Nodes", kText, kLacking, blank},
};
constexpr Shape<License> kLicense{"license", kLicenseFields};
constexpr Schema kLicenseList = list_of(kLicense);

Result<> write_licenses(const Named& wanted, Out out) {
  ALLOT_ASSIGN(const pb::Reply reply, cli::view::load_cluster(wanted.controller));
  std::vector<License> found(reply.cluster_view().licenses().begin(), reply.cluster_view().licenses().end());
  if (wanted.name) std::erase_if(found, [&](const License& each) { return each.name() != *wanted.name; });
  if (wanted.name && found.empty()) return fail(Fault::invalid_license, "{}", *wanted.name);
  std::ranges::sort(found, {}, &License::name);
  out.each(kLicense, found);
  return {};
}

constexpr Field<Named> kLicensesFields[] = {
    {"licenses", kLicenseList, "In the order of their names",
     [](const Named& wanted, Out out) { out.check(write_licenses(wanted, out)); }},
    kLastUpdate<Named>,
};

struct Pinged {
  const pb::ControllerView& view;
  int place;
  int count;
  std::chrono::microseconds latency;
};

constexpr Field<Pinged> kPingFields[] = {
    {"hostname", kText, "The controller's host", [](const Pinged& c, Out out) { out(c.view.name()); }},
    {"pinged", kText, "UP or DOWN", [](const Pinged& c, Out out) { out(c.view.is_up() ? "UP" : "DOWN"); }},
    {"responding", kBoolean, "It is up", [](const Pinged& c, Out out) { out(c.view.is_up()); }},
    {"latency", kInteger, "In microseconds; of the leader alone",
     [](const Pinged& c, Out out) {
       if (c.view.leads()) out(c.latency.count());
     }},
    {"mode", kText, "primary, backup or backupN",
     [](const Pinged& c, Out out) { out(cli::controller_rank(c.place, c.count)); }},
    {"primary", kBoolean, "It is the first SlurmctldHost",
     [](const Pinged& c, Out out) { out(c.place == 0); }},
};
constexpr Shape<Pinged> kPing{"controller_ping", kPingFields};
constexpr Schema kPingList = list_of(kPing);

void write_pings(const Pings& pings, Out out) {
  Items items = out.list();
  const auto count = static_cast<int>(pings.controllers.size());
  for (int place = 0; const pb::ControllerView& each : pings.controllers)
    items.next()(kPing, {each, place++, count, pings.latency});
}

constexpr Field<Pings> kPingsFields[] = {{"pings", kPingList, "One for each SlurmctldHost", write_pings}};

}  // namespace

constinit const Shape<Named> kReservationsReply = reply("openapi_reservation_resp", kReservationsFields);
constinit const Shape<Named> kLicensesReply = reply("openapi_licenses_resp", kLicensesFields);
constinit const Shape<Pings> kPingsReply = reply("openapi_ping_array_resp", kPingsFields);

Result<Pings> ping(model::Asker& controller) {
  const auto start = std::chrono::steady_clock::now();
  ALLOT_ASSIGN(const pb::Reply reply, cli::view::load_cluster(controller));
  const pb::ClusterView& view = reply.cluster_view();
  Pings pings{reply.cluster(),
              {view.controllers().begin(), view.controllers().end()},
              std::chrono::ceil<std::chrono::microseconds>(std::chrono::steady_clock::now() - start)};
  if (pings.controllers.size() > 1) return pings;
  pings.controllers.resize(1);
  pings.controllers[0].set_name(view.controller_host());
  pings.controllers[0].set_is_up(true);
  pings.controllers[0].set_leads(true);
  return pings;
}

}  // namespace allot::api::slurm
