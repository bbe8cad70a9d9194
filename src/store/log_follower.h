#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/result.h"
#include "store/sqlite.h"

namespace allot::store {

using AttemptKey = std::pair<std::uint64_t, std::uint32_t>;  // The job's key, and the attempt.

// What a run of commits comes to for history: the last value of each row, still encoded.
struct HistoryRun {
  std::uint64_t through = 0;
  std::string cluster;
  std::map<std::uint64_t, std::string> submissions;
  std::map<AttemptKey, std::optional<std::string>> attempts;  // No value: the attempt never was.
};

// Reads a bounded run of the commits after `cursor`. If the log no longer has them, because history was
// removed or put back from an older copy, the run is the checkpoint's jobs instead.
Result<HistoryRun> read_run(sql::Database& state, std::uint64_t cursor);

}  // namespace allot::store
