#include "cli/slurm/sacct/report.h"

#include <algorithm>

#include "base/task_set.h"

namespace allot::cli::sacct {
namespace {

std::string absent_text(std::string_view heading) {
  return fmt::format("{}\n{:-<80}\nNONE\n\n", heading, "");
}

bool has_measured_energy(const pb::JobRecord& job, std::span<const pb::StepRecord* const> steps) {
  return job.batch_result().devices().has_energy_measured_ms() ||
         std::ranges::any_of(steps, [](const pb::StepRecord* step) {
           return step->usage().devices().has_energy_measured_ms();
         });
}

}  // namespace

Report::Report(const Settings& settings, const pb::HistoryQuery& query, const Table& table)
    : query_(query),
      table_(table),
      context_{.settings = settings, .task_list_bytes = view::task_list_bytes()} {}

Result<> Report::add_page(const pb::Reply& reply) {
  const pb::JobPage& page = reply.job_page();
  context_.take_in(query_, reply);

  std::map<std::uint64_t, const pb::Submission*> submissions;
  for (const pb::Submission& submission : page.submissions()) submissions[submission.key()] = &submission;
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::vector<const pb::StepRecord*>> steps;
  for (const pb::StepRecord& step : page.steps()) steps[{step.job_key(), step.attempt()}].push_back(&step);
  for (const pb::JobRecord& job : page.jobs()) {
    const auto found = submissions.find(job.submission_key());
    if (found == submissions.end())
      return fail("the controller sent job {} without its submission", job.id());
    const auto own = steps.find({job.key(), job.attempt()});
    add_job({job, *found->second, context_}, own == steps.end() ? StepRecords() : own->second);
  }
  return {};
}

// A job comes again if it has more steps than a page holds, or if it has changed. The later word stands.
void Report::add_job(Line line, StepRecords steps) {
  if (!passes_filters(line)) return;
  const pb::JobRecord& job = line.job;
  const Identity identity{job.id(), job.key(), job.attempt()};
  Entry& entry =
      entries_[context_.cluster][context_.settings.duplicates ? identity : Identity{job.id(), 0, 0}];
  if (identity < std::get<Identity>(entry.order)) return;
  if (identity != std::get<Identity>(entry.order)) entry.steps.clear();
  entry.order = {place_in_report(job), identity};

  const Wanted wanted = wanted_lines(line);
  const bool has_batch = view::has_batch_step(job, line.submission);
  line.is_metered = has_measured_energy(job, steps);
  if (has_batch && wanted.step(model::kBatchStep)) add_step(entry, line, view::Step::batch(job), true);
  for (const pb::StepRecord* step : steps)
    add_step(entry, line, view::Step(job, *step), wanted.step(step->step()));
  model::Metered energy = has_batch ? model::energy_of_script(job) : model::Metered{};
  std::uint32_t numbered_steps = 0;
  for (const auto& [order, step] : entry.steps) {
    line.other_steps.user_us += step.used.user_us;
    line.other_steps.system_us += step.used.system_us;
    energy += step.energy;
    if (step.is_numbered) ++numbered_steps;
  }
  if (model::has_whole_record(job, numbered_steps)) line.job_energy = energy.figure();
  entry.text = render(line, wanted);
}

void Report::add_step(Entry& entry, Line line, const view::Step& step, bool is_wanted) const {
  line.step = &step;
  StepEntry& added = entry.steps[view::step_order(step.number())] = {};
  if (!step.is_batch()) {
    added.used = line.cpu_time();
    added.energy = model::energy_of_step(step.record());
    added.is_numbered = step.number() < model::kFirstTransferStep;
  }
  if (is_wanted && is_tabular()) table_.append(added.text, line);
}

std::string Report::render(const Line& job, const Wanted& wanted) const {
  const Settings& settings = context_.settings;
  if (settings.batch_script) return absent_text("Batch Script for " + job.id());
  if (settings.environment) {
    return absent_text(fmt::format("Environment used for {} (must be batch to display)", job.id()));
  }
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
  return text;
}

void Report::write(const std::function<void(std::string_view)>& put) const {
  if (!context_.settings.no_header && is_tabular()) put(table_.heading());
  std::vector<const Entry*> sorted;
  for (const auto& [cluster, entries] : entries_) {
    for (const auto& [identity, entry] : entries) sorted.push_back(&entry);
  }
  std::ranges::stable_sort(sorted, {}, &Entry::order);
  for (const Entry* entry : sorted) {
    put(entry->text);
    for (const auto& [order, step] : entry->steps) put(step.text);
  }
}

}  // namespace allot::cli::sacct
