#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "accounts.pb.h"
#include "cluster.pb.h"
#include "job.pb.h"

// The tables of history that are purged, archived and loaded.
namespace allot::store {

template <typename Message>
bool is_message(std::string_view bytes) {
  return Message().ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

struct ArchivedTable {
  std::string_view name;
  std::string_view kind;  // A RecordKind's name. Empty: its rows are archived with those that refer to them.
  std::string_view key;   // The columns that find one row.
  std::string_view time;  // That tells its age.
  std::string_view settled = "TRUE";      // Whether a row has come to an end.
  const ArchivedTable* parent = nullptr;  // Each row refers to one there, by a column named as its key is.
  std::string_view message;               // The column that holds the whole record, if any...
  bool (*is_sound)(std::string_view) = nullptr;  // ...and whether that can be decoded.

  int key_columns() const { return 1 + static_cast<int>(std::ranges::count(key, ',')); }
  bool is_of_jobs() const { return key.starts_with("job_key"); }
};

inline constexpr ArchivedTable kSubmissionsTable{.name = "submissions",
                                                 .key = "submission_key",
                                                 .message = "submission",
                                                 .is_sound = is_message<pb::Submission>};
inline constexpr ArchivedTable kGroupsTable{.name = "usage_groups", .key = "group_key"};

// `+span` keeps a search in the order of keys.
inline constexpr ArchivedTable kArchivedTables[] = {
    {"attempts", "job", "job_key, attempt", "end_ms", "+span > 0", &kSubmissionsTable, "record",
     is_message<pb::JobRecord>},
    {"steps", "step", "job_key, attempt, step", "CASE WHEN end_ms > start_ms THEN end_ms ELSE start_ms END",
     "TRUE", nullptr, "record", is_message<pb::StepRecord>},
    {"node_events", "event", "end_ms, node, start_ms, state, reason", "end_ms", "end_ms IS NOT NULL"},
    {"reservations", "resv", "reservation_key, start_ms", "end_ms", "TRUE", nullptr, "record",
     is_message<pb::Reservation>},
    {"transactions", "txn", "transaction_key", "time_ms", "TRUE", nullptr, "record",
     is_message<pb::Transaction>},
    {"totals", "usage", "hours, begin_ms, group_key", "begin_ms", "hours IN (1, 24)", &kGroupsTable},
    {"extra_totals", "usage", "hours, tres, begin_ms, group_key", "begin_ms", "TRUE", &kGroupsTable},
    {"hourly_load", "usage", "hour_ms, reservation, tres", "hour_ms"},
    {"hourly_demand", "usage", "hour_ms", "hour_ms"},
};

}  // namespace allot::store
