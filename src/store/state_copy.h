#pragma once

#include <absl/container/btree_map.h>

#include "store/commit_log.h"

namespace allot::store {

using RecordId = std::pair<pb::Change::Kind, std::uint64_t>;

// Every record in memory, as of some commit. A standby keeps one, and follows the leader's log with it.
class StateCopy {
 public:
  // Takes in what has been committed since the last call. If the log has dropped that, or is not the one that
  // it followed, it starts again. After a failure it is as true as before, or empty. Call it in a
  // transaction.
  Result<> follow(sql::Database& state);

  // Whether it differs from that checkpoint only by commits that this log has too.
  bool stands_for_checkpoint(sql::Database& state, CommitNumber folded) const;

  Result<> visit_all(const CommitLog::Visitor& visit) const;  // By kind, and then by key.
  const absl::btree_map<RecordId, std::string>& records() const { return records_; }

 private:
  Result<bool> is_on_the_log(sql::Database& state) const;
  Result<> read_checkpoint(sql::Database& state);
  Result<> read_commits(sql::Database& state);

  absl::btree_map<RecordId, std::string> records_;
  std::uint64_t through_ = 0;
  std::optional<std::size_t> last_digest_;  // Of the commit `through_`, if the copy came by way of it.
};

}  // namespace allot::store
