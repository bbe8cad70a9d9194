#include "cli/slurm/sacct/json_fields.h"

#include <pwd.h>

#include "base/text.h"

namespace allot::cli::sacct::shapes {

std::uint64_t total_us(S it) { return it.line.cpu_time().user_us + it.line.cpu_time().system_us; }
const pb::StepRecord& step_of(S it) { return it.line.step->record(); }

void write_if(bool is_known, std::uint64_t number, Out out) { is_known ? out(number) : out(std::nullopt); }
void write_date(std::optional<Time> time, Out out) { out(time.value_or(Time{})); }

// The same as ExitCode, but that a job which never ran has none.
void write_exit(S it, Out out) {
  const Line& line = it.line;
  const std::string text = line.exit_code();
  const std::vector<std::string_view> parts = split(text, ':');
  const bool is_known =
      !text.empty() && (line.is_step() || (line.placed() && !line.job.batch_result().lost()));
  out(kExitCode, {.has_ended = !model::is_active(line.is_step() ? line.step->state() : line.job.state()),
                  .is_known = is_known,
                  .code = parse_number<std::uint32_t>(parts.front()).value_or(0),
                  .signal = parse_number<std::uint32_t>(parts.back()).value_or(0)});
}

void write_canceller(S it, Out out) {
  const pb::JobRecord& job = it.line.job;
  if (!(it.line.is_step() ? step_of(it).has_cancelled_by() : job.has_cancelled_by())) return out("");
  const std::uint32_t uid = it.line.is_step() ? step_of(it).cancelled_by() : job.cancelled_by();
  if (uid == it.line.submission.uid()) return out(it.line.submission.user());
  const auto [known, is_new] = it.line.context.cancellers.try_emplace(uid);
  if (!is_new) return out(known->second);
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> room(16'384);
  getpwuid_r(uid, &entry, room.data(), room.size(), &found);
  known->second = found != nullptr ? found->pw_name : std::to_string(uid);
  out(known->second);
}

void write_path(S it, model::Stream stream, bool is_expanded, Out out) {
  const bool has_files = !it.line.is_step() || it.line.step->is_batch();
  out(has_files ? it.line.stream(stream, is_expanded) : "");
}

}  // namespace allot::cli::sacct::shapes
