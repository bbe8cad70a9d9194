#include "base/signals.h"
#include "base/text.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

Result<std::int32_t> nice_adjustment(std::string_view text) {
  constexpr std::int32_t kDefault = 100;
  constexpr std::int32_t kMost = 2147483645;
  if (text.empty()) return kDefault;
  const auto nice = parse_number<std::int32_t>(text.substr(text.starts_with('+') ? 1 : 0));
  if (nice && *nice >= -kMost && *nice <= kMost) return *nice;
  return fail("not a number, or out of range (+/- {})", kMost);
}

Result<std::uint32_t> priority_value(std::string_view text) {
  constexpr std::uint32_t kTop = UINT32_MAX - 2;
  if (equals_any_case(text, "TOP")) return kTop;
  const auto priority = parse_number<std::uint32_t>(text);
  if (priority && *priority <= kTop) return *priority;
  return fail("expected TOP or a number up to {}", kTop);
}

// `R:` consents to overlap a reservation that has a start delay, and none has.
Result<> set_warning_signal(JobOptions& options, std::string_view value) {
  constexpr std::uint16_t kDefaultSeconds = 60;
  const std::size_t colon = value.find(':');
  const std::string flags = colon == std::string_view::npos ? "" : to_upper(value.substr(0, colon));
  const std::vector<std::string_view> parts = split(value.substr(colon + 1), '@');
  const auto number = parse_signal(parts[0]);
  const auto seconds = parts.size() == 1 ? kDefaultSeconds : parse_number<std::uint16_t>(parts[1]);
  if (flags.find_first_not_of("RB") != std::string::npos || parts.size() > 2 || !number || *number == 0 ||
      !seconds) {
    return fail("expected [B:]SIGNAL[@SECONDS], with at most 65535 seconds");
  }
  pb::WarningSignal& warning = *options.request.mutable_warning();
  warning.set_number(static_cast<std::uint32_t>(*number));
  warning.set_seconds_before_end(*seconds);
  warning.set_batch_shell(flags.find('B') != std::string::npos);
  return {};
}

constexpr Row kSchedulingRows[] = {
    {{"partition", 'p', "NAMES", "SBATCH_PARTITION", "run in whichever of these has room first"},
     verbatim<&pb::JobRequest::mutable_partitions>},
    {{"clusters|cluster", 'M', "NAMES", "SLURM_CLUSTERS|SBATCH_CLUSTERS",
      "these clusters, or all; only sbatch can use another than this one"},
     set_text<&JobOptions::clusters>},
    {{"reservation", 0, "NAME", "SBATCH_RESERVATION", "run in a reservation"},
     verbatim<&pb::JobRequest::mutable_reservation>},
    {{"time", 't', "LIMIT", "SBATCH_TIMELIMIT", "M, M:S, H:M:S, D-H, D-H:M or D-H:M:S"},
     parsed<&pb::JobRequest::set_time_limit_minutes, minutes>},
    {{"time-min", 0, "LIMIT", "", "the shortest limit that would do"},
     parsed<&pb::JobRequest::set_time_min_minutes, minutes>},
    {{"signal", 0, "SIGNAL[@SECONDS]", "SBATCH_SIGNAL",
      "warn the steps before the limit; B:SIGNAL warns the script"},
     set_warning_signal},
    {{"begin", 'b', "TIME", "", "start no earlier"}, parsed<&pb::JobRequest::set_begin_ms, future_time_ms>},
    {{"deadline", 0, "TIME", "", "give up if the job cannot end by then"},
     parsed<&pb::JobRequest::set_deadline_ms, future_time_ms>},
    {{"dependency", 'd', "TYPE:ID,...", "", "after, afterany, afterok, afternotok, aftercorr or singleton"},
     verbatim<&pb::JobRequest::mutable_dependency>},
    {{"kill-on-invalid-dep", 0, "yes|no", "", "cancel the job if its dependency can never be met"},
     parsed<&pb::JobRequest::set_kill_on_invalid_dependency, yes_or_no>},
    {{"hold", 'H', "", "", "wait for 'scontrol release'"}, parsed<&pb::JobRequest::set_hold, yes_or_no>},
    {{"nice", 0, "[N]", "", "lower the priority by N, or by 100"},
     parsed<&pb::JobRequest::set_nice, nice_adjustment>},
    {{"priority", 0, "N|TOP", "", "set the priority (operators)"},
     parsed<&pb::JobRequest::set_priority, priority_value>},
    {{"no-kill", 'k', "[off]", "SBATCH_NO_KILL", "carry on if one of the job's other nodes fails"},
     parsed<&pb::JobRequest::set_survive_node_failure, yes_or_no>},
    {{"cluster-constraint", 0, "FEATURES"}},
};

}  // namespace

std::span<const Row> scheduling_rows() { return kSchedulingRows; }

}  // namespace allot::cli::job_options
