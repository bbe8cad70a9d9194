#include "config/keys.h"

#include <numeric>

namespace allot::config {
namespace {

// Insertions, deletions and changes of one letter, and swaps of two neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view find_spelling(std::string_view names, std::string_view word) {
  while (names.size() >= word.size() && !names.empty()) {
    const std::string_view name = names.substr(0, names.find('|'));
    if (name.size() == word.size() && equals_any_case(name, word)) return name;
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  return {};
}

std::string_view nearest_spelling(std::span<const std::string_view> names, std::string_view word) {
  const std::string lower = to_lower(word);
  std::size_t too_far = word.size() < 6 ? 2 : 3;
  std::string_view nearest;
  for (const std::string_view spellings : names) {
    for (const std::string_view name : split(spellings, '|')) {
      if (std::max(name.size(), word.size()) - std::min(name.size(), word.size()) >= too_far) continue;
      if (const std::size_t distance = edit_distance(to_lower(name), lower); distance < too_far) {
        too_far = distance;
        nearest = name;
      }
    }
  }
  return nearest;
}

std::string plugin_name(std::string_view value) {
  return to_lower(value.starts_with('/') ? value : value.substr(value.find('/') + 1));
}

Place last_place_of(std::string_view key, std::span<const Pair> pairs) {
  Place last;
  for (const Pair& pair : pairs) {
    if (equals_any_case(pair.key, key)) last = pair.place;
  }
  return last;
}

bool sets_nothing(std::string_view value) {
  return value.empty() || !find_spelling("0|UNLIMITED|INFINITE|-1", value).empty();
}

Verdict judge_fixed(Verdict verdict, std::string_view harmless, std::string_view value) {
  if (verdict.kind != Kind::unsupported) return verdict;
  const std::string word = plugin_name(value);
  const bool idle =
      value.empty() || word == "none" || word == "(null)" || !find_spelling(harmless, word).empty();
  return idle ? needless("this value changes nothing") : verdict;
}

// Real files hold keys of forks and of long-gone releases, so only a likely slip stops the cluster.
void report_unknown_key(const Pair& pair, std::string_view nearest, Findings& findings) {
  if (nearest.empty()) {
    findings.doubt(pair.place, fmt::format("unknown key {:.60} is ignored", pair.key));
  } else {
    findings.mistake(pair.place, fmt::format("unknown key {}; did you mean {}?", pair.key, nearest));
  }
}

// Slurm passes over items that it does not know, so working files have them.
void report_unknown_item(const Pair& pair, std::string_view item, std::string_view nearest,
                         Findings& findings) {
  const std::string hint = nearest.empty() ? "" : fmt::format("; did you mean {}?", nearest);
  findings.doubt(pair.place, fmt::format("{}: unknown item {:.60} is ignored{}", pair.key, item, hint));
}

}  // namespace allot::config
