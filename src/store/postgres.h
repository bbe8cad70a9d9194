#pragma once

#include <stop_token>
#include <string>

#include "base/time.h"
#include "store/sql.h"

namespace allot::store::sql {

// How to reach PostgreSQL, and what each new connection does first.
struct Server {
  std::string uri;   // libpq's. It may name several hosts, of which the one that takes writes is used.
  std::string host;  // If these three are set, they replace the URI's.
  std::string address;
  std::string port;
  std::string greeting;                         // A script. A connection is of no use unless it succeeds.
  Duration patience = std::chrono::minutes{2};  // With a server that says nothing.
  std::stop_token stop;                         // Makes every call fail, a waiting one too.
};

// It connects when it is first used. Any failure closes the connection, which rolls back its transaction,
// and the next use outside that transaction connects again.
Database open_postgres(Server server, Access access);

// PostgreSQL's text is UTF-8 without NUL. A parameter that is not is sent in this form: with C's escapes, and
// perhaps cut short.
std::string fit_for_postgres(std::string_view text);

// The server that the connection has reached, so that others need not search for it.
Server pinned_server(Database& database);

// After a LISTEN: returns when there has been a notification since the last call, or the time is up.
Result<> await_notification(Database& database, Duration longest);

}  // namespace allot::store::sql
