#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"
#include "store.pb.h"

namespace allot::store {

// The controller's durable state: numbered commits, folded now and then into a checkpoint.
// One thread at a time may use it.
class CommitLog {
 public:
  using Visitor = std::function<Result<>(pb::Change::Kind kind, std::uint64_t key, std::string_view value)>;

  // Creates the store if need be, and locks it against a second controller. Refuses a newer schema.
  // The newest `unfolded_bytes` of commits are left as they are, for recovery to replay.
  static Result<std::unique_ptr<CommitLog>> open(const std::string& directory,
                                                 std::size_t unfolded_bytes = std::size_t{96} << 20);
  virtual ~CommitLog() = default;

  // Visits the latest value of every record, by kind and then by key, and returns the last commit's number.
  // Call it before the first append, and again after one fails. It works on a full disk.
  virtual Result<CommitNumber> recover(const Visitor& visit) = 0;

  // The commit is on disk when this succeeds. When it fails, recover() tells whether it is.
  virtual Result<> append(const pb::Commit& commit) = 0;

  // If enough has been appended, folds it into the checkpoint and drops the commits that history, which has
  // reached `history_cursor`, no longer needs. Otherwise costs nothing. A failure loses nothing.
  virtual Result<> compact(CommitNumber history_cursor) = 0;
};

}  // namespace allot::store
