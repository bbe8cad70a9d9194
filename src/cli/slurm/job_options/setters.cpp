#include "cli/slurm/job_options/setters.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "base/units.h"

namespace allot::cli::job_options {

Result<std::uint32_t> positive_count(std::string_view text) {
  const auto count = parse_number<std::int32_t>(trim(text));
  if (count && *count > 0) return static_cast<std::uint32_t>(*count);
  return Failed(Error{kBadCount, fmt::format("must be a whole number from 1 to {}", INT32_MAX)});
}

Result<std::uint64_t> mebibytes(std::string_view text) {
  if (const auto size = parse_memory(text)) return size->count;
  return fail("expected a whole number, with K, M, G or T if not in megabytes");
}

Result<std::uint32_t> minutes(std::string_view text) {
  if (const auto limit = parse_time_limit(text)) return *limit == 0 ? kUnlimited : *limit;
  return fail("expected M, M:S, H:M:S, D-H, D-H:M, D-H:M:S or UNLIMITED");
}

Result<std::int64_t> future_time_ms(std::string_view text) {
  if (const auto time = parse_timestamp(text, wall_clock(), Leaning::future)) return to_ms(*time);
  return fail("expected a time such as 16:00, now+1hour, tomorrow or 2037-03-04T05:06");
}

Result<bool> yes_or_no(std::string_view text) {
  if (text.empty()) return true;
  if (const auto answer = parse_yes_no(text)) return *answer;
  return fail("expected yes or no");
}

Result<std::string> hosts_in_file(std::string_view path) {
  ALLOT_ASSIGN(const std::string content, read_file(std::string(path), limits::kRequestBytes));
  std::vector<std::string_view> lists;
  for (const std::string_view line : split(content, '\n')) {
    if (const auto list = trim(line.substr(0, line.find('#'))); !list.empty()) lists.push_back(list);
  }
  if (lists.empty()) return fail("the file names no node");
  return join(lists);
}

Result<std::string> hosts_or_file(std::string_view text) {
  return text.find('/') == std::string_view::npos ? std::string(text) : hosts_in_file(text);
}

Result<> expect_words(std::string_view text, std::string_view separators,
                      std::initializer_list<std::string_view> words) {
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find_first_of(separators, start), text.size());
    const std::string_view piece = text.substr(start, end - start);
    const auto matches = [&](std::string_view word) {
      return word.ends_with(':') || word.ends_with('=') ? starts_with_any_case(piece, word)
                                                        : equals_any_case(piece, word);
    };
    if (std::ranges::none_of(words, matches)) return fail("expected one of {}", join(words, ", "));
  }
  return {};
}

std::uint32_t count_items(std::string_view list, std::string_view only_name) {
  std::uint32_t total = 0;
  for (const std::string_view item : split_list(list)) {
    const std::vector<std::string_view> fields = split(item, ':');
    if (only_name.empty() || fields[0] == only_name)
      total += parse_number<std::uint16_t>(fields.back()).value_or(1);
  }
  return total;
}

Failed unsupported_value(std::string_view why) {
  return Failed(Error{Fault::not_supported, std::string(why)});
}

}  // namespace allot::cli::job_options
