#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "store.pb.h"

// A commit as the log holds it. A large one is compressed: its records are much alike, and at that size the
// disk's bandwidth is what a sync waits for.
namespace allot::store {

struct EncodedCommit {
  std::string body;
  std::size_t plain_bytes;  // Before compression. Bounds on work count these.
};

EncodedCommit encode_commit(const pb::Commit& commit);

// Returns the commit's plain bytes.
Result<std::size_t> decode_commit(std::string_view body, pb::Commit& commit);

}  // namespace allot::store
