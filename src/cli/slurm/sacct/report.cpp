#include "cli/slurm/sacct/report.h"

#include <algorithm>

#include "base/task_set.h"
#include "cli/slurm/sacct/selection.h"

namespace allot::cli::sacct {
namespace {

std::string absent_text(std::string_view heading) {
  return fmt::format("{}\n{:-<80}\nNONE\n\n", heading, "");
}

}  // namespace

Report::Report(const Settings& settings, const pb::HistoryQuery& query, const Table& table)
    : query_(query),
      table_(table),
      context_{.settings = settings,
               .from = from_ms(query.from_ms()),
               .task_list_bytes = view::task_list_bytes()} {}

Result<> Report::add_page(const pb::Reply& reply) {
  const pb::JobPage& page = reply.job_page();
  context_.now = from_ms(reply.now_ms());
  context_.until = std::max(context_.from, query_.has_until_ms() ? from_ms(query_.until_ms()) : context_.now);
  context_.cluster = reply.cluster();
  context_.accounting_configured = page.accounting_configured();
  context_.tracked_tres.assign(page.tracked_tres().begin(), page.tracked_tres().end());

  std::map<std::uint64_t, const pb::Submission*> submissions;
  for (const pb::Submission& submission : page.submissions()) submissions[submission.key()] = &submission;
  for (const pb::JobRecord& job : page.jobs()) {
    const auto found = submissions.find(job.submission_key());
    if (found == submissions.end())
      return fail("the controller sent job {} without its submission", job.id());
    add_job(job, *found->second);
  }
  return {};
}

// A job that changed between two pages may come twice, and the later word stands.
void Report::add_job(const pb::JobRecord& job, const pb::Submission& submission) {
  const Line line{job, submission, context_};
  if (!passes_filters(line)) return;
  const Identity identity{job.id(), job.key(), job.attempt()};
  Entry& entry = entries_[context_.settings.duplicates ? identity : Identity{job.id(), 0, 0}];
  if (identity < std::get<Identity>(entry.order)) return;
  const std::uint32_t task = job.has_array_task() ? job.array_task() : UINT32_MAX;
  entry = {{whole_seconds(from_ms(job.submit_ms())).count(), job.array_id(), task, identity}, render(line)};
}

std::string Report::render(const Line& job) const {
  const Settings& settings = context_.settings;
  if (settings.batch_script) return absent_text("Batch Script for " + job.id());
  if (settings.environment) {
    return absent_text(fmt::format("Environment used for {} (must be batch to display)", job.id()));
  }
  const Wanted wanted = wanted_lines(job);
  std::string text;
  if (wanted.job && job.job.has_array_tasks() && (settings.expand_arrays || wanted.one_task)) {
    pb::JobRecord task = job.job;
    task.clear_array_tasks();
    for (TaskSet tasks = TaskSet::parse(job.job.array_tasks()).value_or(TaskSet()); !tasks.empty();) {
      task.set_array_task(tasks.pop_first());
      table_.append(text, {task, job.submission, context_});
    }
  } else if (wanted.job) {
    table_.append(text, job);
  }
  if (wanted.batch_step) table_.append(text, {job.job, job.submission, context_, true});
  return text;
}

void Report::write(const std::function<void(std::string_view)>& put) const {
  const Settings& settings = context_.settings;
  if (!settings.no_header && !settings.batch_script && !settings.environment) put(table_.heading());
  std::vector<const Entry*> sorted;
  sorted.reserve(entries_.size());
  for (const auto& [identity, entry] : entries_) sorted.push_back(&entry);
  std::ranges::sort(sorted, {}, &Entry::order);
  for (const Entry* entry : sorted) put(entry->text);
}

}  // namespace allot::cli::sacct
