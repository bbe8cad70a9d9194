#include "cli/why/ask.h"

#include <algorithm>
#include <tuple>

#include "base/task_set.h"
#include "model/job_facts.h"
#include "model/selector.h"

namespace allot::cli::why {
namespace {

pb::Request history_of(const pb::JobSelector& selector, bool every_attempt) {
  pb::Request request;
  *request.mutable_history_query()->mutable_filter()->add_jobs() = selector;
  request.mutable_history_query()->set_every_attempt(every_attempt);
  return request;
}

// Of an array's tasks, the one that started last stands for all.
Result<Story> recall_job(model::Asker& client, const pb::JobSelector& selector) {
  Story story;
  pb::Explanation& present = story.present;
  const auto lateness = [](const pb::JobRecord& job) { return std::tuple(job.start_ms(), job.key()); };
  const auto take = [&](const pb::Reply& reply) {
    story.now = from_ms(reply.now_ms());
    const pb::JobPage& page = reply.job_page();
    for (const pb::JobRecord& job : page.jobs()) {
      if (job.has_array_id() && !selector.has_tasks()) {
        const std::uint32_t tasks =
            job.has_array_task() ? 1 : TaskSet::parse(job.array_tasks()).value_or(TaskSet()).size();
        present.mutable_array()->set_size(present.array().size() + tasks);
      }
      if (present.has_job() && lateness(job) < lateness(present.job())) continue;
      *present.mutable_job() = job;
      const auto submission =
          std::ranges::find(page.submissions(), job.submission_key(), &pb::Submission::key);
      if (submission != page.submissions().end()) *present.mutable_submission() = *submission;
    }
  };
  ALLOT_TRY(client.for_each_page(history_of(selector, false), take));
  // One that is still in the queue was kept from this user there.
  if (present.has_job() && !model::is_active(present.job().state())) return story;
  return fail(Fault::invalid_job_id, "neither the queue nor history has a job {} that you may see",
              model::selector_label(selector));
}

Result<> recall_earlier_attempts(model::Asker& client, Story& story) {
  const pb::JobRecord& job = story.present.job();
  if (job.attempt() == 0) return {};
  pb::JobSelector selector;
  selector.set_id(job.has_array_id() ? job.array_id() : job.id());
  if (job.has_array_id())
    selector.set_tasks(job.has_array_task() ? std::to_string(job.array_task()) : job.array_tasks());
  const auto take = [&](const pb::Reply& reply) {
    for (const pb::JobRecord& past : reply.job_page().jobs()) {
      // Ids come round again, and a task has a new key once it is split from its array.
      if (past.attempt() < job.attempt() && (past.key() == job.key() || past.rank() == job.rank()))
        story.earlier_attempts.push_back(past);
    }
  };
  ALLOT_TRY(client.for_each_page(history_of(selector, true), take));
  std::ranges::stable_sort(story.earlier_attempts, {}, &pb::JobRecord::attempt);
  return {};
}

Result<Story> ask_controller(model::Asker& client, const pb::WhyQuery& query) {
  pb::Request request;
  *request.mutable_why_query() = query;
  ALLOT_ASSIGN(pb::Reply reply, client.call(std::move(request)));
  return Story{.present = std::move(*reply.mutable_explanation()), .now = from_ms(reply.now_ms())};
}

}  // namespace

Result<Story> story_of_job(model::Asker& client, std::string_view name) {
  pb::WhyQuery query;
  ALLOT_ASSIGN(*query.mutable_job(), model::parse_job_selector(name));
  const pb::JobSelector& selector = query.job();
  Result<Story> story = ask_controller(client, query);
  if (!story && story.error().fault == Fault::invalid_job_id) story = recall_job(client, selector);
  if (!story) return story;
  const pb::JobRecord& job = story->present.job();
  story->is_of_array = job.has_array_id() && job.array_id() == selector.id() && !selector.has_tasks();
  if (const auto recalled = recall_earlier_attempts(client, *story); !recalled)
    story->warning = "earlier attempts are left out: " + recalled.error().message;
  return story;
}

Result<Story> story_of_idleness(model::Asker& client) { return ask_controller(client, {}); }

}  // namespace allot::cli::why
