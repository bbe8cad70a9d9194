#include "cli/slurm/view/reservation_view.h"

#include "base/text.h"
#include "cli/terminal.h"

namespace allot::cli::view {

std::string ReservationView::duration() const {
  return format_long_duration(
      std::chrono::round<std::chrono::seconds>(Duration{record.end_ms() - record.start_ms()}));
}

Result<std::vector<ReservationView>> load_reservations(model::Asker& client) {
  pb::Request request;
  request.mutable_cluster_query()->set_with_reservations(true);
  ALLOT_ASSIGN(const pb::Reply reply, client.call(std::move(request)));
  std::vector<ReservationView> reservations;
  for (const pb::Reservation& record : reply.cluster_view().reservations())
    reservations.push_back({record, from_ms(reply.now_ms())});
  return reservations;
}

Result<> check_members(pb::PartitionChange::Verb verb, std::string_view list, char sign, bool are_groups) {
  for (std::string_view name : split_list(list)) {
    const bool lowers = name.starts_with('-') || sign == '-';
    if (name.starts_with('-') || name.starts_with('+')) name.remove_prefix(1);
    if (name == "(null)" || (lowers && verb != pb::PartitionChange::CREATE)) continue;
    if (!are_groups && !find_user(name)) return fail(Fault::invalid_user, "there is no user \"{}\"", name);
    if (are_groups && (!find_group(name) || parse_number<std::uint32_t>(name)))
      return fail("Invalid group id: no group has the name \"{}\"", name);
  }
  return {};
}

}  // namespace allot::cli::view
