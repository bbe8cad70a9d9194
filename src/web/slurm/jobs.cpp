// Listing, submitting, changing and cancelling jobs.

#include "api/slurm/jobs.h"

#include "api/requests/job_draft.h"
#include "api/requests/requests.h"
#include "base/text.h"
#include "model/selector.h"
#include "web/reply/reply.h"
#include "web/slurm/query.h"
#include "web/slurm/routes.h"

namespace allot::web {
namespace {

using api::kInteger;
using api::kText;
using api::Out;
using Failure = pb::Outcomes::Entry;

constexpr api::Field<pb::Reply> kSubmittedFields[] = {
    {"job_id", kInteger, "Of the job, the array or the first component",
     [](const pb::Reply& reply, Out out) { out(reply.submitted().job_id()); }},
    {"step_id", kText, "The step that runs the script", [](const pb::Reply&, Out out) { out("batch"); }},
    {"job_submit_user_msg", kText, "What job_submit.lua has to say",
     [](const pb::Reply& reply, Out out) { out(join(reply.notes(), "\n")); }},
};
constexpr api::Shape<pb::Reply> kSubmittedReply = api::reply("openapi_job_submit_response", kSubmittedFields);

void write_failed_id(const Failure& failure, Out out) {
  const auto selector = model::parse_selector(failure.job());
  selector ? out(selector->id()) : out(std::nullopt);
}

void write_failed_label(const Failure& failure, Out out) { out(failure.job()); }
void write_fault_words(const Failure& failure, Out out) {
  out(api::error_words(model::to_error(failure.failure()).fault));
}
void write_fault_number(const Failure& failure, Out out) {
  out(api::error_number(model::to_error(failure.failure()).fault));
}
void write_fault_message(const Failure& failure, Out out) { out(failure.failure().message()); }

constexpr api::Field<Failure> kNotUpdatedFields[] = {
    {"job_id", kInteger, "The job, or its array", write_failed_id},
    {"step_id", kText, "Its id in full, such as 12_3", write_failed_label},
    {"error", kText, "Slurm's words for the cause", write_fault_words},
    {"error_code", kInteger, "Slurm's number for it", write_fault_number},
    {"why", kText, "The cause in full", write_fault_message},
};
constexpr api::Shape<Failure> kNotUpdated{"job_array_response_msg_entry", kNotUpdatedFields};
constexpr api::Schema kNotUpdatedList = api::list_of(kNotUpdated);

constexpr api::Field<pb::Outcomes> kUpdatedFields[] = {
    {"results", kNotUpdatedList, "The tasks or components that were not changed",
     [](const pb::Outcomes& all, Out out) { out.each(kNotUpdated, all.failures()); }},
};
constexpr api::Shape<pb::Outcomes> kUpdatedReply = api::reply("openapi_job_post_response", kUpdatedFields);

constexpr api::Field<Failure> kNotKilledFields[] = {
    {"job_id", api::kLimit, "The job, or its array", write_failed_id},
    {"step_id", kText, "Its id in full, such as 12_3", write_failed_label},
    {"error/string", kText, "Slurm's words for the cause", write_fault_words},
    {"error/code", kInteger, "Slurm's number for it", write_fault_number},
    {"error/message", kText, "The cause in full", write_fault_message},
    {"federation/sibling", kText, "Empty: there is no federation", api::blank},
};
constexpr api::Shape<Failure> kNotKilled{"kill_jobs_resp_job", kNotKilledFields};
constexpr api::Schema kNotKilledList = api::list_of(kNotKilled);

constexpr api::Field<pb::Outcomes> kKilledFields[] = {
    {"status", kNotKilledList, "The jobs that were not cancelled or signalled",
     [](const pb::Outcomes& all, Out out) { out.each(kNotKilled, all.failures()); }},
};
constexpr api::Shape<pb::Outcomes> kKilledReply = api::reply("openapi_kill_jobs_resp", kKilledFields);

Result<> list_jobs(Exchange& exchange) {
  ALLOT_ASSIGN(const ShowFlags flags, read_show_flags(exchange));
  api::slurm::Jobs jobs{exchange.controller()};
  jobs.query.set_with_hidden(flags.all);
  return send_reply(exchange, api::slurm::kJobsReply, jobs);
}

Result<> list_job_states(Exchange& exchange) {
  api::slurm::Jobs jobs{exchange.controller()};
  const std::string list = exchange.parameter("job_id").value_or("");
  const std::vector<std::string_view> ids = model::split_job_list(list);
  ALLOT_TRY(api::requests::check_job_ids(ids));
  for (const std::string_view id : ids) {
    ALLOT_ASSIGN(*jobs.query.mutable_filter()->add_jobs(), model::parse_job_selector(id));
  }
  jobs.query.set_with_hidden(jobs.query.has_filter());
  return send_reply(exchange, api::slurm::kJobStatesReply, jobs);
}

Result<pb::JobFilter> job_in_path(const Exchange& exchange) {
  pb::JobFilter filter;
  ALLOT_ASSIGN(*filter.add_jobs(), model::parse_job_selector(exchange.part("job_id")));
  return filter;
}

Result<> get_job(Exchange& exchange) {
  ALLOT_TRY(read_show_flags(exchange));
  api::slurm::Jobs jobs{.controller = exchange.controller(), .must_exist = true};
  ALLOT_ASSIGN(*jobs.query.mutable_filter(), job_in_path(exchange));
  jobs.query.set_with_hidden(true);
  return send_reply(exchange, api::slurm::kJobsReply, jobs);
}

Result<> submit_job(Exchange& exchange) {
  const Visitor& visitor = exchange.visitor();
  ALLOT_ASSIGN(const api::In body, read_body(exchange));
  ALLOT_ASSIGN(
      api::requests::Submission made,
      api::requests::read_submission(body, {raw(visitor.uid), raw(visitor.gid), visitor.user, visitor.group})
          .map_error(as_bad_request));
  pb::Request request;
  *request.mutable_submit() = std::move(made.submit);
  ALLOT_ASSIGN(const pb::Reply reply, exchange.controller().call(std::move(request)));
  const auto& warnings = reply.submitted().warnings();
  made.warnings.insert(made.warnings.end(), warnings.begin(), warnings.end());
  return send_reply(exchange, kSubmittedReply, reply, std::move(made.warnings));
}

Result<> add_outcomes(Exchange& exchange, pb::Request request, pb::Outcomes& all) {
  ALLOT_ASSIGN(const pb::Reply reply, exchange.controller().call(std::move(request)));
  all.mutable_failures()->MergeFrom(reply.outcomes().failures());
  all.set_changed(all.changed() + reply.outcomes().changed());
  return {};
}

// A request about one id fails if it changed nothing.
Result<> require_some_change(const pb::Outcomes& outcomes) {
  if (outcomes.changed() > 0 || outcomes.failures().empty()) return {};
  return Failed(model::to_error(outcomes.failures(0).failure()));
}

Result<> update_job(Exchange& exchange) {
  ALLOT_ASSIGN(const pb::JobFilter filter, job_in_path(exchange));
  ALLOT_ASSIGN(const api::In body, read_body(exchange));
  ALLOT_ASSIGN(api::requests::JobChange change,
               api::requests::read_job_change(body, filter.jobs(0).id()).map_error(as_bad_request));
  pb::Outcomes outcomes;
  pb::Request request;
  if (change.update) {
    *(*request.mutable_job_update() = *change.update).mutable_filter() = filter;
    ALLOT_TRY(add_outcomes(exchange, request, outcomes));
    ALLOT_TRY(require_some_change(outcomes));
  }
  if (change.hold) {
    *(*request.mutable_job_action() = *change.hold).mutable_filter() = filter;
    ALLOT_TRY(add_outcomes(exchange, request, outcomes));
    ALLOT_TRY(require_some_change(outcomes));
  }
  return send_reply(exchange, kUpdatedReply, outcomes, std::move(change.warnings));
}

Result<pb::Outcomes> act_on_jobs(Exchange& exchange, const std::vector<pb::JobAction>& actions) {
  pb::Outcomes outcomes;
  for (const pb::JobAction& action : actions) {
    pb::Request request;
    *request.mutable_job_action() = action;
    ALLOT_TRY(add_outcomes(exchange, std::move(request), outcomes));
  }
  return outcomes;
}

// As for scancel, it is no error that the job has ended already.
Result<> kill_job(Exchange& exchange) {
  ALLOT_ASSIGN(const auto actions,
               api::requests::read_kill(exchange.part("job_id"), exchange.parameter("signal").value_or(""),
                                        exchange.parameter("flags").value_or(""))
                   .map_error(as_bad_request));
  ALLOT_ASSIGN(const pb::Outcomes outcomes, act_on_jobs(exchange, actions));
  Result<> done = require_some_change(outcomes);
  if (done) return send_reply(exchange, kKilledReply, outcomes);
  if (done.error().fault != Fault::job_already_done) return done;
  return send_reply(exchange, kKilledReply, outcomes, {done.error().message});
}

Result<> kill_jobs(Exchange& exchange) {
  ALLOT_ASSIGN(const api::In body, read_body(exchange));
  ALLOT_ASSIGN(const auto actions, api::requests::read_kill(body).map_error(as_bad_request));
  ALLOT_ASSIGN(const pb::Outcomes outcomes, act_on_jobs(exchange, actions));
  return send_reply(exchange, kKilledReply, outcomes);
}

constexpr Parameter kStateParameters[] = {{"job_id", "Only these jobs, between commas"}};
constexpr Parameter kKillParameters[] = {
    {"signal", "A name or a number. Absent: cancel"},
    {"flags", "BATCH_JOB signals the script, and FULL_JOB every process"},
};

constexpr Route kJobRoutes[] = {
    {"GET", "/slurm/v0.0.44/jobs/", list_jobs, "slurm_v0044_get_jobs", "List the jobs in the queue",
     kShowParameters, nullptr, &api::slurm::kJobsReply},
    {"GET", "/slurm/v0.0.44/jobs/state/", list_job_states, "slurm_v0044_get_jobs_state",
     "List their states alone", kStateParameters, nullptr, &api::slurm::kJobStatesReply},
    {"DELETE",
     "/slurm/v0.0.44/jobs/",
     kill_jobs,
     "slurm_v0044_delete_jobs",
     "Cancel or signal the jobs that match",
     {},
     &api::requests::kKillForm,
     &kKilledReply},
    {"POST",
     "/slurm/v0.0.44/job/submit",
     submit_job,
     "slurm_v0044_post_job_submit",
     "Submit a batch job",
     {},
     &api::requests::kSubmitForm,
     &kSubmittedReply},
    {"GET", "/slurm/v0.0.44/job/{job_id}", get_job, "slurm_v0044_get_job", "Get a job, an array or a task",
     kShowParameters, nullptr, &api::slurm::kJobsReply},
    {"POST",
     "/slurm/v0.0.44/job/{job_id}",
     update_job,
     "slurm_v0044_post_job",
     "Change, hold or release a job",
     {},
     &api::requests::kJobForm,
     &kUpdatedReply},
    {"DELETE", "/slurm/v0.0.44/job/{job_id}", kill_job, "slurm_v0044_delete_job",
     "Cancel or signal a job or a step", kKillParameters, nullptr, &kKilledReply},
};

}  // namespace

Routes slurm_job_routes() { return kJobRoutes; }

}  // namespace allot::web
