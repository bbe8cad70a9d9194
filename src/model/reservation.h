#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "cluster.pb.h"
#include "job.pb.h"

// What follows from a reservation's record.
namespace allot::model {

inline constexpr std::uint32_t kRepeatFlags = pb::Reservation::HOURLY | pb::Reservation::DAILY |
                                              pb::Reservation::WEEKDAY | pb::Reservation::WEEKEND |
                                              pb::Reservation::WEEKLY;

inline bool has_any_flag(const pb::Reservation& reservation, std::uint32_t flags) {
  return (reservation.flags() & flags) != 0;
}

// A flag's name, or a start of it that leaves no doubt, in any letter case.
Result<pb::Reservation::Flag> parse_reservation_flag(std::string_view word);

// MAINT,SPEC_NODES,PURGE_COMP=00:05:00
std::string describe_flags(const pb::Reservation& reservation);

// Whether its Users and Groups take the submitter...
bool takes_user(const pb::Reservation& reservation, const pb::Submission& submitter);

// ...its Accounts an account, which is given with those above it...
bool takes_account(const pb::Reservation& reservation, std::span<const std::string> lineage);

// ...its QOS the request...
bool takes_qos(const pb::Reservation& reservation, const pb::JobRequest& request);

// ...and its AllowedPartitions the partition.
bool takes_partition(const pb::Reservation& reservation, std::string_view partition);

// The reservation that a job started in, or else those that it asks for.
const std::string& reservation_of(const pb::JobRecord& job, const pb::JobRequest& request);

}  // namespace allot::model
