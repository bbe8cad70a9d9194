#include "cli/slurm/sinfo/reservations.h"

#include "cli/slurm/listing/command.h"
#include "cli/slurm/view/reservation_view.h"
#include "cli/terminal.h"

namespace allot::cli::sinfo {

int list_reservations(Client& client, bool with_heading) {
  const auto reservations = view::load_reservations(client);
  if (!reservations) return listing::complain("slurm_load_reservations: " + reservations.error().message);
  if (reservations->empty()) {
    print("No reservations in the system\n");
    return 0;
  }
  constexpr std::string_view kNameHeading = "RESV_NAME";
  std::size_t width = kNameHeading.size();
  for (const view::ReservationView& each : *reservations) width = std::max(width, each.record.name().size());
  const auto print_line = [&](std::string_view name, const auto&... rest) {
    print(fmt::format("{:<{}}  {:>8}  {:>19}  {:>19}  {:>11}  {}\n", name, width, rest...));
  };
  if (with_heading) print_line(kNameHeading, "STATE", "START_TIME", "END_TIME", "DURATION", "NODELIST");
  for (const view::ReservationView& each : *reservations) {
    print_line(printable(each.record.name()), each.state(), each.start().text(), each.end().text(),
               each.duration(), view::or_null(each.record.nodes()));
  }
  return 0;
}

}  // namespace allot::cli::sinfo
