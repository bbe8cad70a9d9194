#pragma once

#include <libpq-fe.h>

#include <chrono>
#include <memory>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "store/postgres.h"

namespace allot::store::sql {

// The types that cross the wire, in binary form. PostgreSQL's catalogue has fixed these numbers for good.
inline constexpr Oid kBoolType = 16;
inline constexpr Oid kBlobType = 17;
inline constexpr Oid kInt8Type = 20;
inline constexpr Oid kInt2Type = 21;
inline constexpr Oid kInt4Type = 23;
inline constexpr Oid kTextType = 25;
inline constexpr Oid kRealType = 701;

struct ClearResult {
  void operator()(PGresult* result) const { PQclear(result); }
};
using Answer = std::unique_ptr<PGresult, ClearResult>;

// One connection through libpq. Statements are sent without waiting for those before them, and no wait is
// without a bound.
class Session {
 public:
  explicit Session(Server server) : server_(std::move(server)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  Server pinned() const;
  std::string place() const;
  std::int64_t rows_changed() const { return rows_changed_; }

  // A statement that is `reused` is prepared once for the connection.
  Result<> send(const std::string& text, std::span<const Value> parameters = {}, bool is_reused = false);

  // Waits for all that has been sent, and returns the last statement's answer.
  Result<Answer> settle();

  Result<> execute(const std::string& script);
  Result<> await_notification(Duration longest);

  bool is_in_transaction() const { return is_in_transaction_; }
  Result<> begin(Access access);
  Result<> commit();
  void roll_back();

 private:
  struct Finish {
    void operator()(PGconn* connection) const { PQfinish(connection); }
  };

  Result<> stay_connected();
  Result<> connect();
  Result<> run_script(const std::string& script);
  Result<std::string> name_for(const std::string& text, const std::vector<Oid>& types);
  Result<Answer> next_answer();
  Result<bool> await_socket(bool to_write, Duration longest);
  Failed give_up(std::string_view cause);
  Failed give_up(const PGresult* answer);

  Server server_;
  std::unique_ptr<PGconn, Finish> connection_;
  absl::flat_hash_map<std::string, std::string> prepared_;  // Names, by text and types.
  std::size_t unsettled_ = 0;
  std::size_t unsettled_bytes_ = 0;
  std::int64_t rows_changed_ = 0;
  bool is_in_transaction_ = false;
  bool is_unreplicated_ = false;  // A commit's wait for the synchronous standby was cancelled.
};

}  // namespace allot::store::sql
