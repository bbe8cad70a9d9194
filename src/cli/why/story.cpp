#include "cli/why/story.h"

#include "cli/why/changes.h"
#include "cli/why/phrases.h"

namespace allot::cli::why {
namespace {

std::string tell_progress(std::uint32_t id, const pb::ArrayProgress& array) {
  const std::pair<std::uint32_t, std::string_view> stages[] = {
      {array.size() - array.running() - array.waiting(), "ended"},
      {array.running(), "running"},
      {array.waiting(), "waiting"}};
  std::vector<std::string> parts;
  for (const auto& [count, stage] : stages) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, stage));
  }
  return fmt::format("Array {} has {}: {}.\n", id, counted(array.size(), "task"), listed(parts));
}

}  // namespace

std::string tell(const Story& story, bool in_full) {
  const pb::Explanation& present = story.present;
  if (present.has_idleness()) return tell_idleness(present.idleness(), story.now);
  const pb::JobRecord& job = present.job();
  std::string text = story.is_of_array ? tell_progress(job.array_id(), present.array()) : "";
  if (job.state() != pb::PENDING) {
    text += tell_attempt(job, false, story.now);
  } else {
    text += tell_waiting(story);
    if (in_full) {
      for (const pb::Suggestion& suggestion : present.suggestions())
        text += tabulate({{command_for(suggestion, job)}});
      text += tell_waits(job, story.now);
    }
  }
  for (const pb::JobRecord& attempt : story.earlier_attempts) text += tell_attempt(attempt, true, story.now);
  return text;
}

}  // namespace allot::cli::why
