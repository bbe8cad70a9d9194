#pragma once

#include <algorithm>

#include "base/result.h"
#include "base/text.h"
#include "model/accounts/registry.h"

// A listing's place among records. It is a name, which outlasts its record, or an id where PrivateData may
// hide the name from the client.
namespace allot::core {

inline constexpr char kCursorIdMark = '\1';  // No name has a control character.

template <typename Record>
std::string cursor_at(const Record& record, bool is_private) {
  if (is_private) return kCursorIdMark + std::to_string(record.id());
  return join(model::name_of(record), std::string_view("\0", 1));
}

template <typename Record>
Result<model::RecordName> name_at(const model::Records<Record>& records, std::string_view cursor) {
  if (cursor.starts_with(kCursorIdMark)) {
    const Record* record = records.find(parse_number<std::uint32_t>(cursor.substr(1)).value_or(0));
    if (record == nullptr) return fail("The records changed while they were being listed. Try again");
    return model::name_of(*record);
  }
  model::RecordName name;
  const auto parts = split(cursor, '\0');
  std::copy_n(parts.begin(), std::min(parts.size(), name.size()), name.begin());
  return name;
}

}  // namespace allot::core
