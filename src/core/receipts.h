#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>

#include "base/ids.h"
#include "base/result.h"
#include "base/time.h"
#include "client.pb.h"
#include "store.pb.h"

// The answer to a request that changed something is committed with the change, so a retry is given that
// answer and changes nothing, whichever controller it reaches.
namespace allot::core {

struct State;

// There may be millions and few are ever wanted, so they stay encoded, in the bundles in which they are
// stored.
struct Receipts {
  struct Bundle {
    std::uint64_t key = 0;
    Time time{};
    std::string encoded;  // A Receipt, with its `more`.
  };

  std::deque<Bundle> bundles;      // Oldest first.
  std::uint32_t first_number = 0;  // Bundles are numbered in turn, and the numbers wrap.
  pb::Receipt unsealed;            // Its `more` will be the next bundle.
  using Entry = std::pair<std::uint32_t, std::uint32_t>;  // A digest of a request, and its bundle.
  absl::btree_set<Entry> index;
  std::vector<Entry> unindexed;  // While restoring, since a tree is filled far sooner in order.
};

std::optional<pb::Reply> find_receipt(const State& state, Uid uid, const std::string& request_key);
void issue_receipt(State& state, Uid uid, const std::string& request_key, const pb::Reply& reply);
void seal_receipts(State& state);  // Before a commit is taken.
void restore_receipts(State& state, std::uint64_t key, const pb::Receipt& bundle, std::string_view encoded);
void index_restored_receipts(State& state);

// Fails if the request's key is too long, or the most receipts that are kept are all still wanted.
Result<> make_way_for_receipt(State& state, const pb::Request& request);

// Drops about `most` that no client can still ask for, if there are so many.
void expire_receipts(State& state, std::size_t most);

}  // namespace allot::core
