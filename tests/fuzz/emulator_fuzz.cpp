// Any script has a run time, and skimming any bytes as a message finds fields only within them.

#include "base/result.h"
#include "emulator/script.h"
#include "fuzz.h"
#include "model/wire_fields.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string_view text = fuzz::as_text(data, size);
  const Duration time = emulator::run_time_of(text);
  ALLOT_ASSERT(time >= Duration::zero() && time <= emulator::kForEver);
  model::visit_fields(text, [&](const model::WireField& field) {
    ALLOT_ASSERT(field.bytes.empty() ||
                 (field.bytes.begin() > text.begin() && field.bytes.end() <= text.end()));
    return true;
  });
  return 0;
}
