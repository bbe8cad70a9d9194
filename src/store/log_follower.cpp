#include "store/log_follower.h"

#include "base/limits.h"
#include "base/log.h"
#include "store/commit_codec.h"
#include "store/schema.h"

namespace allot::store {
namespace {

constexpr std::size_t kRunBytes = 16 * limits::kMiB;

bool is_happening(pb::Change::Kind kind) {
  return kind == pb::Change::NODE || kind == pb::Change::RESERVATION || kind == pb::Change::REGISTRY ||
         kind == pb::Change::TRANSACTION || kind == pb::Change::INVENTORY;
}

class RunBuilder {
 public:
  RunBuilder(sql::Database& state, HistoryRun& run) : state_(state), run_(run) {}

  Result<> read_commits() {
    ALLOT_ASSIGN(
        sql::Statement select,
        state_.prepare("SELECT body FROM commits WHERE number > ? ORDER BY number", sql::Reading::in_parts));
    pb::Commit commit;
    sql::Rows rows = select.query({run_.through});
    for (std::size_t run_bytes = 0; rows.next();) {
      run_.has_sequel = run_bytes >= kRunBytes;
      if (run_.has_sequel) break;
      ALLOT_ASSIGN(const std::size_t bytes, decode_commit(rows.bytes(0), commit));
      run_bytes += bytes;
      if (commit.number() != run_.through + 1) break;
      run_.through = commit.number();
      run_.cluster = commit.cluster();
      for (pb::Change& change : *commit.mutable_changes()) {
        if (is_happening(change.kind())) {
          run_.happenings.push_back({std::move(change), commit.time_ms(), commit.cluster()});
        } else if (change.has_value()) {
          take(change.kind(), change.key(), std::move(*change.mutable_value()));
        }
      }
    }
    return rows.status();
  }

  Result<> read_checkpoint_if_ahead() {
    ALLOT_ASSIGN(const std::uint64_t folded, state_.integer("SELECT folded FROM checkpoint"));
    if (folded <= run_.through) return {};
    log::warning(
        "history lacks commits {} to {}, which the log has dropped; it goes on from the queue's jobs",
        run_.through + 1, folded);
    run_.through = folded;
    run_.skips_commits = true;
    ALLOT_ASSIGN(sql::Statement select,
                 state_.prepare("SELECT key, value FROM records WHERE kind = ?", sql::Reading::in_parts));
    for (const pb::Change::Kind kind :
         {pb::Change::SUBMISSION, pb::Change::JOB, pb::Change::STEP, pb::Change::REGISTRY}) {
      sql::Rows rows = select.query({static_cast<int>(kind)});
      while (rows.next()) take(kind, from_stored_key(rows.integer(0)), std::string(rows.bytes(1)));
      ALLOT_TRY(rows.status());
    }
    return {};
  }

 private:
  void take(pb::Change::Kind kind, std::uint64_t key, std::string&& value) {
    if (kind == pb::Change::SUBMISSION) {
      run_.submissions[key] = std::move(value);
    } else if (kind == pb::Change::JOB) {
      run_.jobs[key].current = std::move(value);
    } else if (kind == pb::Change::PAST_ATTEMPT) {
      JobRecords& records = run_.jobs[key];
      records.past.push_back(std::move(value));
      records.current.clear();
    } else if (kind == pb::Change::STEP) {
      run_.steps[key] = std::move(value);
    } else if (kind == pb::Change::REGISTRY) {
      pb::Change& change = run_.happenings.emplace_back().change;
      change.set_kind(kind);
      change.set_value(std::move(value));
    }
  }

  sql::Database& state_;
  HistoryRun& run_;
};

}  // namespace

Result<HistoryRun> read_run(sql::Database& state, std::uint64_t cursor) {
  HistoryRun run{.through = cursor};
  RunBuilder builder(state, run);
  const auto read = [&]() -> Result<> {
    ALLOT_TRY(builder.read_commits());
    return run.through == cursor ? builder.read_checkpoint_if_ahead() : Result<>();
  };
  ALLOT_TRY(state.transact(read));
  return run;
}

}  // namespace allot::store
