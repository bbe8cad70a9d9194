// The input as a claim's name, a claim file, a /proc/PID/stat and an environment.

#include "fuzz.h"
#include "step/environment.h"
#include "step/process_table.h"
#include "step/spool.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string text(fuzz::as_text(data, size));
  if (const auto ref = step::parse_claim_name(text)) ALLOT_ASSERT(step::claim_name(*ref) == text);

  // Cutting a claim short never makes a result appear.
  ALLOT_ASSERT(step::decode_claim(text).has_result() ||
               !step::decode_claim(text.substr(0, size / 2)).has_result());

  ALLOT_ASSERT(!step::parse_process_status(text) || text.find(')') != std::string::npos);

  step::Environment environment;
  environment.add_block(text);
  for (const char* entry : environment.for_exec()) {
    if (entry == nullptr) break;
    const std::string_view whole = entry;
    const std::size_t equals = whole.find('=');
    ALLOT_ASSERT(environment.find(whole.substr(0, equals)) == whole.substr(equals + 1));
  }
  return 0;
}
