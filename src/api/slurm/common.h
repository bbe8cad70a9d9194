#pragma once

#include <initializer_list>

#include "api/shape.h"

// What several of Slurm's shapes have in common.
namespace allot::api::slurm {

inline constexpr std::string_view kLacking = "Blank: Allot has no such thing";

// In the order of pb::MailEvent's bits.
inline constexpr Schema kMailTypes = flags(
    "BEGIN|END|FAIL|REQUEUE|INVALID_DEPENDENCY|STAGE_OUT|TIME=100%|TIME=90%|TIME=80%|TIME=50%|ARRAY_TASKS");

// In the order of pb::Reservation::Flag's bits.
inline constexpr Schema kReservationFlags = flags(
    "MAINT|FLEX|OVERLAP|IGNORE_JOBS|HOURLY|DAILY|WEEKDAY|WEEKEND|WEEKLY|SPEC_NODES|ALL_NODES|ANY_NODES|"
    "STATIC|"
    "PART_NODES|TIME_FLOAT|REPLACE|REPLACE_DOWN|PURGE_COMP|NO_HOLD_JOBS_AFTER_END|MAGNETIC|USER_DELETE|"
    "FORCE_START");

inline constexpr Schema kAnyObject;
inline constexpr Schema kAnyObjects = list_of(kAnyObject);

// For Out::bits(): an answer for each choice, in their order.
constexpr std::uint64_t as_bits(std::initializer_list<bool> answers) {
  std::uint64_t mask = 0;
  for (unsigned place = 0; const bool answer : answers) mask |= std::uint64_t{answer} << place++;
  return mask;
}

// Every answer is made afresh, so its `last_update` is now.
template <typename Subject>
inline constexpr Field<Subject> kLastUpdate{"last_update", kLimit, "When this answer was made",
                                            [](const Subject&, Out out) { out(wall_clock()); }};

}  // namespace allot::api::slurm
