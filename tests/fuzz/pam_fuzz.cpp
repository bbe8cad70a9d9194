// The input as a door's name, a step's answer and a word of the module's options.

#include <array>

#include "base/result.h"
#include "fuzz.h"
#include "pam/options.h"
#include "pam/visit.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string text(fuzz::as_text(data, size));
  if (const auto name = pam::DoorName::parse(text)) {
    const auto again = pam::DoorName::parse(name->text());
    ALLOT_ASSERT(again && again->uid == name->uid && again->job == name->job && again->step == name->step);
  }

  if (const auto answer = pam::decode_answer(text)) {
    ALLOT_ASSERT(answer->job_runs == text.starts_with(pam::kAgreed));
    for (const std::string& variable : answer->variables)
      ALLOT_ASSERT(variable.find('=') != std::string::npos);
  }

  const pam::Options options = pam::parse_options(std::array{text.c_str()});
  ALLOT_ASSERT(options.no_jobs == pam::Action::deny || options.no_jobs == pam::Action::ignore);
  ALLOT_ASSERT(options.adopt_failure == pam::Action::deny || text.starts_with("action_adopt_failure=allow"));
  return 0;
}
