#include "store/events/cursor.h"

#include "base/text.h"

namespace allot::store {

Result<EventCursor> EventCursor::parse(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '-');
  if (parts.size() == 3) {
    const auto commit = parse_number<std::uint64_t>(parts[0]);
    const auto changes = parse_number<std::uint32_t>(parts[1]);
    const auto stamp = parse_number<std::uint64_t>(parts[2]);
    if (commit && changes && stamp) return EventCursor{*commit, *changes, *stamp};
  }
  return fail("'{:.60}' is not a cursor", text);
}

std::string EventCursor::to_string() const { return fmt::format("{}-{}-{}", commit, changes, stamp); }

}  // namespace allot::store
