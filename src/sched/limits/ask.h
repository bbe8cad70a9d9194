#pragma once

#include <compare>

#include "cluster.pb.h"
#include "job.pb.h"
#include "sched/party.h"

namespace allot::sched {

// What an operator has allowed one job.
struct Grants {
  bool time = false;  // No MaxWall binds it.
  bool qos = false;   // Its association need not list its QOS.

  auto operator<=>(const Grants&) const = default;
};

// A start that limits are asked about.
struct Ask {
  Party party;
  const pb::Partition& partition;  // It must stay where it is until Quotas::start_over().
  const pb::Sizing& sizing;        // The least that the request comes to.
  std::uint32_t minutes = 0;
  const pb::Allocation* allocation = nullptr;  // Once it is placed, which may give it more.
  Grants grants = {};
  bool has_license_choice = false;  // The sizing then lists licences that it need not take.
  bool has_default_time = false;    // Once it is placed, that is cut to fit the limits on one job.
};

}  // namespace allot::sched
