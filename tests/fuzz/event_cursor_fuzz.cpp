// The input is a cursor, which survives printing, and each of a listener's filters.

#include "fuzz.h"
#include "model/events/query.h"
#include "store/events/cursor.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string_view text = fuzz::as_text(data, size);
  if (const auto cursor = store::EventCursor::parse(text)) {
    const auto again = store::EventCursor::parse(cursor->to_string());
    ALLOT_ASSERT(again && again->to_string() == cursor->to_string());
  }
  pb::EventQuery query;
  if (model::add_event_kinds(query, text)) ALLOT_ASSERT(!query.kinds().empty());
  if (!model::add_event_jobs(query, text)) return 0;
  pb::Event::Job job;
  job.set_array_id(query.jobs(0).id());
  job.set_tasks("1-5");
  const TaskSet wanted = TaskSet::parse(query.jobs(0).tasks()).value_or(TaskSet());
  ALLOT_ASSERT(model::selected_parts(query.jobs(0), wanted, job).size() <= 5);
  return 0;
}
