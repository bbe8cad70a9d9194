#include "sim/swf.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace allot::sim {
namespace {

// Anything below zero stands for unknown.
struct SwfRecord {
  std::int64_t number = -1;
  std::int64_t submit = -1;
  std::int64_t wait = -1;
  std::int64_t run = -1;
  std::int64_t allocated = -1;
  std::int64_t requested = -1;
  std::int64_t limit = -1;
  std::int64_t user = -1;
};

struct SwfField {
  std::size_t position;  // From 1.
  std::string_view name;
  std::int64_t SwfRecord::* member;
  bool is_needed = true;
};

constexpr std::size_t kFewestSwfFields = 9;
constexpr std::size_t kMostSwfFields = 32;  // The standard has 18, and some logs add their own.

constexpr SwfField kSwfFields[] = {
    {1, "job number", &SwfRecord::number},
    {2, "submit time", &SwfRecord::submit},
    {3, "wait time", &SwfRecord::wait, false},
    {4, "run time", &SwfRecord::run},
    {5, "allocated processors", &SwfRecord::allocated},
    {8, "requested processors", &SwfRecord::requested},
    {9, "requested time", &SwfRecord::limit},
    {12, "user", &SwfRecord::user, false},
};

// Some tools write 60 as 60.00.
std::optional<std::int64_t> parse_whole_number(std::string_view text) {
  const std::size_t point = text.find('.');
  const bool is_whole =
      point == std::string_view::npos || text.find_first_not_of('0', point + 1) == std::string_view::npos;
  return is_whole ? parse_number<std::int64_t>(text.substr(0, point)) : std::nullopt;
}

Result<SwfRecord> parse_record(std::string_view line) {
  std::array<std::string_view, kMostSwfFields> fields;
  std::size_t count = 0;
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  for (const char* start = std::ranges::find_if_not(line, is_blank); start != line.end();) {
    if (count == fields.size()) return fail("an SWF record has 18 fields, and this has over {}", count);
    const char* end = std::find_if(start, line.end(), is_blank);
    fields.at(count++) = {start, end};
    start = std::find_if_not(end, line.end(), is_blank);
  }
  if (count < kFewestSwfFields) return fail("an SWF record has 18 fields, and this has {}", count);
  SwfRecord record;
  for (const auto& [position, name, member, is_needed] : kSwfFields) {
    const std::string_view text = fields.at(position - 1);
    const auto value = parse_whole_number(text);
    if (value && *value <= kLatestMoment.count()) {
      record.*member = *value;
    } else if (is_needed) {
      return fail("field {} ({}) is '{:.40}', not a whole number up to {}", position, name, text,
                  kLatestMoment.count());
    }
  }
  return record;
}

}  // namespace

bool SwfReader::recognises(std::string_view line) {
  return trim(line).starts_with(';') || parse_record(line).has_value();
}

Result<Row> SwfReader::read_comment(std::string_view comment) {
  comment.remove_prefix(std::min(comment.find_first_not_of("; \t"), comment.size()));
  const std::size_t colon = comment.find(':');
  if (processors_ || colon == std::string_view::npos) return NoRow{};
  if (!equals_any_case(trim(comment.substr(0, colon)), "MaxProcs")) return NoRow{};
  const std::string_view value = trim(comment.substr(colon + 1));
  const auto count = parse_whole_number(value.substr(0, value.find_first_of(" \t")));
  if (!count || *count < 1 || *count > kMostProcessors) {
    return fail("MaxProcs is '{:.40}', not a number from 1 to {}", value, kMostProcessors);
  }
  processors_ = static_cast<std::uint32_t>(*count);
  return NoRow{};
}

Result<Row> SwfReader::read(std::string_view line) {
  line = trim(line);
  if (line.starts_with(';')) return read_comment(line);
  ALLOT_ASSIGN(const SwfRecord record, parse_record(line));
  if (!numbers_.insert(record.number).second) return fail("job {} is repeated", record.number);

  const std::int64_t cpus = record.requested > 0 ? record.requested : record.allocated;
  if (record.submit < 0) return SkippedRow{"no submit time"};
  if (record.run <= 0) return SkippedRow{"no run time"};
  if (record.limit <= 0) return SkippedRow{"no requested time"};
  if (cpus <= 0) return SkippedRow{"no processors"};

  JobRow row{.job = {.id = std::to_string(record.number),
                     .submit = Seconds{record.submit},
                     .eligible = Seconds{record.submit},
                     .run = Seconds{std::min(record.run, record.limit)},
                     .time_limit = Seconds{record.limit}},
             .user = record.user < 0 ? std::string(kUnknownUser) : std::to_string(record.user)};
  if (record.wait >= 0) row.job.recorded_wait = Seconds{record.wait};
  row.request.mutable_resources()->set_tasks(static_cast<std::uint32_t>(cpus));
  return row;
}

}  // namespace allot::sim
