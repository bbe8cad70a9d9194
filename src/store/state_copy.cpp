#include "store/state_copy.h"

#include "model/change_kinds.h"
#include "store/commit_codec.h"
#include "store/schema.h"

namespace allot::store {
namespace {

std::size_t digest_of_commit(std::string_view body) { return std::hash<std::string_view>()(body); }

}  // namespace

// A database that fails over may lose commits that nobody was told of, and then reuse their numbers.
Result<bool> StateCopy::is_on_the_log(sql::Database& state) const {
  ALLOT_ASSIGN(sql::Statement select, state.prepare("SELECT body FROM commits WHERE number = ?"));
  sql::Rows row = select.query({through_});
  if (row.next()) return last_digest_ == digest_of_commit(row.bytes(0));
  return row.status().map([] { return false; });
}

bool StateCopy::stands_for_checkpoint(sql::Database& state, CommitNumber folded) const {
  return through_ >= raw(folded) && is_on_the_log(state).value_or(false);
}

Result<> StateCopy::follow(sql::Database& state) {
  ALLOT_ASSIGN(const std::uint64_t last, last_commit_in(state));
  if (last == through_) return {};
  ALLOT_ASSIGN(const bool is_true, is_on_the_log(state));
  if (!is_true) ALLOT_TRY(read_checkpoint(state));
  return read_commits(state);
}

Result<> StateCopy::read_checkpoint(sql::Database& state) {
  *this = {};
  StateCopy read;
  ALLOT_ASSIGN(read.through_, state.integer("SELECT folded FROM checkpoint"));
  ALLOT_ASSIGN(sql::Statement select, state.prepare("SELECT kind, key, value FROM records ORDER BY kind, key",
                                                    sql::Reading::in_parts));
  sql::Rows rows = select.query();
  while (rows.next()) {
    const RecordId id{static_cast<pb::Change::Kind>(rows.integer(0)), from_stored_key(rows.integer(1))};
    read.records_.emplace_hint(read.records_.end(), id, rows.bytes(2));
  }
  ALLOT_TRY(rows.status());
  *this = std::move(read);
  return {};
}

Result<> StateCopy::read_commits(sql::Database& state) {
  ALLOT_ASSIGN(
      sql::Statement select,
      state.prepare("SELECT body FROM commits WHERE number > ? ORDER BY number", sql::Reading::in_parts));
  pb::Commit commit;
  sql::Rows rows = select.query({through_});
  while (rows.next()) {
    ALLOT_TRY(decode_commit(rows.bytes(0), commit));
    if (commit.number() != through_ + 1)
      return fail("the state is damaged: commit {} is missing", through_ + 1);
    for (pb::Change& change : *commit.mutable_changes()) {
      const RecordId id{change.kind(), change.key()};
      if (!change.has_value()) {
        records_.erase(id);
      } else if (!model::is_for_history_alone(change.kind())) {
        records_[id] = std::move(*change.mutable_value());
      }
    }
    through_ = commit.number();
    last_digest_ = digest_of_commit(rows.bytes(0));
  }
  return rows.status();
}

Result<> StateCopy::visit_all(const CommitLog::Visitor& visit) const {
  for (const auto& [id, value] : records_) ALLOT_TRY(visit(id.first, id.second, value));
  return {};
}

}  // namespace allot::store
