#include "config/syntax.h"

#include <algorithm>
#include <utility>

#include "base/result.h"
#include "base/text.h"

namespace allot::config {
namespace {

constexpr std::string_view kBlanks = " \t\f\v";
constexpr std::string_view kKeyEnds = " \t\f\v=";

// What arrives with text pasted from a web page, and looks like syntax without being it.
constexpr std::pair<std::string_view, std::string_view> kLookalikes[] = {
    {"\u00a0", "a no-break space"}, {"\u200b", "a zero-width space"}, {"\ufeff", "a byte-order mark"},
    {"\u2013", "an en dash"},       {"\u2014", "an em dash"},         {"\u201c", "a curly quote"},
    {"\u201d", "a curly quote"},    {"\u2018", "a curly quote"},      {"\u2019", "a curly quote"},
};

Result<> refuse_lookalikes(std::string_view word) {
  if (std::ranges::all_of(word, [](unsigned char byte) { return byte < 0x80; })) return {};
  for (const auto& [bytes, name] : kLookalikes) {
    if (word.find(bytes) != std::string_view::npos) return fail("{} must be retyped in plain ASCII", name);
  }
  return {};
}

bool skip_blanks(std::string_view& text) {
  const std::size_t count = std::min(text.find_first_not_of(kBlanks), text.size());
  text.remove_prefix(count);
  return count > 0;
}

std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

bool starts_with_pair(std::string_view text) {
  skip_blanks(text);
  take_until(text, kKeyEnds);
  skip_blanks(text);
  return text.starts_with('=');
}

Result<std::string> take_value(std::string_view& text) {
  if (text.starts_with('"') || text.starts_with('\'')) {
    const std::size_t close = text.find(text[0], 1);
    if (close == std::string_view::npos) return fail("a quote is not closed");
    std::string value(text.substr(1, close - 1));
    text.remove_prefix(close + 1);
    return value;
  }
  std::string value(take_until(text, kBlanks));
  while (value.ends_with(',') && !starts_with_pair(text) && skip_blanks(text)) {
    value += take_until(text, kBlanks);
  }
  ALLOT_TRY(refuse_lookalikes(value));
  return value;
}

Result<Pair> take_pair(std::string_view& text, const Line& earlier) {
  const std::string_view key = take_until(text, kKeyEnds);
  ALLOT_TRY(refuse_lookalikes(key));
  const bool blank_before = skip_blanks(text);
  if (earlier.empty() && !text.empty() && !text.starts_with('=') && equals_any_case(key, kInclude)) {
    ALLOT_ASSIGN(std::string path, take_value(text));
    if (!trim(text).empty()) return fail("Include takes one file; quote a name that has blanks");
    return Pair{std::string(kInclude), std::move(path)};
  }
  if (key.empty()) return fail("= has no key before it");
  if (!text.starts_with('=')) {
    // The stray word is not repeated, because it may be the rest of a password.
    if (earlier.empty()) return fail("expected Key=Value, but found \"{:.40}\"", key);
    return fail("the word after {:.40}'s value is not Key=Value; quote a value that has blanks",
                earlier.back().key);
  }
  text.remove_prefix(1);
  const bool blank_after = skip_blanks(text);
  // In `NodeName=a Features= Weight=2`, Features is empty.
  if (!earlier.empty() && blank_after && !blank_before && starts_with_pair(text))
    return Pair{std::string(key)};
  ALLOT_ASSIGN(std::string value, take_value(text));
  return Pair{std::string(key), std::move(value)};
}

// A line and its continuations, without comments.
class JoinedLine {
 public:
  // Returns whether a backslash asks for the next line too.
  bool append(std::string_view physical, Place place) {
    if (starts_.empty()) first_ = place;
    if (text_.ends_with(',')) skip_blanks(physical);
    starts_.push_back(text_.size());
    for (std::size_t i = 0; i < physical.size() && (quoted_ || physical[i] != '#'); ++i) {
      if (physical[i] == '\\') {
        std::string_view rest = physical.substr(i + 1);
        const bool escapes = rest.starts_with('#') || rest.starts_with('\\');
        skip_blanks(rest);
        if (!escapes && (rest.empty() || rest.starts_with('#'))) return true;
        if (escapes) ++i;
      }
      quoted_ = quoted_ != (physical[i] == '"');
      text_ += physical[i];
    }
    return false;
  }

  Line to_pairs(Findings& findings) const {
    Line line;
    std::string_view rest = text_;
    for (skip_blanks(rest); !rest.empty(); skip_blanks(rest)) {
      const Place place = place_of(text_.size() - rest.size());
      Result<Pair> pair = take_pair(rest, line);
      if (!pair) {
        findings.mistake(place, pair.error().message);
        break;
      }
      pair->place = place;
      line.push_back(std::move(*pair));
    }
    return line;
  }

 private:
  Place place_of(std::size_t offset) const {
    const auto later = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
    return {first_.file, first_.line + static_cast<std::uint32_t>(later)};
  }

  std::string text_;
  std::vector<std::size_t> starts_;  // Where in text_ each physical line begins.
  Place first_;
  bool quoted_ = false;
};

}  // namespace

std::vector<Line> parse_lines(std::string_view text, Place file, Findings& findings) {
  if (text.find('\0') != std::string_view::npos) {
    findings.mistake(file, "the file is binary or UTF-16; save it as UTF-8 text");
    return {};
  }
  text = without_byte_order_mark(text);

  std::vector<Line> lines;
  JoinedLine joined;
  for (Place place = file; !text.empty();) {
    ++place.line;
    const std::string_view physical = take_until(text, "\r\n");
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    if (joined.append(physical, place) && !text.empty()) continue;
    if (Line line = std::exchange(joined, {}).to_pairs(findings); !line.empty()) {
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

}  // namespace allot::config
