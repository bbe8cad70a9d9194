#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>

#include "base/result.h"
#include "store.pb.h"
#include "store/sql.h"

namespace allot::store {

// A job's records, oldest first. An attempt leaves the job's own record only by way of a PAST_ATTEMPT, so
// any later change supersedes `current`, and nothing need be decoded to know that.
struct JobRecords {
  std::vector<std::string> past;
  std::string current;  // Empty if the last change was a past attempt.
};

// A change to anything else that history follows. Each one counts, and not only the last.
struct Happening {
  pb::Change change;
  std::int64_t time_ms = 0;
  std::string cluster;
};

// What a run of commits comes to for history, by key and still encoded.
struct HistoryRun {
  std::uint64_t through = 0;
  bool has_sequel = false;     // The bound cut it short.
  bool skips_commits = false;  // It is the checkpoint, since the log has dropped them.
  std::string cluster;
  absl::btree_map<std::uint64_t, std::string> submissions;
  absl::btree_map<std::uint64_t, JobRecords> jobs;
  absl::btree_map<std::uint64_t, std::string> steps;
  std::vector<Happening> happenings;
};

// Reads a bounded run of the commits after `cursor`. If the log no longer has them, because history was
// removed or put back from an older copy, the run is the checkpoint's jobs and registry instead.
Result<HistoryRun> read_run(sql::Database& state, std::uint64_t cursor);

}  // namespace allot::store
