#pragma once

#include <cstdint>
#include <optional>

#include <absl/container/btree_map.h>

#include "store/archive.h"
#include "store/sql.h"

// What purging and loading share: their way into history, and what the queue may still change there.
namespace allot::store {

// Keys come in runs, so each takes a few bits.
class KeySet {
 public:
  void insert(std::int64_t key) { words_[key >> kShift] |= bit_of(key); }
  void erase(std::int64_t key);
  bool contains(std::int64_t key) const;
  bool empty() const { return words_.empty(); }
  std::optional<std::int64_t> take_first();

 private:
  static constexpr int kShift = 6;
  static std::uint64_t bit_of(std::int64_t key) { return std::uint64_t{1} << (key & ((1 << kShift) - 1)); }

  absl::btree_map<std::int64_t, std::uint64_t> words_;  // None is 0.
};

// The queue at some moment that history has passed. Keys are never reused. So a job or a submission that is
// older than that moment, and is not here, has left for good: no commit will write or name it again.
struct QueuedKeys {
  KeySet jobs;
  KeySet submissions;
  std::int64_t newest_known = 0;  // Whatever has a key up to this one is older than that moment.
  std::int64_t next_key = 0;      // The next that the controller would give out.
};

class ArchiveAccess {
 public:
  // Brings history up to date.
  static Result<ArchiveAccess> open(const ArchiveSite& site);

  // Outside write_in_turns() it is for reading only.
  sql::Database& history() { return history_; }
  const QueuedKeys& queued() const { return queued_; }

  // Calls `write_row` until it returns false, a bounded number of times in each turn and transaction.
  Result<> write_in_turns(const std::function<Result<bool>()>& write_row);

 private:
  ArchiveAccess(const ArchiveSite& site, sql::Database history)
      : site_(&site), history_(std::move(history)) {}

  Result<> catch_up_with(sql::Database& state);

  const ArchiveSite* site_;
  sql::Database history_;
  QueuedKeys queued_;
};

// The values of the present row, from column `first` on. They are valid until the next.
void read_values(const sql::Rows& rows, int first, std::vector<sql::Value>& values);

}  // namespace allot::store
