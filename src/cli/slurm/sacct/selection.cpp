#include "cli/slurm/sacct/selection.h"

#include <algorithm>

#include "base/task_set.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "model/job_facts.h"

namespace allot::cli::sacct {
namespace {

Time default_start(const Settings& settings) {
  if (settings.jobs_given) return Time{};
  if (settings.states_given) return settings.now;
  return parse_timestamp("today", settings.now, Leaning::past).value_or(Time{});
}

bool shares_a_word(const std::vector<std::string>& wanted, std::string_view list) {
  return std::ranges::any_of(split_list(list), [&](std::string_view word) {
    return std::ranges::any_of(wanted, [&](const std::string& one) { return equals_any_case(one, word); });
  });
}

bool asked_for_feature(std::string constraint, std::string_view feature) {
  if (constraint == feature) return true;
  std::ranges::replace_if(
      constraint, [](char c) { return std::string_view("&|[]()*").find(c) != std::string_view::npos; }, ',');
  return std::ranges::count(split_list(constraint), feature) > 0;
}

bool has_wanted_limit(const Line& line) {
  const Settings& settings = line.context.settings;
  if (!settings.least_time_limit) return true;
  const Range wanted{*settings.least_time_limit,
                     settings.most_time_limit.value_or(*settings.least_time_limit)};
  const auto limit = line.time_limit();
  return limit && wanted.contains(*limit);
}

bool names_job(const pb::JobSelector& selector, const pb::JobRecord& job) {
  if (!selector.has_tasks()) return selector.id() == job.id() || selector.id() == job.array_id();
  if (selector.id() != job.array_id()) return false;
  return job.has_array_tasks() ||
         TaskSet::parse(selector.tasks()).value_or(TaskSet()).contains(job.array_task());
}

}  // namespace

Result<pb::HistoryQuery> make_query(const Settings& settings, Uid caller) {
  pb::HistoryQuery query;
  query.set_every_attempt(settings.duplicates);
  pb::JobFilter& filter = *query.mutable_filter() = settings.filter;
  for (const view::StepSelector& selector : settings.jobs) *filter.add_jobs() = selector.job;
  const bool anyones = settings.all_users || settings.jobs_given || caller == kRoot;
  if (!anyones && filter.uids().empty()) filter.add_uids(raw(caller));

  // Times are shown in whole seconds, so the window takes in the whole of its first and last.
  const Time from{whole_seconds(settings.start.value_or(default_start(settings)))};
  const std::optional<Time> end = !settings.end && settings.states_given ? settings.start : settings.end;
  if (from > end.value_or(settings.now)) {
    return fail("Start time ({}) requested is after end time ({}).", format_iso_timestamp(from),
                format_iso_timestamp(end.value_or(settings.now)));
  }
  query.set_from_ms(to_ms(from));
  if (end) query.set_until_ms(to_ms(Time{whole_seconds(*end) + std::chrono::seconds{1}}) - 1);
  return query;
}

bool passes_filters(const Line& job) {
  const Settings& settings = job.context.settings;
  const auto asked_for = [&](const std::string& feature) {
    return asked_for_feature(job.request().resources().constraint(), feature);
  };
  return (!settings.nodes || (job.placed() && settings.nodes->contains(job.nodes()))) &&
         (!settings.cpus || (job.placed() && settings.cpus->contains(job.cpus()))) &&
         (settings.flags.empty() || shares_a_word(settings.flags, job.flags())) &&
         (settings.reasons.empty() || shares_a_word(settings.reasons, model::reason_name(job.reason()))) &&
         std::ranges::all_of(settings.constraints, asked_for) && has_wanted_limit(job);
}

Wanted wanted_lines(const Line& job) {
  const Settings& settings = job.context.settings;
  const bool whole_jobs = std::ranges::all_of(settings.jobs, &std::string::empty, &view::StepSelector::step);
  Wanted wanted{.job = whole_jobs || settings.allocations_only, .batch_step = whole_jobs};
  for (const view::StepSelector& selector : settings.jobs) {
    if (whole_jobs && !job.job.has_array_tasks()) break;
    if (!names_job(selector.job, job.job)) continue;
    wanted.job |= selector.step.empty();
    wanted.batch_step |= selector.takes_batch_step();
    wanted.one_task |= selector.job.has_tasks() && parse_number<std::uint32_t>(job.job.array_tasks());
  }
  const auto& states = settings.filter.states();
  const bool only_waiting = states.size() == 1 && states[0] == pb::PENDING;
  wanted.batch_step &= job.placed() && !settings.allocations_only && !only_waiting;
  return wanted;
}

}  // namespace allot::cli::sacct
