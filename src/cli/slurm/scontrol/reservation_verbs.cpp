// `create`, `update` and `delete` for a reservation. Times and the names of users and groups are read here,
// where the typist's time zone and a name service are at hand; the controller reads the rest.

#include "base/timestamp.h"
#include "cli/slurm/scontrol/requests.h"
#include "cli/slurm/scontrol/verbs.h"
#include "cli/slurm/view/reservation_view.h"
#include "cli/terminal.h"
#include "model/reservation_keys.h"

namespace allot::cli::scontrol {
namespace {

using ReservationVerb = pb::PartitionChange::Verb;

Result<std::int64_t> reservation_time(const Assignment& assignment, Time now) {
  const auto time = parse_timestamp(*assignment.value, now, Leaning::future);
  if (!time || assignment.change != 0) return fail("Invalid time specified: {}", assignment.typed);
  return to_ms(*time);
}

Result<> add_reservation_key(pb::ReservationChange& change, const Assignment& assignment, Time now) {
  const model::ReservationKey* key = find_keyword(model::reservation_keys(), assignment.key);
  if (key == nullptr) return fail("Unknown parameter {}", assignment.typed);
  const std::string_view name = split(key->name, '|')[0];
  if (!assignment.value && name != "Skip" && name != "ReservationName")
    return fail("{} needs a value", assignment.typed);
  if (name == "ReservationName") {
    if (assignment.value) change.set_name(*assignment.value);
    return {};
  }
  if (name == "StartTime")
    return reservation_time(assignment, now).map([&](auto ms) { change.set_start_ms(ms); });
  if (name == "EndTime")
    return reservation_time(assignment, now).map([&](auto ms) { change.set_end_ms(ms); });
  if (name == "Users" || name == "Groups")
    ALLOT_TRY(view::check_members(change.verb(), *assignment.value, assignment.change, name == "Groups"));
  pb::Setting& setting = *change.add_settings();
  setting.set_key(assignment.change == 0 ? std::string(name) : std::string(name) + assignment.change);
  setting.set_value(assignment.value.value_or(""));
  return {};
}

std::string reservation_failure_prefix(ReservationVerb verb, const Assignment& first) {
  if (verb == pb::PartitionChange::DELETE) return "delete_reservation " + first.typed;
  return verb == pb::PartitionChange::CREATE ? "Error creating the reservation"
                                             : "Error updating the reservation";
}

}  // namespace

Result<pb::ReservationChange> parse_reservation_change(ReservationVerb verb,
                                                       std::span<const Assignment> assignments, Time now) {
  pb::ReservationChange change;
  change.set_verb(verb);
  for (const Assignment& assignment : assignments) ALLOT_TRY(add_reservation_key(change, assignment, now));
  if (verb != pb::PartitionChange::CREATE && change.name().empty()) return fail("Reservation must be given");
  return change;
}

std::vector<std::string_view> reservation_key_names() { return main_names(model::reservation_keys()); }

Result<> change_reservation(Session& session, ReservationVerb verb, std::span<const Assignment> assignments) {
  const std::string prefix = reservation_failure_prefix(verb, assignments[0]);
  auto change = parse_reservation_change(verb, assignments, wall_clock());
  if (!change) return fail("{}: {}", prefix, change.error().message);
  pb::Request request;
  *request.mutable_reservation_change() = std::move(*change);
  ALLOT_ASSIGN(const pb::Reply reply, send_request(session, std::move(request), prefix));
  if (verb == pb::PartitionChange::CREATE)
    print(fmt::format("Reservation created: {}\n", reply.reservation_name()));
  if (verb == pb::PartitionChange::UPDATE && !session.modes.quiet) print("Reservation updated.\n");
  return {};
}

}  // namespace allot::cli::scontrol
