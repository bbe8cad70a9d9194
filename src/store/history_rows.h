#pragma once

#include <cstdint>
#include <vector>

#include "store/inserter.h"
#include "store/log_follower.h"
#include "store/usage.h"

namespace allot::store {

struct AttemptKey {
  std::uint64_t job_key;
  std::uint32_t attempt;

  bool operator==(const AttemptKey&) const = default;
};

// A run of commits, decoded and ready to be written.
struct HistoryRows {
  static constexpr std::size_t kSubmissionColumns = 12;
  static constexpr std::size_t kAttemptColumns = 25;
  static constexpr std::size_t kStepColumns = 14;

  HistoryRun run;                      // The rows borrow its records.
  std::vector<AttemptKey> superseded;  // By job. If history has one of these, it goes before the rows come.
  sql::RowList submissions, attempts, steps;
  UsageChanges usage;
};

// Finds the submissions that history has already taken in.
class StoredSubmissions {
 public:
  static Result<StoredSubmissions> prepare(sql::Database& history);

  // False if there is none with that key.
  Result<bool> read(std::uint64_t key, pb::Submission& submission);

 private:
  sql::Statement select_;
};

// Fills in the rest of `rows` from its run. `before` is the run before it, if that may not be stored yet.
Result<> decode_run(HistoryRows& rows, const HistoryRun* before, StoredSubmissions& stored);

}  // namespace allot::store
