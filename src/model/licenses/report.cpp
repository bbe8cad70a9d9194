#include "model/licenses/report.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace allot::model {
namespace {

using pb::Staleness;

constexpr std::size_t kMostFeatures = 100'000;
constexpr std::size_t kDetailBytes = 300;

// What the two tools say when they could not ask the server. Whatever follows is not to be trusted.
constexpr std::string_view kNoAnswer[] = {"Error getting status", "lmgrd is not running",
                                          "Error connecting to"};

ReportGap tidied(ReportGap gap) {
  gap.detail.resize(std::min(gap.detail.size(), kDetailBytes));
  std::ranges::replace_if(gap.detail, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return gap;
}

tl::unexpected<ReportGap> no_count(Staleness::Cause cause, std::string detail) {
  return tl::unexpected(tidied({cause, std::move(detail)}));
}

// With single spaces between its words, and none around them.
std::string squeezed(std::string_view line) {
  constexpr std::string_view kBlanks = " \t\r\f\v";
  std::string text;
  for (const char letter : line) {
    if (kBlanks.find(letter) == std::string_view::npos) {
      text += letter;
    } else if (!text.empty() && text.back() != ' ') {
      text += ' ';
    }
  }
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

// These take something from the front of `text`, if it is there.
bool take(std::string_view& text, std::string_view words) {
  if (!starts_with_any_case(text, words)) return false;
  text.remove_prefix(words.size());
  if (text.starts_with(' ')) text.remove_prefix(1);
  return true;
}

std::optional<std::uint32_t> take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  take(text, digits);
  return parse_number<std::uint32_t>(digits);
}

// `Total of 1 license issued` or `Total of 5 licenses issued`, for a `state` of `issued`.
std::optional<std::uint32_t> take_total(std::string_view& text, std::string_view state) {
  const auto count = take(text, "Total of") ? take_number(text) : std::nullopt;
  const bool is_whole = (take(text, "licenses") || take(text, "license")) && take(text, state);
  return is_whole ? count : std::nullopt;
}

// What follows `Users of NAME:` in lmstat.
LicensesInUse read_totals(const std::string_view totals) {
  std::string_view text = totals;
  const auto issued = take(text, "(") ? take_total(text, "issued;") : std::nullopt;
  const auto used = issued ? take_total(text, "in use)") : std::nullopt;
  if (used && text.empty() && *issued > 0) return *used;
  const bool is_plain = issued == 0 || starts_with_any_case(totals, "(Uncounted") ||
                        starts_with_any_case(totals, "(Error") || starts_with_any_case(totals, "Cannot get");
  return no_count(is_plain ? Staleness::MISSING : Staleness::UNREADABLE,
                  fmt::format("the report says \"{}\"", totals));
}

// `count: 10, # reservations: 0, inuse: 3, exp: permanent` in rlmstat. A number that ends the line may have
// been cut short.
LicensesInUse read_pool_counts(std::string_view line) {
  if (starts_with_any_case(line, "UNCOUNTED"))
    return no_count(Staleness::MISSING, "the server does not count it");
  std::string_view text = line.substr(std::min(to_lower(line).find("inuse:"), line.size()));
  const auto used = take(text, "inuse:") ? take_number(text) : std::nullopt;
  if (used && starts_with_any_case(line, "count:") && text.starts_with(", ")) return *used;
  return no_count(Staleness::UNREADABLE, fmt::format("the report says \"{}\"", line));
}

// The name in rlmstat's `NAME v2.0` or `NAME v2.0, pool: 1`.
std::optional<std::string_view> product_in(std::string_view line) {
  const std::vector<std::string_view> words = split(line.substr(0, line.find(',')), ' ');
  const bool is_version = words.size() == 2 && words[1].size() > 1 && to_lower(words[1])[0] == 'v' &&
                          words[1][1] >= '0' && words[1][1] <= '9';
  return is_version ? std::optional(words[0]) : std::nullopt;
}

LicensesInUse sum_of(const LicensesInUse& one, const LicensesInUse& other) {
  if (!one || !other) return one ? other : one;
  if (*one > UINT32_MAX - *other) return no_count(Staleness::UNREADABLE, "its counts add up to too many");
  return *one + *other;
}

}  // namespace

// Takes a report's lines in turn. It passes over those that it does not know, such as each user's.
class LicenseReport::Reader {
 public:
  void take_line(std::string_view line) {
    const std::string lower = to_lower(line);
    const auto says = [&](std::string_view words) { return lower.find(words) != std::string::npos; };
    const auto opens = [&](std::string_view words) { return starts_with_any_case(line, words); };
    if (product_) return take_pool_counts(line);
    if (std::ranges::any_of(kNoAnswer, opens)) {
      no_answer_ = line;
    } else if (take(line, "Users of ")) {
      take_feature(line);
    } else if (says(" license pool status on ")) {
      begin_section(true);
    } else if (says(" status on ")) {
      begin_section(false);
    } else if (is_among_pools_) {
      product_ = product_in(line);
    } else if (says("vendor daemon is down")) {
      vendor_down_ = line;
    } else if (says(": up v")) {
      has_vendor_up_ = true;
    }
    is_empty_ = false;
  }

  LicenseReport finish() && {
    if (product_) take_pool_counts("");
    if (no_answer_) return LicenseReport({Staleness::MISSING, *no_answer_});
    if (vendor_down_ && !has_vendor_up_) return LicenseReport({Staleness::MISSING, *vendor_down_});
    if (is_empty_) return LicenseReport({Staleness::MISSING, "the report is empty"});
    if (is_too_long_)
      return LicenseReport({Staleness::UNREADABLE, fmt::format("it has over {} features", kMostFeatures)});
    if (found_.empty())
      return LicenseReport({Staleness::UNREADABLE, "it is not what lmstat -a or rlmstat -a prints"});
    LicenseReport report({Staleness::MISSING, vendor_down_.value_or("the report does not name it")});
    for (auto& [name, found] : found_)
      report.features_.emplace(to_lower(name), std::pair(name, std::move(found.in_use)));
    return report;
  }

 private:
  struct Found {
    LicensesInUse in_use;
    std::size_t section = 0;
  };

  void begin_section(bool is_of_pools) {
    ++section_;
    is_among_pools_ = is_of_pools;
  }

  // lmstat has already added up a feature's versions, so each line stands alone.
  void take_feature(std::string_view line) {
    const std::size_t colon = std::min(line.find(':'), line.size());
    begin_section(false);
    add(trim(line.substr(0, colon)), read_totals(trim(line.substr(std::min(colon + 1, line.size())))));
  }

  void take_pool_counts(std::string_view line) {
    add(*std::exchange(product_, std::nullopt), read_pool_counts(line));
    if (!line.empty()) take_line(line);  // The counts may be absent, and this the next product.
  }

  // Within one section a product's pools add up. Two sections may be two servers, or one server twice.
  void add(std::string_view name, const LicensesInUse& in_use) {
    is_too_long_ = is_too_long_ || found_.size() == kMostFeatures;
    if (is_too_long_) return;
    const auto [place, is_new] = found_.try_emplace(std::string(name), Found{in_use, section_});
    if (is_new) return;
    Found& found = place->second;
    found.in_use = found.section == section_
                       ? sum_of(found.in_use, in_use)
                       : no_count(Staleness::AMBIGUOUS, "the report counts it more than once");
  }

  std::map<std::string, Found> found_;
  std::size_t section_ = 0;
  bool is_among_pools_ = false;
  std::optional<std::string> product_;  // Its counts are on the next line.
  std::optional<std::string> no_answer_;
  std::optional<std::string> vendor_down_;
  bool has_vendor_up_ = false;
  bool is_empty_ = true;
  bool is_too_long_ = false;
};

LicenseReport::LicenseReport(ReportGap gap) : of_the_rest_(tidied(std::move(gap))) {}

LicenseReport LicenseReport::read(std::string_view text) {
  if (text.find('\0') != std::string_view::npos)
    return LicenseReport({Staleness::UNREADABLE, "the report is binary or UTF-16"});
  text = without_byte_order_mark(text);
  Reader reader;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    if (const std::string line = squeezed(text.substr(0, end)); !line.empty()) reader.take_line(line);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return std::move(reader).finish();
}

LicensesInUse LicenseReport::in_use(std::string_view name) const {
  const auto [first, last] = features_.equal_range(to_lower(name));
  if (first == last) return tl::unexpected(of_the_rest_);
  for (const auto& [spelling, count] : std::ranges::subrange(first, last) | std::views::values) {
    if (spelling == name || std::next(first) == last) return count;
  }
  return no_count(Staleness::AMBIGUOUS, fmt::format("the report has both {} and {}", first->second.first,
                                                    std::next(first)->second.first));
}

}  // namespace allot::model
