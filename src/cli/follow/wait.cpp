// `allot wait`: returns once jobs have ended for good, with the worst of their statuses.

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/text.h"
#include "cli/follow/commands.h"
#include "cli/follow/tracker.h"
#include "cli/terminal.h"
#include "model/events/query.h"

namespace allot::cli::follow {
namespace {

constexpr std::string_view kWait = "allot wait";

// As timeout(1) has them, so that they can be told from a job's status.
constexpr int kTimedOut = 124;
constexpr int kCouldNotWait = 125;

constexpr std::chrono::seconds kTimeToLook{5};  // With a timeout of 0.

struct WaitChoices {
  std::optional<std::chrono::seconds> timeout;
  bool quiet = false;
  bool help = false;
};

Result<> set_timeout(WaitChoices& choices, std::string_view text) {
  if (const auto seconds = parse_number<std::uint32_t>(text)) {
    choices.timeout = std::chrono::seconds{*seconds};
    return {};
  }
  choices.timeout = parse_duration(text);
  constexpr std::chrono::seconds kLongest{UINT32_MAX};
  if (choices.timeout && *choices.timeout <= kLongest) return {};
  return fail("--timeout takes seconds, M:S, H:M:S or D-H:M:S, not '{}'", text);
}

constexpr Option<WaitChoices> kWaitOptions[] = {
    {{.name = "timeout", .letter = 't', .value = "TIME", .help = "give up after so many seconds, or H:M:S"},
     set_timeout},
    {{.name = "quiet", .letter = 'q', .help = "print nothing but errors"}, set_flag<&WaitChoices::quiet>},
    {{.name = "help", .letter = 'h', .help = "show this text"}, set_flag<&WaitChoices::help>},
};

// The last line of a terminal's standard error. Elsewhere it shows nothing.
class StatusLine {
 public:
  explicit StatusLine(bool is_wanted) {
    const char* terminal = std::getenv("TERM");
    is_shown_ = is_wanted && isatty(STDERR_FILENO) == 1 &&
                (terminal == nullptr || std::string_view(terminal) != "dumb");
  }
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  void show(const Tally& tally) {
    if (!is_shown_ || tally.total() < 2) return;
    winsize size{};
    const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    std::string bar = progress_bar(tally, is_known ? size.ws_col - 1 : 79);
    if (bar != text_) print_to_stderr(fmt::format("\r{}\x1b[K", bar));
    text_ = std::move(bar);
  }

  void clear() {
    if (!std::exchange(text_, {}).empty()) print_to_stderr("\r\x1b[K");
  }

 private:
  bool is_shown_ = false;
  std::string text_;
};

Result<int> wait_for(const pb::EventQuery& jobs, const WaitChoices& choices) {
  const Deadline deadline = choices.timeout ? SteadyClock::now() + *choices.timeout : kNoDeadline;
  const Deadline give_up = choices.timeout == std::chrono::seconds{0} ? deadline + kTimeToLook : deadline;
  Tracker tracker(kWait, jobs, give_up);
  if (const Result<> begun = tracker.begin(); !begun) {
    if (!is_passing(begun.error()) || SteadyClock::now() < give_up) return Failed(begun.error());
    report_error(kWait, "timed out before the controller had told of the jobs");
    return kTimedOut;
  }
  StatusLine line(!choices.quiet);
  std::vector<bool> is_told(tracker.jobs().size());
  int status = 0;
  for (;;) {
    for (std::size_t place = 0; place < is_told.size(); ++place) {
      const Progress& job = tracker.jobs()[place];
      if (is_told[place] || !job.is_over()) continue;
      is_told[place] = true;
      status = std::max(status, job.exit_status());
      line.clear();
      if (!choices.quiet) print(job.outcome() + "\n");
    }
    std::fflush(stdout);
    if (std::ranges::count(is_told, false) == 0) return status;
    const Tally tally = tracker.tally();
    if (SteadyClock::now() >= deadline) {
      line.clear();
      report_error(kWait,
                   fmt::format("timed out, with {} waiting and {} running", tally.waiting, tally.running));
      return kTimedOut;
    }
    line.show(tally);
    ALLOT_TRY(tracker.advance(deadline));
  }
}

}  // namespace

int run_wait(Arguments arguments) {
  const OptionTable<WaitChoices> options(kWaitOptions);
  const auto status = [&]() -> Result<int> {
    WaitChoices choices;
    ALLOT_ASSIGN(const std::vector<std::string> lists, options.parse(arguments, choices));
    if (choices.help) {
      print(
          "Usage: allot wait [OPTION...] JOB...\n"
          "Waits until the jobs have ended and will not be requeued, and says how each did.\n"
          "JOB is an id, a whole array, or some of its tasks such as 12_[1-3]. It may have ended long ago.\n"
          "Exits with 0 if all completed, and else with the highest exit code, which is at least 1.\n"
          "124 means that it timed out, and 125 that it could not wait.\n\n" +
          options.help());
      return 0;
    }
    if (lists.empty()) return fail("name a job, as in 'allot wait 12'");
    pb::EventQuery jobs;
    for (const std::string& list : lists) ALLOT_TRY(model::add_event_jobs(jobs, list));
    return wait_for(jobs, choices);
  }();
  if (!status) report_error(kWait, printable(status.error().message));
  return status.value_or(kCouldNotWait);
}

}  // namespace allot::cli::follow
