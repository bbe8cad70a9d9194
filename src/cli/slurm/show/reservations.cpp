#include "base/hostlist.h"
#include "base/text.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/show/entities.h"
#include "cli/slurm/show/record.h"
#include "cli/slurm/view/reservation_view.h"
#include "model/reservation.h"

namespace allot::cli::show {
namespace {

using enum Place;
using Resv = const view::ReservationView&;

constexpr Key<view::ReservationView> kReservationHead[] = {
    {new_line, "ReservationName", [](Resv r) { return r.record.name(); }},
    {same_line, "StartTime", [](Resv r) { return r.start(); }},
    {same_line, "EndTime", [](Resv r) { return r.end(); }},
    {same_line, "Duration", [](Resv r) { return r.duration(); }},
    {new_line, "Nodes", [](Resv r) { return view::or_null(r.record.nodes()); }},
    {same_line, "NodeCnt", [](Resv r) { return r.record.node_count(); }},
    {same_line, "CoreCnt", [](Resv r) { return r.record.core_count(); }},
    {same_line, "Features", [](Resv r) { return view::or_null(r.record.features()); }},
    {same_line, "PartitionName", [](Resv r) { return view::or_null(r.record.partition()); }},
    {same_line, "Flags", [](Resv r) { return model::describe_flags(r.record); }},
};

constexpr Key<view::ReservationView> kReservationTail[] = {
    {new_line, "TRES",
     [](Resv r) { return r.record.cpus() == 0 ? "(null)" : fmt::format("cpu={}", r.record.cpus()); }},
    {new_line, "AllowedPartitions", [](Resv r) { return unless_empty(join(r.record.allowed_partitions())); }},
    {same_line, "QOS", [](Resv r) { return unless_empty(join(r.record.qos())); }},
    {new_line, "Users", [](Resv r) { return view::or_null(join(r.record.users())); }},
    {same_line, "Groups", [](Resv r) { return view::or_null(join(r.record.groups())); }},
    {same_line, "Accounts", [](Resv r) { return view::or_null(join(r.record.accounts())); }},
    {same_line, "Licenses", [](Resv r) { return view::or_null(r.record.licenses()); }},
    {same_line, "State", [](Resv r) { return r.state(); }},
    {same_line, "BurstBuffer", "(null)"},
    {new_line, "MaxStartDelay", "(null)"},
    {new_line, "Comment", [](Resv r) { return unless_empty(r.record.comment()); }},
};

std::string describe_reservation(Resv reservation, const Style& style) {
  Record record(style);
  record.add(kReservationHead, reservation);
  const auto nodes = expand_hostlist(reservation.record.nodes());
  for (int place = 0;
       nodes && place < std::min<std::int64_t>(std::ssize(*nodes), reservation.record.cores_size());
       ++place) {
    record.break_line();
    record.add("  NodeName", (*nodes)[place]);
    record.add("Cores", std::to_string(reservation.record.cores(place)));
  }
  return record.add(kReservationTail, reservation).text();
}

}  // namespace

int show_reservations(const Query& query) {
  auto reservations = view::load_reservations(query.client);
  if (!reservations) return listing::report_failed_call("slurm_load_reservations", reservations.error());
  if (query.name) std::erase_if(*reservations, [&](Resv each) { return each.record.name() != *query.name; });
  for (Resv reservation : *reservations) print(describe_reservation(reservation, query.style));
  if (!reservations->empty()) return 0;
  return query.name ? report_not_found(query, "Reservation", *query.name)
                    : report_none(query, "reservations");
}

}  // namespace allot::cli::show
