// The body of a REST request, as each of its decoders reads it. One that is accepted has a script that could
// run and a folder to run it in, and a cancellation always has a filter.

#include "api/requests/requests.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  using namespace allot::api::requests;
  const auto body = api::In::parse(fuzz::as_text(data, size));
  if (!body) return 0;
  if (const auto made = read_submission(*body, {1, 1, "daemon", "daemon"})) {
    ALLOT_ASSERT(made->submit.script().starts_with("#!"));
    ALLOT_ASSERT(made->submit.request().invocation().work_dir().starts_with('/'));
  }
  if (const auto change = read_job_change(*body, 1)) ALLOT_ASSERT(change->update || change->hold);
  for (const pb::JobAction& action : read_kill(*body).value_or(std::vector<pb::JobAction>()))
    ALLOT_ASSERT(action.filter().ByteSizeLong() > 0);
  if (const auto update = read_node_update(*body)) ALLOT_ASSERT(update->ByteSizeLong() > 0);
  if (const auto changes = read_reservations(*body, {"class"})) ALLOT_ASSERT(!changes->empty());
  return 0;
}
