#include "model/events/query.h"

#include "base/text.h"
#include "model/selector.h"

namespace allot::model {

Result<> add_event_kinds(pb::EventQuery& query, std::string_view list) {
  if (split_list(list).empty()) return fail("the list of kinds is empty");
  for (const std::string_view word : split_list(list)) {
    pb::Event::Kind kind{};
    if (!pb::Event::Kind_Parse(to_upper(word), &kind))
      return fail("'{:.40}' is no kind of event: they are job, node and reservation", word);
    query.add_kinds(kind);
  }
  return {};
}

Result<> add_event_jobs(pb::EventQuery& query, std::string_view list) {
  if (split_job_list(list).empty()) return fail("the list of jobs is empty");
  for (const std::string_view word : split_job_list(list)) {
    ALLOT_ASSIGN(*query.add_jobs(), parse_job_selector(word));
  }
  return {};
}

Result<> add_event_users(pb::EventQuery& query, std::string_view list) {
  if (split_list(list).empty()) return fail("the list of users is empty");
  for (const std::string_view word : split_list(list)) query.add_users(std::string(word));
  return {};
}

pb::Request event_request(const pb::EventQuery& query) {
  pb::Request request;
  request.set_event_query(query.SerializeAsString());
  return request;
}

Result<pb::EventPage> event_page_in(const pb::Reply& reply) {
  pb::EventPage page;
  if (!reply.has_event_page() || !page.ParseFromString(reply.event_page())) return fail("unreadable reply");
  return page;
}

TaskSet selected_parts(const pb::JobSelector& selector, const pb::Event::Job& job) {
  const std::uint32_t id = selector.id();
  if (job.has_array_id()) {
    const bool is_by_own_id = id == job.id() && !selector.has_tasks();
    if (selector.has_component() || (id != job.array_id() && !is_by_own_id)) return {};
    const TaskSet tasks = TaskSet::parse(job.tasks()).value_or(TaskSet());
    return selector.has_tasks() ? tasks & TaskSet::parse(selector.tasks()).value_or(TaskSet()) : tasks;
  }
  const bool is_named = selector.has_component()
                            ? id == job.het_id() && selector.component() == job.component()
                            : id == job.id() || id == job.het_id();
  return is_named && !selector.has_tasks() ? TaskSet(job.component()) : TaskSet();
}

}  // namespace allot::model
