// Dates, durations and sizes: whatever is accepted can be printed, and a duration or size reads back the
// same.

#include "base/result.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string_view text = fuzz::as_text(data, size);
  constexpr Time kNow = from_ms(2'000'000'000'000);
  for (const Leaning leaning : {Leaning::future, Leaning::past}) {
    if (const auto time = parse_timestamp(text, kNow, leaning))
      ALLOT_ASSERT(!format_iso_timestamp(*time).empty());
  }
  if (const auto minutes = parse_time_limit(text); minutes && *minutes != kUnlimited) {
    ALLOT_ASSERT(parse_time_limit(format_long_duration(std::chrono::minutes{*minutes})) == minutes);
  }
  if (const auto memory = parse_memory(text)) ALLOT_ASSERT(parse_memory(format_memory(*memory)) == memory);
  return 0;
}
