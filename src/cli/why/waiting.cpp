// The sentences for a job that waits: its reason, what stands in its way, and what would start it.

#include <algorithm>
#include <span>

#include "base/text.h"
#include "cli/terminal.h"
#include "cli/why/changes.h"
#include "cli/why/fences.h"
#include "cli/why/phrases.h"
#include "cli/why/prospects.h"
#include "cli/why/remote_licenses.h"
#include "model/deadline.h"
#include "model/job_facts.h"
#include "model/limit_words.h"

namespace allot::cli::why {
namespace {

using Term = pb::DependencyTerm;

// What follows "Job 12".
std::string headline(const Story& story) {
  const pb::Explanation& present = story.present;
  const pb::Reason& reason = present.job().reason();
  std::string waits = fmt::format("waits {}", cause_of(reason.code()));
  switch (reason.code()) {
    case pb::Reason::NONE: return "is about to be considered";
    case pb::Reason::HELD_BY_USER: return "is held by its owner";
    case pb::Reason::HELD_BY_ADMIN: return "is held by an administrator, and only one can release it";
    case pb::Reason::HELD_AFTER_REQUEUE: return "was requeued, and is held";
    case pb::Reason::BEGIN_TIME:
      return waits + ": " + future_time(from_ms(present.submission().request().begin_ms()), story.now);
    case pb::Reason::ARRAY_TASK_LIMIT:
      return fmt::format("{} of {} at once", waits, counted(present.array().throttle(), "task"));
    case pb::Reason::HET_JOB:
      if (!reason.has_limit()) return waits;
      return fmt::format("{}, and a limit holds them back: {}", waits,
                         printable(model::limit_detail(reason.limit())));
    case pb::Reason::RESERVATION: return fmt::format("waits for {} to begin", name_of(present.reservation()));
    case pb::Reason::RESERVATION_DELETED:
      return fmt::format("is held, because reservation {} is gone or no longer admits it",
                         printable(reason.subject()));
    case pb::Reason::PARTITION_CONFIG:
      return present.prospects().empty() ? "waits because " + printable(reason.subject()) : waits;
    default: return waits;
  }
}

std::string when_ended(const pb::Mentions& ending) {
  if (std::ranges::count(ending.first(), pb::PREEMPTED, &pb::Mention::state) == ending.first_size())
    return fmt::format("when the grace time of {} ends", names_of(ending));
  const bool all_reach_limits = std::ranges::all_of(ending.first(), [](const pb::Mention& mention) {
    return mention.kind() == pb::Mention::JOB && model::is_active(mention.state());
  });
  return fmt::format("when {} {}", names_of(ending),
                     all_reach_limits
                         ? agree(ending.count(), "reaches its time limit", "reach their time limits")
                         : agree(ending.count(), "ends", "end"));
}

// A job in the way that may run for ever.
const pb::Mention* endless_claimant(const pb::Explanation& present) {
  std::vector<const pb::Mentions*> groups;
  for (const pb::Prospect& prospect : present.prospects()) {
    for (const auto& license : prospect.licenses()) groups.push_back(&license.claimants());
    for (const auto& finding : prospect.nodes()) groups.push_back(&finding.claimants());
  }
  for (const pb::Mentions* group : groups) {
    const auto found = std::ranges::find(group->first(), false, &pb::Mention::has_until_ms);
    if (found != group->first().end()) return &*found;
  }
  return nullptr;
}

// What follows the headline on its line.
std::string outlook(const Story& story) {
  const pb::Explanation& present = story.present;
  const pb::JobRecord& job = present.job();
  const pb::Reason::Code code = job.reason().code();
  if (code == pb::Reason::BEGIN_TIME) return "";
  if (code == pb::Reason::ARRAY_TASK_LIMIT) {
    const pb::Mentions& running = present.ending();
    return fmt::format(" The {} taken by {}.", agree(running.count(), "place is", "places are"),
                       names_of(running));
  }
  if (job.has_expected_start_ms()) {
    return fmt::format(" {} start: {}{}.", job.has_planned_nodes() ? "Expected" : "Earliest",
                       future_time(from_ms(job.expected_start_ms()), story.now),
                       present.ending().count() > 0 ? ", " + when_ended(present.ending()) : "");
  }
  const bool is_shut_out = code == pb::Reason::NODES_RESERVED || code == pb::Reason::NODES_IN_MAINTENANCE;
  if (!is_shut_out && code != pb::Reason::RESOURCES && code != pb::Reason::PRIORITY &&
      code != pb::Reason::LICENSES)
    return "";
  std::vector<std::string> causes;
  if (const pb::Mention* endless = endless_claimant(present))
    causes.push_back(fmt::format("{} has no time limit", name_of(*endless)));
  if (auto lent = licenses_lent_out(present)) causes.push_back(std::move(*lent));
  if (present.has_ending()) {
    causes.push_back(
        fmt::format("no gap between the occurrences of {} is long enough", names_of(present.ending())));
  }
  return fmt::format(" No start time is known{}{}.", causes.empty() ? "" : ": ", join(causes, ", and "));
}

// Says nothing if the job is expected to start in time.
std::string tell_deadline(const Story& story) {
  const pb::JobRecord& job = story.present.job();
  const pb::JobRequest& request = story.present.submission().request();
  const Time latest = model::latest_start(job, request);
  const bool is_late = from_ms(std::max(job.expected_start_ms(), request.begin_ms())) >= latest;
  if (latest == kNever || (job.has_planned_nodes() && !is_late)) return "";
  const std::string deadline = clock_time(from_ms(request.deadline_ms()), story.now);
  return fmt::format("{} {}. It will end as DEADLINE at {} unless it has started by then.\n",
                     is_late ? "That is too late for its deadline of" : "Its deadline is", deadline,
                     future_time(latest, story.now));
}

std::string tell_switches(const Story& story) {
  const auto until = end_of_switch_wait(story);
  if (!until) return "";
  const bool is_before_start = *until < from_ms(story.present.job().expected_start_ms());
  return fmt::format("It insists on --switches={} until {}, and then takes any nodes{}.\n",
                     story.present.submission().request().resources().switches(),
                     future_time(*until, story.now), is_before_start ? ", so it may start sooner" : "");
}

std::string_view demand_of(const Term& term) {
  switch (term.kind()) {
    case Term::AFTER: return "start";
    case Term::AFTER_OK:
    case Term::AFTER_CORRESPONDING: return "succeed";
    case Term::AFTER_NOT_OK: return "fail";
    default: return "end";
  }
}

std::string standing_of(const pb::Mention& job, Time now) {
  if (job.state() == pb::PENDING && job.reason().code() == pb::Reason::NONE) return "waits";
  if (job.state() == pb::PENDING) return fmt::format("waits {}", cause_of(job.reason().code()));
  if (job.state() == pb::RUNNING && job.has_until_ms())
    return fmt::format("is running, until {} at the latest", clock_time(from_ms(job.until_ms()), now));
  const std::string_view state = model::state_name(job.state());
  const bool has_ended = !model::is_active(job.state()) && job.state() != pb::COMPLETING;
  return has_ended ? fmt::format("ended as {}", state) : "is " + to_lower(state);
}

std::string describe_awaited(const pb::Awaited& awaited, Time now) {
  const Term& term = awaited.term();
  const pb::Mentions& jobs = awaited.jobs();
  const bool has_failed = term.status() == Term::FAILED;
  if (term.has_due_ms()) return "the delay ends at " + future_time(from_ms(term.due_ms()), now);
  if (jobs.first().empty()) {
    return fmt::format("{} {} {}",
                       term.kind() == Term::SINGLETON ? "an earlier job of the same name" : "that job",
                       has_failed ? "did not" : "must", demand_of(term));
  }
  const pb::Mention& first = jobs.first(0);
  std::string text = fmt::format("{} {} {}", names_of(jobs), has_failed ? "had to" : "must", demand_of(term));
  if (!first.has_state()) return text;
  return fmt::format("{}; {} {}", text, jobs.count() == 1 ? "it" : name_of(first), standing_of(first, now));
}

std::string tell_dependencies(const Story& story) {
  std::vector<Row> rows;
  for (const pb::Awaited& awaited : story.present.awaited()) {
    pb::Dependencies alone;
    *alone.add_terms() = awaited.term();
    const std::string term = model::describe_dependencies(alone);
    rows.push_back({term.substr(0, term.find('(')), describe_awaited(awaited, story.now)});
  }
  if (rows.empty()) return "";
  const bool is_choice = story.present.job().dependencies().any_of() && rows.size() > 1;
  return fmt::format("It depends on{}:\n{}", is_choice ? " any one of" : "", tabulate(rows));
}

std::string describe_suggestion(const pb::Suggestion& suggestion, const pb::Explanation& present) {
  if (!suggestion.has_patch()) return fmt::format("after '{}'", command_for(suggestion, present.job()));
  const Options options = options_for(suggestion, present.submission().request());
  std::vector<std::string> parts;
  if (!options.with.empty()) parts.push_back("with " + join(options.with, " "));
  if (!options.without.empty()) parts.push_back("without " + join(options.without, " "));
  return listed(parts);
}

std::string tell_suggestions(const pb::Explanation& present) {
  std::vector<std::string> choices;
  for (const pb::Suggestion& suggestion : present.suggestions())
    choices.push_back(describe_suggestion(suggestion, present));
  if (choices.size() > 1) choices.back().insert(0, "or ");
  return choices.empty() ? "" : fmt::format("It would start now {}.\n", join(choices, ", "));
}

}  // namespace

std::optional<Time> end_of_switch_wait(const Story& story) {
  const pb::JobRecord& job = story.present.job();
  const pb::JobRequest& request = story.present.submission().request();
  if (job.state() != pb::PENDING || request.resources().switches() == 0) return std::nullopt;
  const Time until = from_ms(job.eligible_ms()) + std::chrono::seconds{request.switch_wait_seconds()};
  return job.has_eligible_ms() && until > story.now ? std::optional(until) : std::nullopt;
}

std::string tell_waiting(const Story& story) {
  return fmt::format("Job {} {}.{}\n", model::job_label(story.present.job()), headline(story),
                     outlook(story)) +
         tell_deadline(story) + tell_switches(story) + tell_dependencies(story) + tell_fences(story) +
         tell_prospects(story) + tell_stale_licenses(story) + tell_suggestions(story.present);
}

}  // namespace allot::cli::why
