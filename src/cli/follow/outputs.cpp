#include "cli/follow/outputs.h"

#include <cstdio>

#include "cli/terminal.h"
#include "model/job_facts.h"

namespace allot::cli::follow {
namespace {

using namespace std::chrono_literals;

// A job is running from the commit that starts it, a little before its node has made or emptied the file.
constexpr auto kTimeToOpen = 3s;
constexpr auto kCoarsenessOfFileTimes = 20ms;

std::string absence_for(const pb::JobRecord& job) {
  if (job.batch_result().has_launch_error()) return "its launch failed: " + job.batch_result().launch_error();
  return fmt::format("it may have been removed, or be on a file system that {} has and this machine lacks",
                     job.allocation().shares(0).node());
}

}  // namespace

void Outputs::note(const pb::JobRecord& job, const pb::Submission& submission) {
  const std::string label = model::job_label(job);
  const auto path_of = [&](bool is_error) {
    return model::stream_path(is_error ? model::Stream::error : model::Stream::output, job, submission);
  };
  const auto give_excuse = [&](std::string_view words, bool is_for_good) {
    excuse_ = fmt::format("job {} {}", label, words);
    is_hopeless_ = is_for_good;
  };
  if (job.component() > 0) {
    if (excuse_.empty()) give_excuse("has no file: the script runs in the first component", false);
    return;
  }
  if (submission.request().holder() != pb::JobRequest::SCRIPT)
    return give_excuse("has no file: srun or salloc made it, and its output went there", true);
  if (path_of(false) == "/dev/null" && path_of(true) == "/dev/null")
    return give_excuse("has no file: its output goes to /dev/null", true);

  if (!job.has_array_tasks()) end_attempts_before(job.array_task(), job.attempt());
  if (job.allocation().shares().empty()) {
    if (job.attempt() > 0)
      return give_excuse("was requeued, and history shows no attempt that started", false);
    return give_excuse(
        job.state() == pb::PENDING ? "has not started; -f waits for it" : "ended without having started",
        false);
  }
  for (const bool is_error : {false, true}) {
    const Key key(job.array_task(), job.attempt(), is_error);
    const std::string path = path_of(is_error);
    if (path == "/dev/null" || (is_error && path == path_of(false)) || done_.contains(key)) continue;
    has_had_file_ = true;
    Source fresh{.job = label,
                 .path = path,
                 .is_error = is_error,
                 .start = from_ms(job.start_ms()),
                 .first_seen = SteadyClock::now()};
    Source& source = sources_.try_emplace(key, std::move(fresh)).first->second;
    source.has_ended = !model::is_active(job.state()) && !job.completing();
    source.why_absent = absence_for(job);
  }
}

void Outputs::note_past(const pb::JobRecord& job, const pb::Submission& submission) {
  note(job, submission);
  end_attempts_before(job.array_task(), job.attempt() + 1);
}

void Outputs::end_attempts_before(std::uint32_t task, std::uint32_t attempt) {
  const auto end = sources_.lower_bound({task, attempt, false});
  for (auto source = sources_.lower_bound({task, 0, false}); source != end; ++source)
    source->second.has_ended = true;
}

void Outputs::show(bool is_last_look) {
  for (auto entry = sources_.begin(); entry != sources_.end();) {
    if (show_source(entry->second, is_last_look)) {
      ++entry;
    } else {
      done_.insert(entry->first);
      entry = sources_.erase(entry);
    }
  }
  std::fflush(stdout);
}

// Returns whether to look again.
bool Outputs::show_source(Source& source, bool is_last_look) {
  const bool is_last = is_last_look || source.has_ended;
  const bool is_early = !is_last && SteadyClock::now() - source.first_seen < kTimeToOpen;
  GrowingFile& file = files_.try_emplace(source.path, source.path).first->second;
  if (is_early && file.last_written() < source.start - kCoarsenessOfFileTimes) return true;

  Result<GrowingFile::Finding> found = file.look([&](std::string_view text) { write(source, text); });
  if (found == GrowingFile::Finding::rewritten)
    report_warning(kLogs, printable(source.path) + " was written anew, and has been shown from its start");
  if (found == GrowingFile::Finding::absent) {
    found = fail("job {} has no {} here: {}", source.job, source.path, source.why_absent);
    if (!is_last && !is_early && !std::exchange(source.has_warned, true))
      report_warning(kLogs, printable(found.error().message));
    if (!is_last) return true;
  }
  if (found) return !is_last;
  report_error(kLogs, printable(found.error().message));
  has_failed_ = true;
  return false;
}

void Outputs::write(const Source& source, std::string_view text) {
  Pen& pen = source.is_error ? error_ : output_;
  const auto put = source.is_error ? print_to_stderr : print;
  if (has_headings_ && pen.path != source.path) {
    put(fmt::format("{}==> {} <==\n", pen.is_in_line ? "\n" : "", printable(source.path)));
    pen.path = source.path;
  }
  put(text);
  pen.is_in_line = !text.ends_with('\n');
}

std::optional<std::string> Outputs::excuse() const {
  return has_had_file_ ? std::nullopt : std::optional(excuse_);
}

}  // namespace allot::cli::follow
