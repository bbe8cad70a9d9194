// The sentences for an attempt that has started or ended: what became of it, and how long it waited for what.

#include <algorithm>

#include "cli/terminal.h"
#include "cli/why/phrases.h"
#include "cli/why/story.h"
#include "model/job_facts.h"

namespace allot::cli::why {
namespace {

// Every job spends a moment in the queue.
constexpr Duration kShortestWaitTold{500};

std::string preemptor_of(const pb::Preemption& preemption) {
  if (!preemption.has_by_job()) return "another user's job";
  return fmt::format("job {} of {}", preemption.by_job(), user_name(preemption.by_uid()));
}

std::string requeuer_of(const pb::JobRecord& job) {
  return job.has_requeued_by() ? " by " + user_name(job.requeued_by()) : "";
}

std::string describe_underway(const pb::JobRecord& job, Time now) {
  const pb::Preemption& preemption = job.preemption();
  if (job.state() == pb::SUSPENDED) {
    const std::string when = clock_time(from_ms(job.suspend_changed_ms()), now);
    if (!preemption.is_paused()) return "was suspended by an administrator at " + when;
    return fmt::format("was preempted by {} at {}, and is suspended until its CPUs are free again",
                       preemptor_of(preemption), when);
  }
  const Time stop = from_ms(preemption.grace_until_ms());
  if (stop <= now) return "is running";
  return fmt::format("is being preempted by {}, and has until {}", preemptor_of(preemption),
                     future_time(stop, now));
}

std::string describe_end(const pb::JobRecord& job) {
  switch (job.state()) {
    case pb::PREEMPTED: return "was preempted by " + preemptor_of(job.preemption());
    case pb::COMPLETED: return "completed";
    case pb::CANCELLED:
      return job.has_cancelled_by() ? "was cancelled by " + user_name(job.cancelled_by()) : "was cancelled";
    case pb::REQUEUED: return "was requeued" + requeuer_of(job);
    case pb::TIMEOUT: return job.reason().has_limit() ? "was ended" : "reached its time limit";
    case pb::DEADLINE: return "missed its deadline";
    case pb::OUT_OF_MEMORY: return "ran out of memory";
    default: return "failed";
  }
}

// What follows the time of the end.
std::string describe_cause(const pb::JobRecord& job) {
  const pb::Reason& reason = job.reason();
  switch (reason.code()) {
    case pb::Reason::NON_ZERO_EXIT_CODE:
      return fmt::format(", with exit code {}", job.batch_result().exit_code());
    case pb::Reason::RAISED_SIGNAL:
      return fmt::format(", by signal {} ({})", reason.wanted(), reason.subject());
    case pb::Reason::LAUNCH_FAILURE:
    case pb::Reason::NODE_DOWN: return ": " + printable(reason.subject());
    case pb::Reason::DEPENDENCY_NEVER_SATISFIED:
      return job.has_cancelled_by() ? "" : ", because its dependency could never be satisfied";
    case pb::Reason::ASSOCIATION_LIMIT:
    case pb::Reason::QOS_LIMIT:
      return job.state() == pb::TIMEOUT
                 ? ", for a budget was spent: " + printable(model::reason_detail(reason))
                 : "";
    default: return "";
  }
}

std::string describe_fate(const pb::JobRecord& job, bool is_earlier, Time now) {
  if (model::is_active(job.state())) return describe_underway(job, now);
  std::string text =
      describe_end(job) + " at " + clock_time(from_ms(job.end_ms()), now) + describe_cause(job);
  if (job.state() != pb::REQUEUED && (is_earlier || job.requeue_when_done()))
    text += ", and was requeued" + requeuer_of(job);
  return job.completing() ? text + "; its processes are being ended" : text;
}

// A preemption that the first line has not told of.
std::string tell_interruption(const pb::JobRecord& job, Time now) {
  const pb::Preemption& preemption = job.preemption();
  const bool is_in_progress = job.state() == pb::SUSPENDED
                                  ? preemption.is_paused()
                                  : job.state() == pb::RUNNING && from_ms(preemption.grace_until_ms()) > now;
  std::string text;
  if (job.has_preemption() && !is_in_progress && job.state() != pb::PREEMPTED) {
    text = fmt::format("It was preempted by {} at {}.\n", preemptor_of(preemption),
                       clock_time(from_ms(preemption.time_ms()), now));
  }
  if (job.suspended_total_ms() > 0 && job.state() != pb::SUSPENDED)
    text += fmt::format("It was suspended for {} in all.\n", span(Duration{job.suspended_total_ms()}));
  return text;
}

}  // namespace

std::string tell_waits(const pb::JobRecord& attempt, Time now) {
  std::vector<pb::Wait> waits(attempt.waits().begin(), attempt.waits().end());
  std::erase_if(waits, [](const pb::Wait& wait) { return Duration{wait.duration_ms()} < kShortestWaitTold; });
  std::ranges::stable_sort(waits, std::greater{}, &pb::Wait::duration_ms);
  Duration total{0};
  std::vector<Row> rows;
  for (const pb::Wait& wait : waits) {
    total += Duration{wait.duration_ms()};
    rows.push_back({span(Duration{wait.duration_ms()}), std::string(cause_of(wait.code()))});
  }
  const std::string waited = rows.size() == 1 ? fmt::format("{} {}.\n", rows[0].left, rows[0].right)
                                              : fmt::format("{}:\n{}", span(total), tabulate(rows));
  if (attempt.state() == pb::PENDING) return rows.empty() ? "" : "It has waited " + waited;
  if (!attempt.has_allocation())
    return rows.empty() ? "It never started.\n" : "It never started, and waited " + waited;
  const std::string started =
      fmt::format("It started at {} on {}", clock_time(from_ms(attempt.start_ms()), now),
                  model::node_list(attempt.allocation()));
  return started + (rows.empty() ? " without waiting.\n" : ", after waiting " + waited);
}

std::string tell_attempt(const pb::JobRecord& attempt, bool is_earlier, Time now) {
  const std::string subject =
      is_earlier ? fmt::format("Attempt {}", attempt.attempt() + 1) : "Job " + model::job_label(attempt);
  return fmt::format("{} {}.\n", subject, describe_fate(attempt, is_earlier, now)) +
         tell_waits(attempt, now) + tell_interruption(attempt, now);
}

}  // namespace allot::cli::why
