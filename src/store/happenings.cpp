#include "store/happenings.h"

#include <algorithm>

#include "accounts.pb.h"
#include "model/reservation.h"
#include "reports.pb.h"

namespace allot::store {
namespace {

template <typename Record>
Result<Record> decode_happening(const Happening& happening) {
  Record record;
  if (!record.ParseFromString(happening.change.value()))
    return fail("the log holds a damaged {}", record.GetTypeName());
  return record;
}

// Empty if it is in service. A drained node is of use for as long as its jobs last.
std::string_view outage_of(const pb::NodeRecord& node) {
  if (node.down() != pb::NodeRecord::NO_CAUSE) return "DOWN";
  if (node.drain() == pb::NodeRecord::NO_CAUSE || node.is_draining()) return "";
  return node.failing() ? "FAIL" : "DRAIN";
}

bool reserve_the_same(const pb::Reservation& a, const pb::Reservation& b) {
  return a.nodes() == b.nodes() && std::ranges::equal(a.cores(), b.cores()) && a.licenses() == b.licenses() &&
         a.flags() == b.flags();
}

class HappeningWriter {
 public:
  explicit HappeningWriter(sql::Database& history) : history_(history) {}

  Result<> take(const Happening& happening) {
    if (happening.change.kind() == pb::Change::RESERVATION) return take_reservation(happening);
    if (!happening.change.has_value()) return {};
    switch (happening.change.kind()) {
      case pb::Change::TRANSACTION: return take_transaction(happening);
      case pb::Change::REGISTRY: return take_registry_entry(happening);
      case pb::Change::INVENTORY: return take_inventory(happening);
      case pb::Change::NODE: return take_node(happening);
      default: return {};
    }
  }

 private:
  // Each is prepared when it is first needed.
  Result<sql::Statement*> statement(std::string_view text) {
    if (!statements_.contains(text)) {
      ALLOT_ASSIGN(statements_[text], history_.prepare(text));
    }
    return &statements_[text];
  }

  Result<> run(std::string_view text, std::initializer_list<sql::Value> parameters) {
    ALLOT_ASSIGN(sql::Statement* const prepared, statement(text));
    return prepared->run(parameters);
  }

  Result<> take_transaction(const Happening& happening) {
    ALLOT_ASSIGN(const auto record, decode_happening<pb::Transaction>(happening));
    return run("INSERT INTO transactions VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
               {happening.change.key(), record.time_ms(), record.actor(), record.action(), record.where(),
                record.info(), sql::Blob{happening.change.value()}});
  }

  // An account that is removed keeps its place, as its usage does.
  Result<> take_registry_entry(const Happening& happening) {
    ALLOT_ASSIGN(const auto entry, decode_happening<pb::RegistryEntry>(happening));
    const pb::Association& association = entry.association();
    if (!entry.has_association() || !association.user().empty()) return {};
    return run(R"(
        INSERT INTO accounts VALUES (?, ?, ?, ?) ON CONFLICT (association_id)
        DO UPDATE SET cluster = excluded.cluster, name = excluded.name, parent_id = excluded.parent_id)",
               {association.id(), association.cluster(), association.account(), association.parent_id()});
  }

  // The first also stands for the time before it, if history has jobs from then. Of two that come out of
  // order, because the clock was set back, the later one stands.
  Result<> take_inventory(const Happening& happening) {
    ALLOT_TRY(run("DELETE FROM inventories WHERE since_ms >= ?", {happening.time_ms}));
    return run(R"(
        INSERT INTO inventories
        SELECT coalesce((SELECT submit_ms FROM (SELECT submit_ms FROM attempts ORDER BY job_key LIMIT 1) AS a
                         WHERE submit_ms < ?1 AND NOT EXISTS (SELECT 1 FROM inventories)), ?1), ?2, ?3
        WHERE NOT EXISTS (SELECT 1 FROM inventories WHERE since_ms = (SELECT max(since_ms) FROM inventories)
                                                      AND cluster = ?2 AND record = ?3))",
               {happening.time_ms, happening.cluster, sql::Blob{happening.change.value()}});
  }

  Result<> take_node(const Happening& happening) {
    ALLOT_ASSIGN(const auto node, decode_happening<pb::NodeRecord>(happening));
    const std::string_view state = outage_of(node);
    ALLOT_TRY(run(R"(
        UPDATE node_events SET end_ms = CASE WHEN start_ms > ?1 THEN start_ms ELSE ?1 END
        WHERE end_ms IS NULL AND node = ?2 AND (state, reason) <> (?3, ?4))",
                  {happening.time_ms, node.name(), state, node.reason()}));
    if (state.empty()) return {};
    return run(R"(
        INSERT INTO node_events SELECT ?1, ?2, NULL, ?3, ?4, ?5, ?6
        WHERE NOT EXISTS (SELECT 1 FROM node_events WHERE end_ms IS NULL AND node = ?1))",
               {node.name(), happening.time_ms, state, node.reason(), node.reason_user(), node.reason_uid()});
  }

  // The past stands. A change to what is reserved ends one row and begins another.
  Result<> take_reservation(const Happening& happening) {
    const std::uint64_t key = happening.change.key();
    const std::int64_t now = happening.time_ms;
    ALLOT_ASSIGN(const auto record, decode_happening<pb::Reservation>(happening));
    ALLOT_TRY(run("DELETE FROM reservations WHERE reservation_key = ? AND start_ms >= ?", {key, now}));
    ALLOT_ASSIGN(const std::optional<std::int64_t> since, unchanged_since(key, record, now));
    ALLOT_TRY(
        run("UPDATE reservations SET end_ms = ?2 WHERE reservation_key = ?1 AND end_ms > ?2", {key, now}));
    if (record.end_ms() <= now || model::has_any_flag(record, pb::Reservation::TIME_FLOAT)) return {};
    return run(R"(
        INSERT INTO reservations VALUES (?, ?, ?, ?, ?) ON CONFLICT (reservation_key, start_ms)
        DO UPDATE SET end_ms = excluded.end_ms, name = excluded.name, record = excluded.record)",
               {key, since.value_or(std::max(record.start_ms(), now)), record.end_ms(), record.name(),
                sql::Blob{happening.change.value()}});
  }

  // The start of the row that is in force, if `record` only continues it.
  Result<std::optional<std::int64_t>> unchanged_since(std::uint64_t key, const pb::Reservation& record,
                                                      std::int64_t now) {
    ALLOT_ASSIGN(
        sql::Statement* const select,
        statement("SELECT start_ms, record FROM reservations WHERE reservation_key = ? AND end_ms > ?"));
    sql::Rows rows = select->query({key, now});
    if (rows.next()) {
      pb::Reservation before;
      ALLOT_TRY(rows.parse(1, before));
      if (record.start_ms() <= now && reserve_the_same(before, record)) return rows.integer(0);
    }
    ALLOT_TRY(rows.status());
    return std::nullopt;
  }

  sql::Database& history_;
  std::map<std::string_view, sql::Statement> statements_;
};

}  // namespace

Result<> write_happenings(sql::Database& history, std::span<const Happening> happenings) {
  HappeningWriter writer(history);
  for (const Happening& happening : happenings) ALLOT_TRY(writer.take(happening));
  return {};
}

}  // namespace allot::store
