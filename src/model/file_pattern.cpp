#include "model/file_pattern.h"

#include <algorithm>
#include <climits>

#include <fmt/core.h>

#include "base/text.h"
#include "model/step.h"

namespace allot::model {
namespace {

// What `%<width><letter>` stands for, if that is known.
std::optional<std::string> file_fact(char letter, std::size_t width, const FileFacts& facts) {
  constexpr std::uint32_t kOutsideArray = 4294967294;  // What %a gives in Slurm.
  constexpr std::size_t kWidest = 10;
  const auto number = [&](std::uint32_t value) {
    return width <= 1 ? std::to_string(value) : fmt::format("{:0{}}", value, std::min(width, kWidest));
  };
  const bool is_numbered = facts.step < kFirstTransferStep;
  switch (letter) {
    case '%': return "%";
    case 'A': return number(facts.array_id.value_or(facts.job_id));
    case 'a': return number(facts.array_task.value_or(kOutsideArray));
    case 'b': return number(facts.array_task.value_or(kOutsideArray) % 10);
    case 'J':
      return is_numbered ? fmt::format("{}.{}", number(facts.job_id), facts.step) : number(facts.job_id);
    case 'j': return number(facts.job_id);
    case 'N': return facts.node.empty() ? std::nullopt : std::optional<std::string>(facts.node);
    case 'n': return number(facts.node_index);
    case 'r': return number(facts.attempt);
    case 'S':
    case 's': return is_numbered ? number(facts.step) : step_name(facts.step);
    case 't': return number(facts.rank);
    case 'u': return std::string(facts.user);
    case 'x': return std::string(facts.job_name);
    default: return std::nullopt;
  }
}

}  // namespace

std::string expand_file_pattern(std::string_view pattern, const FileFacts& facts,
                                std::string_view directory) {
  std::string path;
  path.reserve(directory.size() + 2 * pattern.size());
  if (!pattern.starts_with('/')) path.append(directory).append(directory.ends_with('/') ? "" : "/");
  if (pattern.find('\\') != std::string_view::npos) {  // A backslash anywhere turns expansion off.
    std::ranges::remove_copy(pattern, std::back_inserter(path), '\\');
    return path;
  }
  // What is too long to open need not be finished, and could otherwise take gigabytes.
  for (std::size_t at = 0; at < pattern.size() && path.size() <= PATH_MAX; ++at) {
    const std::size_t letter = pattern[at] == '%' ? pattern.find_first_not_of("0123456789", at + 1) : at;
    if (letter == at || letter == std::string_view::npos) {
      path += pattern[at];
      continue;
    }
    const std::size_t width = parse_number<std::size_t>(pattern.substr(at + 1, letter - at - 1)).value_or(0);
    path +=
        file_fact(pattern[letter], width, facts).value_or(std::string(pattern.substr(at, letter - at + 1)));
    at = letter;
  }
  return path;
}

}  // namespace allot::model
