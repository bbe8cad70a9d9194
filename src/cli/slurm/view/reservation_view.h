#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "cli/client.h"
#include "cli/slurm/view/spelling.h"

// Reservations as sinfo and `scontrol show` present them.
namespace allot::cli::view {

struct ReservationView {
  pb::Reservation record;
  Time now;

  Cell start() const { return timestamp(from_ms(record.start_ms())); }
  Cell end() const { return timestamp(from_ms(record.end_ms())); }
  std::string duration() const;
  const char* state() const { return from_ms(record.start_ms()) <= now ? "ACTIVE" : "INACTIVE"; }
};

Result<std::vector<ReservationView>> load_reservations(model::Asker& client);

// Fails if a name in a reservation's Users or Groups is unknown. `sign` is that of += or -=, if any. An
// update may take away a name whose account is gone.
Result<> check_members(pb::PartitionChange::Verb verb, std::string_view list, char sign, bool are_groups);

}  // namespace allot::cli::view
