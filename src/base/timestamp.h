#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

// Dates as people type and read them, in the process's time zone.
namespace allot {

// Which day is meant when only a time of day, or a date with no year, is given.
enum class Leaning { future, past };

// Slurm's forms: now[{+|-}N[unit]], today, tomorrow, midnight, noon, elevenses, fika, teatime,
// HH:MM[:SS][AM|PM], MMDD[YY], MM/DD[/YY], MM.DD[.YY], MM/DD[/YY]-HH:MM[:SS] and YYYY-MM-DD[THH[:MM[:SS]]].
std::optional<Time> parse_timestamp(std::string_view text, Time now, Leaning leaning);

// How far local clocks are ahead of UTC at that moment.
std::chrono::seconds local_utc_offset(Time time);

// 2037-03-04T05:06:07.
std::string format_iso_timestamp(Time time);

// As SLURM_TIME_FORMAT asks: standard, relative, or a strftime format.
std::string format_timestamp(Time time);

}  // namespace allot
