#include "store/postgres_session.h"

#include <endian.h>
#include <poll.h>

#include <algorithm>
#include <bit>
#include <deque>

#include <absl/strings/escaping.h>
#include <boost/locale/encoding_utf.hpp>

#include "base/limits.h"
#include "base/text.h"

namespace allot::store::sql {
namespace {

constexpr std::size_t kMostUnsettled = 2000;
constexpr std::size_t kMostUnsettledBytes = 16 * limits::kMiB;
constexpr std::size_t kMostPrepared = 256;
constexpr Duration kStopCheckInterval{50};
constexpr std::size_t kLongestEscapedText = 2000;  // It must fit in an index.
constexpr int kBinary = 1;

// Every query here has an index to follow, and tables that were empty when it was planned do not stay so.
constexpr const char* kSessionSettings = R"(
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off;
    SET client_min_messages = warning; SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') <> 'remote_apply';
)";

bool is_fit_text(std::string_view text) {
  const auto is_plain = [](unsigned char byte) { return byte > 0 && byte < 0x80; };
  if (std::ranges::all_of(text, is_plain)) return true;
  return text.find('\0') == std::string_view::npos &&
         boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size()) == text;
}

// Parameters as libpq takes them.
class Encoded {
 public:
  explicit Encoded(std::span<const Value> parameters) : formats(parameters.size(), kBinary) {
    words_.reserve(parameters.size());
    for (const Value& parameter : parameters) std::visit([this](auto held) { add(held); }, parameter.held);
  }

  std::vector<Oid> types;  // 0 for NULL, which has the type that its place calls for.
  std::vector<const char*> starts;
  std::vector<int> lengths;
  std::vector<int> formats;

 private:
  void add(std::monostate /*null*/) { add(0, nullptr, 0); }
  void add(std::int64_t number) { add_word(kInt8Type, std::bit_cast<std::uint64_t>(number)); }
  void add(double number) { add_word(kRealType, std::bit_cast<std::uint64_t>(number)); }
  void add(Blob blob) { add_bytes(kBlobType, blob.bytes); }
  void add(std::string_view text) {
    if (is_fit_text(text)) return add_bytes(kTextType, text);
    add_bytes(kTextType, escaped_.emplace_back(fit_for_postgres(text)));
  }

  void add_word(Oid type, std::uint64_t word) {
    add(type, reinterpret_cast<const char*>(&words_.emplace_back(htobe64(word))), sizeof word);
  }
  void add_bytes(Oid type, std::string_view bytes) {
    add(type, bytes.empty() ? "" : bytes.data(), bytes.size());
  }
  void add(Oid type, const char* start, std::size_t length) {
    types.push_back(type);
    starts.push_back(start);
    lengths.push_back(static_cast<int>(length));
  }

  std::vector<std::uint64_t> words_;
  std::deque<std::string> escaped_;
};

// libpq gives a line for each host that it tried, and indents its hints.
std::string on_one_line(std::string_view message) {
  std::vector<std::string_view> lines;
  for (const std::string_view line : split(message, '\n')) {
    if (!line.empty() && !line.starts_with('\t')) lines.push_back(line);
  }
  return join(lines, "; ");
}

// Such a commit is reported as a success, with only this warning to say that the standby may lack it.
void note_warning(void* is_unreplicated, const PGresult* notice) {
  const char* source = PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION);
  if (source != nullptr && std::string_view(source) == "SyncRepWaitForLSN")
    *static_cast<bool*>(is_unreplicated) = true;
}

}  // namespace

std::string fit_for_postgres(std::string_view text) {
  return is_fit_text(text) ? std::string(text)
                           : absl::CEscape({text.data(), text.size()}).substr(0, kLongestEscapedText);
}

Server Session::pinned() const {
  Server server = server_;
  if (!connection_) return server;
  server.host = PQhost(connection_.get());
  server.address = PQhostaddr(connection_.get());
  server.port = PQport(connection_.get());
  return server;
}

std::string Session::place() const {
  if (!connection_) return "PostgreSQL";
  return fmt::format("PostgreSQL at {}:{}", PQhost(connection_.get()), PQport(connection_.get()));
}

Failed Session::give_up(std::string_view cause) {
  Failed failed = fail("{}: {}", place(), on_one_line(cause));
  connection_.reset();
  return failed;
}

Failed Session::give_up(const PGresult* answer) {
  const char* cause = PQresultErrorField(answer, PG_DIAG_MESSAGE_PRIMARY);
  return give_up(cause != nullptr ? cause : PQerrorMessage(connection_.get()));
}

// Later keywords win, so the URI may override those before it.
Result<> Session::connect() {
  const std::pair<const char*, const char*> settings[] = {
      {"connect_timeout", "2"},
      {"tcp_user_timeout", "10000"},
      {"keepalives_idle", "10"},
      {"keepalives_interval", "2"},
      {"application_name", "allot"},
      {"dbname", server_.uri.c_str()},
      {"target_session_attrs", "read-write"},
      {"client_encoding", "UTF8"},
      {"host", server_.host.c_str()},
      {"hostaddr", server_.address.c_str()},
      {"port", server_.port.c_str()},
      {nullptr, nullptr},
  };
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : settings) {
    keywords.push_back(keyword);
    values.push_back(value);
  }
  std::unique_ptr<PGconn, Finish> made(PQconnectdbParams(keywords.data(), values.data(), 1));
  if (PQstatus(made.get()) != CONNECTION_OK || PQsetnonblocking(made.get(), 1) != 0)
    return fail("no database answers: {}", on_one_line(PQerrorMessage(made.get())));
  connection_ = std::move(made);
  prepared_.clear();
  unsettled_ = unsettled_bytes_ = 0;
  is_unreplicated_ = false;
  PQsetNoticeReceiver(connection_.get(), note_warning, &is_unreplicated_);
  // Any other would refuse some users' text, and history with it.
  const char* encoding = PQparameterStatus(connection_.get(), "server_encoding");
  if (encoding == nullptr ||
      (encoding != std::string_view("UTF8") && encoding != std::string_view("SQL_ASCII")))
    return give_up("the database's encoding must be UTF8");
  ALLOT_TRY(run_script(kSessionSettings));  // They govern only the transactions that follow.
  return server_.greeting.empty() ? Result<>() : run_script(server_.greeting);
}

Result<> Session::stay_connected() {
  if (server_.stop.stop_requested()) return give_up("this controller no longer leads");
  if (connection_) return {};
  if (is_in_transaction_) return fail("{}: the transaction has already failed", place());
  return connect();
}

Result<std::string> Session::name_for(const std::string& text, const std::vector<Oid>& types) {
  std::string key = text;
  key.append(reinterpret_cast<const char*>(types.data()), types.size() * sizeof(Oid));
  if (const auto known = prepared_.find(key); known != prepared_.end()) return known->second;
  if (prepared_.size() == kMostPrepared) {
    prepared_.clear();
    ALLOT_TRY(send("DEALLOCATE ALL"));
  }
  std::string name = fmt::format("s{}", prepared_.size());
  if (PQsendPrepare(connection_.get(), name.c_str(), text.c_str(), static_cast<int>(types.size()),
                    types.data()) == 0)
    return give_up(PQerrorMessage(connection_.get()));
  return prepared_[std::move(key)] = std::move(name);
}

Result<> Session::send(const std::string& text, std::span<const Value> parameters, bool is_reused) {
  ALLOT_TRY(stay_connected());
  if (unsettled_ >= kMostUnsettled || unsettled_bytes_ >= kMostUnsettledBytes) ALLOT_TRY(settle());
  PGconn* const connection = connection_.get();
  if (PQenterPipelineMode(connection) == 0) return give_up(PQerrorMessage(connection));
  const Encoded encoded(parameters);
  const int count = static_cast<int>(parameters.size());
  int sent = 0;
  if (is_reused) {
    ALLOT_ASSIGN(const std::string name, name_for(text, encoded.types));
    sent = PQsendQueryPrepared(connection, name.c_str(), count, encoded.starts.data(), encoded.lengths.data(),
                               encoded.formats.data(), kBinary);
  } else {
    sent = PQsendQueryParams(connection, text.c_str(), count, encoded.types.data(), encoded.starts.data(),
                             encoded.lengths.data(), encoded.formats.data(), kBinary);
  }
  if (sent == 0) return give_up(PQerrorMessage(connection));
  ++unsettled_;
  for (const int length : encoded.lengths) unsettled_bytes_ += static_cast<std::size_t>(length);
  return {};
}

Result<Answer> Session::settle() {
  if (!connection_) return fail("{}: the transaction has already failed", place());
  if (PQpipelineSync(connection_.get()) == 0) return give_up(PQerrorMessage(connection_.get()));
  unsettled_ = unsettled_bytes_ = 0;
  for (Answer last;;) {
    ALLOT_ASSIGN(Answer answer, next_answer());
    if (answer && PQresultStatus(answer.get()) == PGRES_PIPELINE_SYNC) return last;
    if (answer) last = std::move(answer);
  }
}

Result<> Session::execute(const std::string& script) {
  ALLOT_TRY(stay_connected());
  if (unsettled_ > 0) ALLOT_TRY(settle());
  return run_script(script);
}

Result<> Session::run_script(const std::string& script) {
  if (PQexitPipelineMode(connection_.get()) == 0 || PQsendQuery(connection_.get(), script.c_str()) == 0)
    return give_up(PQerrorMessage(connection_.get()));
  for (;;) {
    ALLOT_ASSIGN(const Answer answer, next_answer());
    if (!answer) return {};
  }
}

// None at the end of a statement's answers.
Result<Answer> Session::next_answer() {
  PGconn* const connection = connection_.get();
  for (;;) {
    const int unsent = PQflush(connection);
    if (unsent < 0) return give_up(PQerrorMessage(connection));
    if (PQisBusy(connection) == 0) break;
    ALLOT_ASSIGN(const bool has_stirred, await_socket(unsent > 0, server_.patience));
    if (!has_stirred)
      return give_up(fmt::format("no answer in {} s",
                                 std::chrono::ceil<std::chrono::seconds>(server_.patience).count()));
  }
  Answer answer(PQgetResult(connection));
  if (is_unreplicated_) return give_up("a commit's wait for the synchronous standby was cancelled");
  if (!answer) return PQstatus(connection) == CONNECTION_OK ? Result<Answer>() : give_up(answer.get());
  const ExecStatusType status = PQresultStatus(answer.get());
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_PIPELINE_SYNC)
    return give_up(answer.get());
  if (status == PGRES_COMMAND_OK)
    rows_changed_ += parse_number<std::int64_t>(PQcmdTuples(answer.get())).value_or(0);
  return answer;
}

// Reads what has come. Time is counted in turns, so that a process that was itself paused blames no server.
Result<bool> Session::await_socket(bool to_write, Duration longest) {
  pollfd socket{.fd = PQsocket(connection_.get()),
                .events = static_cast<short>(to_write ? POLLIN | POLLOUT : POLLIN)};
  for (Duration waited{0}; waited < longest; waited += kStopCheckInterval) {
    if (server_.stop.stop_requested()) return give_up("this controller no longer leads");
    const bool has_stirred = poll(&socket, 1, static_cast<int>(kStopCheckInterval.count())) > 0;
    // Even if it has not: TLS may hold bytes that poll() cannot see.
    const bool was_busy = PQisBusy(connection_.get()) != 0;
    if (PQconsumeInput(connection_.get()) == 0) return give_up(PQerrorMessage(connection_.get()));
    if (has_stirred || (was_busy && PQisBusy(connection_.get()) == 0)) return true;
  }
  return false;
}

Result<> Session::await_notification(Duration longest) {
  ALLOT_TRY(stay_connected());
  const auto take_all = [this] {
    bool has_any = false;
    for (; PGnotify* notification = PQnotifies(connection_.get()); has_any = true) PQfreemem(notification);
    return has_any;
  };
  if (take_all()) return {};
  ALLOT_TRY(await_socket(false, longest));
  take_all();
  return {};
}

Result<> Session::begin(Access access) {
  ALLOT_TRY(
      send(access == Access::write ? "BEGIN" : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", {}, true));
  is_in_transaction_ = true;
  return {};
}

Result<> Session::commit() {
  const Result<> sent = send("COMMIT", {}, true);
  is_in_transaction_ = false;
  ALLOT_TRY(sent);
  ALLOT_TRY(settle());
  return {};
}

void Session::roll_back() {
  is_in_transaction_ = false;
  connection_.reset();
}

}  // namespace allot::store::sql
