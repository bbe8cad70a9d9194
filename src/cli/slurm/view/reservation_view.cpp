#include "cli/slurm/view/reservation_view.h"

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

}  // namespace allot::cli::view
