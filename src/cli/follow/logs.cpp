// `allot logs`: shows a job's files, read with the caller's own rights. The controller only names them.

#include <cstdio>

#include "cli/follow/commands.h"
#include "cli/follow/outputs.h"
#include "cli/follow/tracker.h"
#include "cli/terminal.h"
#include "model/selector.h"

namespace allot::cli::follow {
namespace {

// Network file systems tell of no write, so files are looked at this often.
constexpr std::chrono::milliseconds kTimeBetweenLooks{200};

struct LogsChoices {
  bool follow = false;
  bool help = false;
};

constexpr Option<LogsChoices> kLogsOptions[] = {
    {{.name = "follow", .letter = 'f', .help = "wait for the job to start, and go on until it has ended"},
     set_flag<&LogsChoices::follow>},
    {{.name = "help", .letter = 'h', .help = "show this text"}, set_flag<&LogsChoices::help>},
};

// A controller that is away is waited for.
Result<> keep_asking(const std::function<Result<>(Client&)>& ask) {
  Client client;
  for (;;) {
    Result<> asked = ask(client);
    if (asked || !is_passing(asked.error())) return asked;
  }
}

// An event does not name a job's files, so its record is fetched.
Result<> fetch_changed(const pb::EventPage& page, const TakeJob& take) {
  std::map<std::string, pb::JobSelector> changed;
  for (const pb::Event& event : page.events()) {
    const pb::Event::Job& job = event.job();
    pb::JobSelector& selector = changed[job.label()];
    selector.set_id(job.has_array_id() ? job.array_id() : job.id());
    if (job.has_array_id()) selector.set_tasks(job.tasks());
  }
  std::vector<pb::JobSelector> selectors;
  selectors.reserve(changed.size());
  for (auto& [label, selector] : changed) selectors.push_back(std::move(selector));
  return keep_asking([&](Client& client) { return survey_jobs(client, selectors, take); });
}

// The files of a job that has not started again are those of an earlier attempt.
Result<> fetch_past(const std::vector<pb::JobRecord>& requeued, Outputs& outputs) {
  const TakeJob take = std::bind_front(&Outputs::note_past, &outputs);
  return keep_asking([&](Client& client) { return survey_last_starts(client, requeued, take); });
}

Result<int> show_logs(const pb::JobSelector& selector, bool follows) {
  pb::EventQuery query;
  *query.add_jobs() = selector;
  Outputs outputs;
  std::vector<pb::JobRecord> requeued;
  const TakeJob take = [&](const pb::JobRecord& job, const pb::Submission& submission) {
    outputs.note(job, submission);
    if (job.attempt() > 0 && job.allocation().shares().empty()) requeued.push_back(job);
  };
  Tracker tracker(kLogs, query, kNoDeadline, take);
  ALLOT_TRY(tracker.begin());
  ALLOT_TRY(fetch_past(std::exchange(requeued, {}), outputs));
  if (tracker.jobs()[0].is_array() && tracker.tally().total() > 1) outputs.use_headings();
  while (follows && !tracker.jobs()[0].is_over() && outputs.can_ever_have_a_file()) {
    outputs.show(false);
    if (std::ferror(stdout) != 0 || (outputs.has_failed() && tracker.tally().total() == 1)) return 1;
    ALLOT_ASSIGN(const pb::EventPage page, tracker.advance(SteadyClock::now() + kTimeBetweenLooks));
    ALLOT_TRY(fetch_changed(page, take));
    ALLOT_TRY(fetch_past(std::exchange(requeued, {}), outputs));
  }
  outputs.show(true);
  if (const std::optional<std::string> excuse = outputs.excuse()) return fail("{}", *excuse);
  return outputs.has_failed() ? 1 : 0;
}

}  // namespace

int run_logs(Arguments arguments) {
  const OptionTable<LogsChoices> options(kLogsOptions);
  const auto status = [&]() -> Result<int> {
    LogsChoices choices;
    ALLOT_ASSIGN(const std::vector<std::string> jobs, options.parse(arguments, choices));
    if (choices.help) {
      print(
          "Usage: allot logs [OPTION...] JOB\n"
          "Shows a batch job's output. If it has a file for errors, that goes to standard error.\n"
          "JOB is an id, an array's task such as 12_3, or a whole array. The files must be visible "
          "here.\n\n" +
          options.help());
      return 0;
    }
    if (jobs.size() != 1) return fail("name one job, as in 'allot logs 12'");
    ALLOT_ASSIGN(const pb::JobSelector selector, model::parse_job_selector(jobs[0]));
    return show_logs(selector, choices.follow);
  }();
  return status ? *status : report_error(kLogs, printable(status.error().message));
}

}  // namespace allot::cli::follow
