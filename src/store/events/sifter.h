#pragma once

#include <functional>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "events.pb.h"
#include "store.pb.h"
#include "store/sql.h"

namespace allot::store {

// Tells the changes of state in a run of commits from the records that were merely saved again. A record is
// passed over only if its previous value is known, so a sifter that began late says too much, never too
// little.
class EventSifter {
 public:
  using Take = std::function<void(int change, pb::Event& event)>;

  // The databases are asked for what came before the first commit.
  EventSifter(sql::Database& state, sql::Database& history) : state_(state), history_(history) {}

  // Commits must come in order, with none left out. Without `take` it only takes note, which is much cheaper.
  Result<> sift(const pb::Commit& commit, const Take& take);

 private:
  bool note_job(const pb::Change& change);
  Result<> tell_job(const pb::Commit& commit, int place, pb::Event& event);
  Result<> sift_node(const pb::Change& change, pb::Event& event);
  Result<> sift_reservation(const pb::Change& change, pb::Event& event);
  Result<> note_submission(std::uint64_t key, const std::string& stored);
  Result<std::string> recall(pb::Change::Kind kind, std::uint64_t key, std::string_view history_query);

  sql::Database& state_;
  sql::Database& history_;

  // By key, for the records that still exist.
  absl::flat_hash_map<std::uint64_t, std::uint64_t> job_states_;
  absl::flat_hash_map<std::uint64_t, std::string> submissions_;           // What events need of each.
  absl::flat_hash_map<std::uint64_t, std::string> nodes_, reservations_;  // The last event of each.
};

}  // namespace allot::store
