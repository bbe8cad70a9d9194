#include "model/events/query.h"

#include "base/text.h"
#include "model/job_list.h"
#include "model/selector.h"

namespace allot::model {
namespace {

Result<> check_filter_count(std::uint64_t count) {
  constexpr std::uint64_t kMostEventFilters = 10'000;
  if (count <= kMostEventFilters) return {};
  return fail(Fault::too_large, "events may be filtered by at most {} jobs, users and ranges of tasks",
              kMostEventFilters);
}

}  // namespace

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
  ALLOT_TRY(check_filter_count(count_ranges(list)));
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

Result<> check_event_filters(const pb::EventQuery& query) {
  std::uint64_t count = query.users().size() + query.kinds().size();
  for (const pb::JobSelector& job : query.jobs()) count += count_ranges(job.tasks());
  return check_filter_count(count);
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

TaskSet tasks_among(const TaskSet& wanted, const pb::Event::Job& job) {
  if (const auto task = parse_number<std::uint32_t>(job.tasks()))
    return wanted.contains(*task) ? TaskSet(*task) : TaskSet();
  return TaskSet::parse(job.tasks()).value_or(TaskSet()) & wanted;
}

TaskSet selected_parts(const pb::JobSelector& selector, const TaskSet& wanted, const pb::Event::Job& job) {
  const std::uint32_t id = selector.id();
  if (job.has_array_id()) {
    const bool is_by_own_id = id == job.id() && !selector.has_tasks();
    if (selector.has_component() || (id != job.array_id() && !is_by_own_id)) return {};
    return selector.has_tasks() ? tasks_among(wanted, job) : TaskSet::parse(job.tasks()).value_or(TaskSet());
  }
  const bool is_named = selector.has_component()
                            ? id == job.het_id() && selector.component() == job.component()
                            : id == job.id() || id == job.het_id();
  return is_named && !selector.has_tasks() ? TaskSet(job.component()) : TaskSet();
}

}  // namespace allot::model
