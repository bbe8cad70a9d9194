#include "sim/sacct_reader.h"

#include <algorithm>

#include <absl/time/time.h>

#include "base/text.h"
#include "base/time.h"
#include "model/job_facts.h"
#include "sim/sacct_request.h"

namespace allot::sim {
namespace {

using Cells = SacctCells;

constexpr std::string_view kAdvisedFormat =
    "JobID,User,Account,QOS,Partition,State,Submit,Eligible,Start,End,Elapsed,Timelimit,ReqTRES,AllocTRES";

// Dates whose day and month could be swapped are not among them.
constexpr const char* kMomentFormats[] = {"%E4Y-%m-%d%ET%H:%M:%E*S",    "%E4Y-%m-%d %H:%M:%E*S",
                                          "%E4Y-%m-%d%ET%H:%M:%E*S%Ez", "%E4Y-%m-%d %H:%M:%E*S%Ez",
                                          "%E4Y/%m/%d %H:%M:%E*S",      "%s"};

bool is_in_bounds(Seconds time) { return time >= Seconds{0} && time <= kLatestMoment; }

Result<std::optional<Seconds>> parse_moment(std::string_view column, const std::string& text) {
  static const absl::TimeZone zone = absl::LocalTimeZone();
  if (text.empty()) return std::nullopt;
  for (const char* format : kMomentFormats) {
    absl::Time time;
    if (!absl::ParseTime(format, text, zone, &time, nullptr)) continue;
    if (const Seconds moment{absl::ToUnixSeconds(time)}; is_in_bounds(moment)) return moment;
  }
  return fail("{} is '{:.40}', not a time like 2026-03-04T05:06:07 or seconds since 1970", column, text);
}

// `[D-]HH:MM:SS` or `MM:SS`, or failing that the raw column's count of `unit`.
Result<std::optional<Seconds>> parse_length(std::string_view column, const std::string& text,
                                            const std::string& raw, Seconds unit) {
  if (text.empty() && raw.empty()) return std::nullopt;
  std::optional<Seconds> length;
  if (!raw.empty()) {
    if (const auto count = parse_number<std::uint32_t>(raw)) length = *count * unit;
  } else if (text.find(':') != std::string::npos) {
    length = parse_duration(text);
  }
  if (length && is_in_bounds(*length)) return length;
  if (!raw.empty()) return fail("{}Raw is '{:.40}', not a whole number within range", column, raw);
  return fail("{} is '{:.40}', not a duration like 1-02:03:04", column, text);
}

Result<std::optional<Seconds>> time_limit_of(const Cells& cells) {
  if (equals_any_case(cells.time_limit, "UNLIMITED") ||
      equals_any_case(cells.time_limit_minutes, "UNLIMITED")) {
    return kNoTimeLimit;
  }
  return parse_length("Timelimit", cells.time_limit, cells.time_limit_minutes, std::chrono::minutes{1});
}

Result<TraceJob> job_of(const Cells& cells) {
  ALLOT_ASSIGN(const auto submit, parse_moment("Submit", cells.submit));
  ALLOT_ASSIGN(const auto eligible, parse_moment("Eligible", cells.eligible));
  ALLOT_ASSIGN(const auto start, parse_moment("Start", cells.start));
  ALLOT_ASSIGN(const auto end, parse_moment("End", cells.end));
  ALLOT_ASSIGN(auto run, parse_length("Elapsed", cells.elapsed, cells.elapsed_seconds, Seconds{1}));
  ALLOT_ASSIGN(const auto time_limit, time_limit_of(cells));
  if (!submit) return fail("it has no Submit time");
  if (!run && !(start && end)) return fail("it has no Elapsed time");
  if (!run && *end < *start) return fail("its End is before its Start");
  if (!run) run = *end - *start;

  TraceJob job{.id = cells.id,
               .submit = *submit,
               .eligible = std::max(*submit, eligible.value_or(*submit)),
               .run = std::max(*run, Seconds{1}),  // sacct rounds down.
               .time_limit = time_limit};
  if (start) job.recorded_wait = std::max(*start - job.eligible, Seconds{0});
  return job;
}

}  // namespace

Result<SacctReader> SacctReader::make(SacctTable table, bool as_allocated) {
  const auto has_any = [&](std::initializer_list<SacctTable::Cell> cells) {
    return std::ranges::any_of(cells, [&](auto cell) { return table.has(cell); });
  };
  std::vector<std::string_view> missing;
  if (!has_any({&Cells::id, &Cells::raw_id})) missing.emplace_back("JobID");
  if (!table.has(&Cells::submit)) missing.emplace_back("Submit");
  if (!has_any({&Cells::elapsed, &Cells::elapsed_seconds}) &&
      !(table.has(&Cells::start) && table.has(&Cells::end))) {
    missing.emplace_back("Elapsed (or Start and End)");
  }
  if (!has_any(
          {&Cells::requested_tres, &Cells::allocated_tres, &Cells::requested_cpus, &Cells::allocated_cpus})) {
    missing.emplace_back("ReqTRES (or AllocTRES, ReqCPUS or AllocCPUS)");
  }
  if (missing.empty()) return SacctReader(std::move(table), as_allocated);
  return fail("the header lacks {}; export with sacct --parsable2 --format={}", join(missing, ", "),
              kAdvisedFormat);
}

std::vector<std::string> SacctReader::doubts() const {
  std::vector<std::string> doubts;
  if (!table_.has(&Cells::time_limit) && !table_.has(&Cells::time_limit_minutes)) {
    doubts.emplace_back("there is no Timelimit column, so every job gets its partition's default");
  }
  if (!table_.has(&Cells::partition)) {
    doubts.emplace_back("there is no Partition column, so every job goes to the default partition");
  }
  if (!table_.has(&Cells::requested_tres) && !table_.has(&Cells::allocated_tres)) {
    doubts.emplace_back("there is no ReqTRES or AllocTRES column, so no job asks for GPUs or licences");
  }
  return doubts;
}

std::optional<SkippedRow> SacctReader::why_unusable(const Cells& cells) const {
  if (cells.id.find('.') != std::string::npos) return SkippedRow{"job step"};
  const auto state = model::parse_job_state(cells.state.substr(0, cells.state.find(' ')));  // CANCELLED by 7
  const bool lacks_start = table_.has(&Cells::start) && cells.start.empty();
  // Older releases give a job that was cancelled in the queue a start, equal to its end.
  const bool is_instant = cells.elapsed == "00:00:00" || cells.elapsed_seconds == "0" ||
                          (!cells.start.empty() && cells.start == cells.end);
  const bool was_withdrawn = state == pb::CANCELLED && is_instant && cells.allocated_tres.empty();
  if (state == pb::PENDING || lacks_start || was_withdrawn) return SkippedRow{"never started"};
  const bool lacks_end = table_.has(&Cells::end) && cells.end.empty();
  if (lacks_end || (state && model::is_active(*state))) return SkippedRow{"still running"};
  return std::nullopt;
}

Result<Row> SacctReader::read(std::string_view line) {
  ALLOT_ASSIGN(std::optional<Cells> cells, table_.read(line));
  if (!cells) return NoRow{};
  if (cells->id.empty()) cells->id = cells->raw_id;
  if (cells->id.empty()) return fail("it has no JobID");
  if (const auto skipped = why_unusable(*cells)) return *skipped;

  JobRow row{.user = !cells->user.empty() ? cells->user : cells->uid};
  if (row.user.empty()) row.user = kUnknownUser;
  ALLOT_ASSIGN(row.job, job_of(*cells));
  ALLOT_ASSIGN(row.request, request_of(*cells, as_allocated_));
  if (!seen_.insert(fmt::format("{} {} {}", cells->id, cells->submit, cells->start)).second) {
    return SkippedRow{"repeated"};
  }
  return row;
}

}  // namespace allot::sim
