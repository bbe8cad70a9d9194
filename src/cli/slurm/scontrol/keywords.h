#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "base/text.h"

// scontrol's words: any letter case, and any start of a word that leaves no doubt.
namespace allot::cli::scontrol {

// The row whose `name`, or one of its spellings between `|`, is or starts with `word`. Of `requeue` and
// `requeuehold`, where one name starts all the others that fit, the short one is meant.
template <typename Row>
const Row* find_keyword(std::span<const Row> rows, std::string_view word) {
  std::vector<std::pair<std::string_view, const Row*>> fitting;
  for (const Row& row : rows) {
    for (const std::string_view name : split(row.name, '|')) {
      if (equals_any_case(name, word)) return &row;
      if (!word.empty() && starts_with_any_case(name, word)) fitting.emplace_back(name, &row);
    }
  }
  for (const auto& candidate : fitting) {
    const auto agrees = [&](const auto& other) {
      return other.second == candidate.second || starts_with_any_case(other.first, candidate.first);
    };
    if (std::ranges::all_of(fitting, agrees)) return candidate.second;
  }
  return nullptr;
}

template <typename Row>
std::vector<std::string_view> main_names(std::span<const Row> rows) {
  std::vector<std::string_view> names;
  for (const Row& row : rows) names.push_back(row.name.substr(0, row.name.find('|')));
  return names;
}

// `Key=Value`, `Key+=Value`, `Key-=Value` or a bare `Key`.
struct Assignment {
  std::string typed;
  std::string key;
  char change = 0;  // + or -
  std::optional<std::string> value;
};

// A bare first word takes the next as its value, as in `update job 12 ...`.
std::vector<Assignment> parse_assignments(Arguments words);

// Slurm's refusals of a word in an update.
Failed refuse_key(const Assignment& assignment, std::string_view why = {});
Failed refuse_input(const Assignment& assignment, std::string_view why);

}  // namespace allot::cli::scontrol
