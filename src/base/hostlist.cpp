#include "base/hostlist.h"

#include <algorithm>
#include <cctype>

#include "base/limits.h"
#include "base/name_run.h"
#include "base/text.h"

namespace allot {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kLongestNumber = 18;

struct NumberRange {
  std::uint64_t first;
  std::uint64_t last;
  std::size_t width;
};

// Fixed text and the bracket after it, which the last segment of a pattern may lack.
struct Segment {
  std::string_view text;
  std::vector<NumberRange> ranges;
};
using Pattern = std::vector<Segment>;

Result<std::vector<NumberRange>> parse_bracket(std::string_view inside) {
  std::vector<NumberRange> ranges;
  for (const std::string_view piece : split(inside, ',')) {
    const std::vector<std::string_view> ends = split(trim(piece), '-');
    const auto first = parse_number<std::uint64_t>(ends.front());
    const auto last = parse_number<std::uint64_t>(ends.back());
    if (ends.size() > 2 || !first || !last || *last < *first || ends.back().size() > kLongestNumber) {
      return fail("\"{:.40}\" is not a number or a rising range", piece);
    }
    ranges.push_back({*first, *last, ends.front().size()});
  }
  return ranges;
}

// Takes one pattern, and the separator after it, from the front of `list`.
Result<Pattern> take_pattern(std::string_view& list) {
  Pattern pattern;
  while (true) {
    const std::size_t stop = std::min(list.find_first_of("[], \t\r\n"), list.size());
    const char found = stop < list.size() ? list[stop] : ',';
    const std::string_view text = list.substr(0, stop);
    list.remove_prefix(std::min(stop + 1, list.size()));
    if (found != '[' && found != ']') {
      if (!text.empty()) pattern.push_back({text, {}});
      return pattern;
    }
    const std::size_t close = list.find(']');
    if (found == ']' || close == std::string_view::npos) return fail("its brackets do not pair up");
    ALLOT_ASSIGN(auto ranges, parse_bracket(list.substr(0, close)));
    pattern.push_back({text, std::move(ranges)});
    list.remove_prefix(close + 1);
  }
}

// How many names a pattern stands for, counting no further than just past the limit.
Result<std::size_t> count_names(const Pattern& pattern) {
  constexpr std::size_t kTooMany = limits::kHostListNames + 1;
  std::size_t names = 1;
  std::size_t length = 0;
  for (const Segment& segment : pattern) {
    std::size_t choices = segment.ranges.empty() ? 1 : 0;
    std::size_t width = 0;
    for (const NumberRange& range : segment.ranges) {
      choices = std::min(kTooMany, choices + (range.last - range.first + 1));
      width = std::max(width, range.width);
    }
    names = std::min(kTooMany, names * choices);
    length += segment.text.size() + width;
  }
  if (length > limits::kHostNameBytes)
    return fail("a name is over the limit of {} bytes", limits::kHostNameBytes);
  return names;
}

void append_names(const Pattern& pattern, std::vector<std::string>& names) {
  std::vector<std::string> stems{""};
  for (const Segment& segment : pattern) {
    std::vector<std::string> longer;
    for (const std::string& stem : stems) {
      if (segment.ranges.empty()) longer.push_back(stem + std::string(segment.text));
      for (const NumberRange& range : segment.ranges) {
        for (std::uint64_t number = range.first; number <= range.last; ++number) {
          longer.push_back(fmt::format("{}{}{:0{}}", stem, segment.text, number, range.width));
        }
      }
    }
    stems = std::move(longer);
  }
  std::ranges::move(stems, std::back_inserter(names));
}

Result<std::vector<std::string>> expand_patterns(std::string_view list) {
  std::vector<Pattern> patterns;
  std::size_t total = 0;
  while (!list.empty()) {
    ALLOT_ASSIGN(Pattern pattern, take_pattern(list));
    if (pattern.empty()) continue;
    ALLOT_ASSIGN(const std::size_t count, count_names(pattern));
    total += count;
    if (total > limits::kHostListNames)
      return fail("it is over the limit of {} names", limits::kHostListNames);
    patterns.push_back(std::move(pattern));
  }
  std::vector<std::string> names;
  names.reserve(total);
  for (const Pattern& pattern : patterns) append_names(pattern, names);
  return names;
}

// Takes the digits at the front of `text`, less leading zeros.
std::string_view take_number(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

}  // namespace

Result<std::vector<std::string>> expand_hostlist(std::string_view list) {
  auto names = expand_patterns(list);
  if (!names) return fail("Invalid hostlist \"{:.80}\": {}", list, names.error().message);
  return names;
}

std::string fold_hostlist(const std::vector<std::string>& names) {
  HostFolder folder;
  for (const std::string& name : names) folder.add(NameRun::of(name));
  return std::move(folder).finish();
}

std::string fold_sorted_hostlist(std::vector<std::string> names) {
  std::ranges::sort(names, natural_less);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return fold_hostlist(names);
}

bool natural_less(std::string_view a, std::string_view b) {
  std::string_view left = a;
  std::string_view right = b;
  const auto at_digit = [](std::string_view text) { return text[0] >= '0' && text[0] <= '9'; };
  while (!left.empty() && !right.empty()) {
    if (at_digit(left) && at_digit(right)) {
      const std::string_view x = take_number(left);
      const std::string_view y = take_number(right);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (left[0] != right[0]) {
      return left[0] < right[0];
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() && right.empty() ? a < b : left.empty();
}

}  // namespace allot
