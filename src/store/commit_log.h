#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"
#include "store.pb.h"
#include "store/location.h"

namespace allot::store {

class StateCopy;

// The controller's durable state: numbered commits, folded now and then into a checkpoint.
// One thread at a time may use it.
class CommitLog {
 public:
  using Visitor = std::function<Result<>(pb::Change::Kind kind, std::uint64_t key, std::string_view value)>;

  // On SQLite, creates the store if need be, locks it against a second controller, and refuses a newer
  // schema. The newest `unfolded_bytes` of commits are left as they are, for recovery to replay.
  static Result<std::unique_ptr<CommitLog>> open(const Location& location,
                                                 std::size_t unfolded_bytes = std::size_t{96} << 20);
  virtual ~CommitLog() = default;

  // Visits the latest value of every record, by kind and then by key, and returns the last commit's number.
  // Call it before the first append, and again after one fails. It works on a full disk.
  // A standby's copy, if it is recent and true, saves reading the checkpoint.
  virtual Result<CommitNumber> recover(const Visitor& visit, const StateCopy* copy) = 0;
  Result<CommitNumber> recover(const Visitor& visit) { return recover(visit, nullptr); }

  // The commit is on disk when this succeeds. When it fails, recover() tells whether it is. On PostgreSQL it
  // is refused unless its epoch is the lease's.
  virtual Result<> append(const pb::Commit& commit) = 0;

  // If enough has been appended, folds it into the checkpoint and drops the commits that history, which has
  // reached `history_cursor`, no longer needs. Otherwise costs nothing. A failure loses nothing,
  // but on PostgreSQL it fails the next append too.
  virtual Result<> compact(CommitNumber history_cursor) = 0;
};

}  // namespace allot::store
