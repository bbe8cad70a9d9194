#include "store/commons.h"

#include "store/postgres_schema.h"

namespace allot::store {
namespace {

template <typename Message>
Result<std::vector<Message>> read_messages(sql::Database& database, std::string_view query,
                                           std::initializer_list<sql::Value> parameters) {
  ALLOT_ASSIGN(sql::Statement select, database.prepare(query));
  std::vector<Message> messages;
  sql::Rows rows = select.query(parameters);
  while (rows.next()) ALLOT_TRY(rows.parse(0, messages.emplace_back()));
  ALLOT_TRY(rows.status());
  return messages;
}

}  // namespace

Commons::Commons(const Location& location, std::string cluster)
    : database_(connect_to(location, sql::Access::write)),
      cluster_(std::move(cluster)),
      epoch_(location.epoch) {}

Result<Commons::Footing> Commons::footing_in(sql::Database& database, const std::string& cluster,
                                             const model::RegistryPlace& place) {
  ALLOT_ASSIGN(
      sql::Statement select,
      database.prepare("SELECT origin, head, founder, parent_origin, parent_cursor FROM allot.registry"));
  sql::Rows log = select.query();
  if (!log.next()) {
    ALLOT_TRY(log.status());
    return fail("the table allot.registry is empty");
  }
  const auto number = [&](int column) { return static_cast<std::uint64_t>(log.integer(column)); };
  const std::uint64_t origin = number(0);
  const std::uint64_t head = number(1);
  if (head == 0) return Footing{Footing::founds, origin};
  if (place.origin == origin && place.cursor <= head) return Footing{Footing::follows, origin};
  const bool is_ancestor = place.origin == number(3) && place.cursor <= number(4) &&
                           (place.origin != 0 || log.bytes(2) == cluster);
  if (place.is_empty || is_ancestor) return Footing{Footing::starts_over, origin};
  return fail(
      "this cluster has accounts of its own, which are not those that the database shares; use a new "
      "database, and "
      "of clusters that shared one, restore and start first the one whose backup is newest");
}

Result<std::vector<pb::Deed>> Commons::deeds_after(std::uint64_t cursor) {
  return read_messages<pb::Deed>(
      database_, "SELECT body FROM allot.deeds WHERE number > ? ORDER BY number LIMIT 32", {cursor});
}

// One statement, so that a leader that is paused holds no lock against other clusters.
Result<bool> Commons::publish(const pb::Deed& deed, const model::RegistryPlace& founder) {
  const std::string body = deed.SerializeAsString();
  return database_
      .integer(R"(
      WITH moved AS (
        UPDATE allot.registry
        SET head = ?1, founder = coalesce(founder, ?4),
            parent_origin = CASE head WHEN 0 THEN ?5 ELSE parent_origin END,
            parent_cursor = CASE head WHEN 0 THEN ?6 ELSE parent_cursor END
        WHERE head = ?1 - 1 RETURNING head),
      replaced AS (DELETE FROM allot.deeds WHERE report_of = nullif(?2, '') AND EXISTS (SELECT 1 FROM moved)),
      added AS (INSERT INTO allot.deeds SELECT head, nullif(?2, ''), ?3 FROM moved)
      SELECT 1, pg_notify('allot', '') FROM moved)",
               {deed.number(), deed.report_of(), sql::Blob{body}, cluster_, founder.origin, founder.cursor})
      .map([](std::int64_t published) { return published != 0; });
}

Result<> Commons::post(const std::string& cluster, Epoch epoch, const pb::Letter& letter) {
  const std::string body = letter.SerializeAsString();
  return database_.run(R"(
      WITH posted AS (INSERT INTO allot.letters (cluster, epoch, body) VALUES (?1, ?2, ?3))
      SELECT pg_notify('allot_' || ?1, ''))",
                       {cluster, raw(epoch), sql::Blob{body}});
}

Result<std::vector<pb::Letter>> Commons::collect() {
  return read_messages<pb::Letter>(database_, R"(
      WITH stale AS (DELETE FROM allot.letters WHERE cluster = ?1 AND epoch < ?2),
      taken AS (
        DELETE FROM allot.letters WHERE cluster = ?1 AND number IN (
          SELECT number FROM allot.letters WHERE cluster = ?1 AND epoch = ?2 ORDER BY number LIMIT 16)
        RETURNING number, body)
      SELECT body FROM taken ORDER BY number)",
                                   {cluster_, raw(epoch_)});
}

Result<> Commons::await_news(Duration longest) {
  if (std::exchange(is_listening_, true)) return sql::await_notification(database_, longest);
  return database_.execute(fmt::format(R"(LISTEN allot; LISTEN "allot_{}")", cluster_));
}

}  // namespace allot::store
