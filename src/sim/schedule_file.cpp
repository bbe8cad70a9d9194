#include "sim/schedule_file.h"

#include <fcntl.h>

#include "base/limits.h"
#include "base/text.h"
#include "sim/summary.h"

namespace allot::sim {
namespace {

constexpr std::string_view kBasicColumns = "job,submit,start,end,cpus";
constexpr std::string_view kFurtherColumns = ",gpus,eligible,user,partition,config,outcome,reason";

}  // namespace

std::string csv_text(std::string_view text) {
  constexpr std::string_view kFormulaStarts = "=+-@\t\r";
  const std::size_t first = text.find_first_not_of(' ');
  const bool is_formula =
      first != std::string_view::npos && kFormulaStarts.find(text[first]) != std::string_view::npos;
  std::string cell = fmt::format("{}{}", is_formula ? "'" : "", text);
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  return fmt::format("\"{}\"", join(split(cell, '"'), "\"\""));
}

Result<ScheduleFile> ScheduleFile::create(const std::string& path, Columns columns) {
  Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return fail_errno(path);
  ScheduleFile schedule(std::move(file), path, columns);
  ALLOT_TRY(
      schedule.write(fmt::format("{}{}\n", kBasicColumns, columns == Columns::all ? kFurtherColumns : "")));
  return schedule;
}

Result<> ScheduleFile::write(std::string_view text) {
  return write_all(file_.get(), text) ? Result<>() : fail_errno(path_);
}

Result<> ScheduleFile::add(const Trace& trace, const Setup& setup, std::span<const Outcome> outcomes) {
  std::string text;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const TraceJob& job = trace.jobs[i];
    const Outcome& outcome = outcomes[i];
    text += fmt::format("{},{},", trace.format == Trace::Format::swf ? job.id : csv_text(job.id),
                        job.submit.count());
    text += outcome.has_run()
                ? fmt::format("{},{},{}", outcome.start.count(), outcome.end.count(), outcome.cpus)
                : ",,";
    if (columns_ == Columns::all) {
      text += fmt::format(",{},{},{},{},{},{},{}", outcome.has_run() ? std::to_string(outcome.gpus) : "",
                          job.eligible.count(), csv_text(trace.users[job.user]), csv_text(outcome.partition),
                          csv_text(setup.name), fate_name(outcome.fate), csv_text(outcome.detail));
    }
    text += '\n';
    if (text.size() >= limits::kMiB) ALLOT_TRY(write(std::exchange(text, {})));
  }
  return write(text);
}

}  // namespace allot::sim
