// The list of jobs, and one job's page.

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/slurm/view/job_view.h"
#include "cli/terminal.h"
#include "cli/why/ask.h"
#include "cli/why/changes.h"
#include "cli/why/phrases.h"
#include "model/selector.h"
#include "web/dashboard/pages.h"

namespace allot::web::dashboard {
namespace {

using cli::view::JobList;
using cli::view::JobView;

constexpr std::size_t kJobsOnAPage = 50;
constexpr int kMostSlicesForAList = 12;  // Each takes the core under two milliseconds.
constexpr std::size_t kMostAttemptsShown = 20;

// What the page, and Slurm's routes, are asked for it by. Tasks that wait together go by their array's id.
std::string address_of(const JobView& job) {
  return job.record().has_array_tasks() ? std::to_string(job.array_id()) : job.label();
}

Json summary_of(const JobView& job) {
  const pb::JobRecord& record = job.record();
  model::TresTotals tres =
      job.placed() ? model::allocated_tres(record.allocation()) : model::requested_tres(job.submission());
  const std::uint32_t limit = record.time_limit_minutes();
  return {{"id", address_of(job)},
          {"label", job.label()},
          {"name", job.request().name()},
          {"user", job.submission().user()},
          {"account", text_if_any(job.request().account())},
          {"partition", job.partition()},
          {"state", model::state_name(job.state())},
          {"is_held", record.hold() != pb::NOT_HELD},
          {"reason", job.reason()},
          {"nodes", text_if_any(job.node_list())},
          {"node_count", job.node_count()},
          {"cpus", job.cpu_count()},
          {"memory_mib", tres["mem"]},
          {"gpus", tres["gres/gpu"]},
          {"submitted", seconds_if(true, record.submit_ms())},
          {"elapsed", job.placed() ? Json(job.run_time().count()) : Json()},
          {"limit", limit == kUnlimited ? Json() : Json(std::uint64_t{limit} * 60)}};
}

Result<pb::JobFilter> read_job_filter(const Exchange& exchange) {
  pb::JobFilter filter;
  const std::string states = exchange.parameter("state").value_or("");
  for (const std::string_view word : split_list(states)) {
    const auto state = model::parse_job_state(word);
    if (!state) return fail("'{}' is not a job's state", word);
    filter.add_states(*state);
  }
  if (const auto user = exchange.parameter("user")) {
    const auto uid = *user == exchange.visitor().user ? exchange.visitor().uid : cli::find_user(*user);
    if (!uid) return fail("there is no user '{}'", *user);
    filter.add_uids(raw(*uid));
  }
  if (const auto partition = exchange.parameter("partition")) filter.add_partitions(*partition);
  if (const auto account = exchange.parameter("account")) filter.add_accounts(*account);
  if (const auto name = exchange.parameter("name")) filter.add_names(*name);
  ALLOT_ASSIGN(const std::optional<std::string> nodes, hostlist_parameter(exchange, "node"));
  if (nodes) filter.set_nodes(*nodes);
  return filter;
}

Json attempt_of(const pb::JobRecord& attempt) {
  Json waits = Json::array();
  for (const pb::Wait& wait : attempt.waits())
    waits.push_back({{"cause", cli::why::cause_of(wait.code())}, {"ms", wait.duration_ms()}});
  return {{"number", attempt.attempt() + 1},
          {"state", model::state_name(attempt.state())},
          {"waits", std::move(waits)},
          {"started", seconds_if(attempt.has_allocation(), attempt.start_ms())},
          {"nodes", text_if_any(model::node_list(attempt.allocation()))},
          {"ended", seconds_if(!model::is_active(attempt.state()), attempt.end_ms())}};
}

Json attempts_of(const cli::why::Story& story) {
  const std::span<const pb::JobRecord> earlier = story.earlier_attempts;
  Json attempts = Json::array();
  for (const pb::JobRecord& attempt : earlier.last(std::min(earlier.size(), kMostAttemptsShown - 1)))
    attempts.push_back(attempt_of(attempt));
  attempts.push_back(attempt_of(story.present.job()));
  return attempts;
}

// An explanation leaves out how the script is run, and the priority.
Result<> load_whole(model::Asker& controller, const JobView& job, JobList& list) {
  pb::JobQuery query;
  ALLOT_ASSIGN(*query.mutable_filter()->add_jobs(), model::parse_job_selector(address_of(job)));
  query.set_with_invocation(true);
  query.set_most_jobs(1);
  pb::Request request;
  *request.mutable_job_query() = query;
  ALLOT_ASSIGN(pb::Reply reply, controller.call(std::move(request)));
  reply.mutable_job_page()->clear_cursor();
  list.context().expand_patterns = job.placed();
  return list.add_page(std::move(reply), query.filter());
}

Json details_of(const JobView& job, bool is_in_queue) {
  const bool has_exited = !model::is_active(job.record().state()) && job.record().has_batch_result();
  return {{"qos", text_if_any(job.request().qos())},
          {"priority", is_in_queue && job.state() == pb::PENDING ? Json(job.priority()) : Json()},
          {"licenses", text_if_any(job.resources().licenses())},
          {"features", text_if_any(job.resources().constraint())},
          {"reservation", text_if_any(job.reservation())},
          {"dependency", text_if_any(job.request().dependency())},
          {"comment", text_if_any(job.request().comment())},
          {"exit_code", has_exited ? Json(job.exit_code()) : Json()},
          {"command", text_if_any(job.command_line())},
          {"folder", text_if_any(job.invocation().work_dir())},
          {"output", is_in_queue ? text_if_any(job.stream_path(model::Stream::output)) : Json()}};
}

}  // namespace

// A page may be short, and even empty, and still have a `next`: the search gave way to others' work.
Result<Json> job_list(Exchange& exchange) {
  pb::Request request;
  pb::JobQuery& query = *request.mutable_job_query();
  ALLOT_ASSIGN(*query.mutable_filter(), read_job_filter(exchange));
  ALLOT_ASSIGN(std::optional<std::uint64_t> cursor, number_parameter(exchange, "cursor"));
  query.set_newest_first(true);
  JobList list;
  for (int slice = 0; slice < kMostSlicesForAList; ++slice) {
    if (cursor) query.set_cursor(*cursor);
    query.set_most_jobs(static_cast<std::uint32_t>(kJobsOnAPage - list.jobs().size()));
    ALLOT_ASSIGN(pb::Reply reply, exchange.controller().call(request));
    cursor = reply.job_page().has_cursor() ? std::optional(reply.job_page().cursor()) : std::nullopt;
    reply.mutable_job_page()->clear_cursor();  // Or the list would make room for a whole queue.
    ALLOT_TRY(list.add_page(std::move(reply), query.filter()));
    if (!cursor || list.jobs().size() == kJobsOnAPage) break;
  }
  Json jobs = Json::array();
  for (const JobView& job : list.jobs()) jobs.push_back(summary_of(job));
  return Json{{"now", whole_seconds(list.context().now).count()},
              {"jobs", std::move(jobs)},
              {"is_partial", cursor && list.jobs().size() < kJobsOnAPage},
              {"next", cursor ? Json(std::to_string(*cursor)) : Json()}};
}

Result<Json> job_page(Exchange& exchange) {
  ALLOT_ASSIGN(const pb::JobSelector selector, model::parse_job_selector(exchange.part("id")));
  if (selector.has_tasks() && !parse_number<std::uint32_t>(selector.tasks()))
    return fail("a page is about one task or a whole array, not a range of tasks");
  ALLOT_ASSIGN(cli::why::Story story, cli::why::story_of_job(exchange.controller(), exchange.part("id")));
  const pb::Explanation& present = story.present;
  const cli::view::JobContext context{.now = story.now};
  const JobView explained(present.job(), present.submission(), context);
  JobList whole;
  ALLOT_TRY(load_whole(exchange.controller(), explained, whole));
  const bool is_in_queue = !whole.jobs().empty();

  Json page = summary_of(explained);
  if (is_in_queue) page["limit"] = summary_of(whole.jobs().front())["limit"];  // A default may have changed.
  page["now"] = whole_seconds(story.now).count();
  page["utc_offset"] = local_utc_offset(story.now).count();
  page["details"] = details_of(is_in_queue ? whole.jobs().front() : explained, is_in_queue);
  page["attempts"] = attempts_of(story);
  page["warning"] = text_if_any(story.warning);
  const pb::ArrayProgress& array = present.array();
  page["array"] =
      story.is_of_array
          ? Json{{"tasks", array.size()}, {"waiting", array.waiting()}, {"running", array.running()}}
          : Json();
  const bool names_all_components = present.job().het_id() == selector.id() && !selector.has_component();
  page["components"] = names_all_components ? Json(present.job().het_size()) : Json();
  page["commands"] = Json::array();
  for (const pb::Suggestion& suggestion : present.suggestions())
    page["commands"].push_back(cli::why::command_for(suggestion, present.job()));
  story.earlier_attempts.clear();
  story.is_of_array = false;
  page["why"] = cli::why::tell(story);
  return page;
}

}  // namespace allot::web::dashboard
