#include "cli/slurm/sacct/selection.h"

#include <algorithm>

#include "base/text.h"
#include "base/timestamp.h"
#include "model/job_facts.h"

namespace allot::cli::sacct {
namespace {

Time default_start(const Settings& settings) {
  if (!settings.jobs.empty()) return Time{};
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

// --whole-hetjob=no makes `12` the first component alone.
bool is_named(const Line& job, const pb::JobSelector& selector) {
  const bool only_itself =
      job.context.settings.whole_het_jobs == false && job.job.has_het_id() && !selector.has_component();
  return only_itself ? selector.id() == job.job.id() : view::names_job(selector, job.job);
}

}  // namespace

Result<pb::HistoryQuery> make_query(const Settings& settings, Uid caller) {
  pb::HistoryQuery query;
  query.set_every_attempt(settings.duplicates);
  query.mutable_association_ids()->Assign(settings.associations.begin(), settings.associations.end());
  pb::JobFilter& filter = *query.mutable_filter() = settings.filter;
  filter.mutable_jobs()->Assign(settings.jobs.begin(), settings.jobs.end());
  const bool anyones = settings.all_users || !settings.jobs.empty() || caller == kRoot;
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
  const bool is_plain = !job.job.has_array_tasks() && !job.job.has_het_id() &&
                        std::ranges::none_of(settings.jobs, &pb::JobSelector::has_step);
  Wanted wanted;
  if (is_plain || settings.jobs.empty()) {
    wanted.job = wanted.every_step = true;
  } else {
    for (const pb::JobSelector& selector : settings.jobs) {
      if (!is_named(job, selector)) continue;
      wanted.job |= !selector.has_step() || settings.allocations_only;
      wanted.one_task |= selector.has_tasks() && parse_number<std::uint32_t>(job.job.array_tasks());
      wanted.every_step |= !selector.has_step();
      if (selector.has_step()) wanted.steps.insert(selector.step());
    }
  }
  const auto& states = settings.filter.states();
  const bool only_waiting = states.size() == 1 && states[0] == pb::PENDING;
  if (settings.allocations_only || only_waiting) return {.job = wanted.job, .one_task = wanted.one_task};
  return wanted;
}

void widen_to_whole_jobs(std::vector<pb::JobSelector>& selectors, const pb::JobPage& page) {
  for (const pb::JobRecord& job : page.jobs()) {
    if (!job.has_het_id()) continue;
    for (pb::JobSelector& selector : selectors) {
      if (!view::names_job(selector, job)) continue;
      selector.set_id(job.het_id());
      selector.clear_component();
    }
  }
}

}  // namespace allot::cli::sacct
