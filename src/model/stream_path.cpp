#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "model/job_facts.h"

namespace allot::model {
namespace {

constexpr std::uint32_t kNoTask = 4294967294;  // What %a gives in Slurm outside an array.
constexpr std::size_t kWidestNumber = 10;

// What `%<width><letter>` stands for, if that is known.
std::optional<std::string> pattern_value(char letter, std::size_t width, const pb::JobRecord& job,
                                         const pb::Submission& submission) {
  const auto number = [&](std::uint32_t value) { return fmt::format("{:0{}}", value, width); };
  const std::uint32_t task = job.has_array_task() ? job.array_task() : kNoTask;
  switch (letter) {
    case '%': return "%";
    case 'A': return number(job.has_array_id() ? job.array_id() : job.id());
    case 'a': return number(task);
    case 'b': return number(task % 10);
    case 'J':
    case 'j': return number(job.id());
    case 'n':
    case 't': return number(0);
    case 'r': return number(job.attempt());
    case 'S':
    case 's': return "batch";
    case 'u': return submission.user();
    case 'x': return submission.request().name();
    case 'N':
      if (!job.allocation().shares().empty()) return job.allocation().shares(0).node();
      return std::nullopt;
    default: return std::nullopt;
  }
}

std::string expand_pattern(std::string_view pattern, const pb::JobRecord& job,
                           const pb::Submission& submission) {
  std::string path;
  if (pattern.find('\\') != std::string_view::npos) {  // A backslash anywhere turns expansion off.
    std::ranges::remove_copy(pattern, std::back_inserter(path), '\\');
    return path;
  }
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::size_t letter = pattern[at] == '%' ? pattern.find_first_not_of("0123456789", at + 1) : at;
    if (letter == at || letter == std::string_view::npos) {
      path += pattern[at];
      continue;
    }
    const std::size_t width = parse_number<std::size_t>(pattern.substr(at + 1, letter - at - 1)).value_or(0);
    path += pattern_value(pattern[letter], std::clamp<std::size_t>(width, 1, kWidestNumber), job, submission)
                .value_or(std::string(pattern.substr(at, letter - at + 1)));
    at = letter;
  }
  return path;
}

}  // namespace

std::string stream_path(Stream stream, const pb::JobRecord& job, const pb::Submission& submission) {
  const pb::Invocation& invocation = submission.request().invocation();
  std::string_view pattern =
      stream == Stream::input ? invocation.input_pattern() : invocation.output_pattern();
  if (stream == Stream::error && !invocation.error_pattern().empty()) pattern = invocation.error_pattern();
  if (equals_any_case(pattern, "none") || (pattern.empty() && stream == Stream::input)) return "/dev/null";
  if (pattern.empty()) pattern = job.has_array_id() ? "slurm-%A_%a.out" : "slurm-%j.out";

  std::string path = expand_pattern(pattern, job, submission);
  if (pattern.starts_with('/')) return path;
  const std::string& directory = invocation.work_dir();
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", path);
}

}  // namespace allot::model
