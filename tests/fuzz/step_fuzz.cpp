// The input as a claim's name, a claim file, a /proc/PID/stat or io, an environment, a task prolog's output,
// a task's output and a filename pattern.

#include "fuzz.h"
#include "model/file_pattern.h"
#include "step/environment.h"
#include "step/line_cutter.h"
#include "step/process_table.h"
#include "step/spool.h"
#include "step/task_hooks.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string text(fuzz::as_text(data, size));
  if (const auto ref = step::parse_claim_name(text)) ALLOT_ASSERT(step::claim_name(*ref) == text);

  // Cutting a claim short never makes a result appear.
  ALLOT_ASSERT(step::decode_claim(text).has_result() ||
               !step::decode_claim(text.substr(0, size / 2)).has_result());

  ALLOT_ASSERT(!step::parse_process_status(text) || text.find(')') != std::string::npos);

  ALLOT_ASSERT(step::parse_traffic(text).read_bytes == 0 || text.find("rchar") != std::string::npos);

  step::LineCutter lines;
  std::string passed = lines.cut(text.substr(0, size / 2));
  passed += lines.cut(text.substr(size / 2));
  ALLOT_ASSERT(passed + lines.rest() == text);

  ALLOT_ASSERT(model::expand_file_pattern(text, {}, "/work").starts_with('/'));

  step::Environment environment;
  environment.add_block(text);
  ALLOT_ASSERT(step::obey_task_prolog(text, environment).size() <= size);
  for (const char* entry : environment.for_exec()) {
    if (entry == nullptr) break;
    const std::string_view whole = entry;
    const std::size_t equals = whole.find('=');
    ALLOT_ASSERT(environment.find(whole.substr(0, equals)) == whole.substr(equals + 1));
  }
  return 0;
}
