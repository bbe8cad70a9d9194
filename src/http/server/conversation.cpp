#include "http/server/conversation.h"

#include <future>
#include <sstream>
#include <thread>

#include "base/limits.h"

namespace allot::http {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostHandlers = 512;
constexpr std::uint32_t kMostHeaderBytes = 16 * 1024;
constexpr std::size_t kReadBytes = 4096;
constexpr std::size_t kBatchBytes = std::size_t{64} * 1024;
constexpr auto kHeaderTime = 10s;  // From the connection's start or the last response.
constexpr auto kLingerTime = 2s;

std::chrono::seconds time_to_carry(std::size_t bytes) {
  return 10s + std::chrono::seconds{bytes * 4 / limits::kMiB};
}

std::string owned(beast::string_view text) { return {text.data(), text.size()}; }

}  // namespace

Conversation::Conversation(Lobby& lobby, asio::ip::tcp::socket socket,
                           std::shared_ptr<asio::ssl::context> tls)
    : lobby_(lobby),
      place_(lobby.conversations.insert(lobby.conversations.end(), this)),
      tcp_(std::move(socket)),
      tls_context_(std::move(tls)),
      input_(kBatchBytes) {
  if (tls_context_) tls_.emplace(tcp_, *tls_context_);
}

Conversation::~Conversation() { lobby_.conversations.erase(place_); }

void Conversation::begin() {
  tcp_.expires_after(kHeaderTime);
  if (!tls_) return await_request();
  tls_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](beast::error_code error) {
    if (!error) self->await_request();
  });
}

void Conversation::await_request() {
  head_ = {};
  wants_body_ = true;
  has_begun_ = false;
  parser_ = std::make_unique<Parser>();
  parser_->header_limit(kMostHeaderBytes);
  parser_->body_limit(UINT64_MAX);  // Until read_body().
  read_header(0);
}

// Beast's own limit holds for each piece that it is given, and not for their sum.
void Conversation::read_header(std::size_t parsed) {
  beast::error_code error = beast::http::error::need_more;
  const std::size_t taken = input_.size() == 0 ? 0 : parser_->put(input_.data(), error);
  input_.consume(taken);
  parsed += taken;
  if (error != beast::http::error::need_more) return take_request(error);
  if (parsed + input_.size() >= kMostHeaderBytes) return take_request(beast::http::error::header_limit);
  const Done done = [self = shared_from_this(), parsed](beast::error_code failure, std::size_t count) {
    self->input_.commit(count);
    if (!failure) self->read_header(parsed);
  };
  const auto room = input_.prepare(std::min(kReadBytes, kMostHeaderBytes - parsed - input_.size()));
  on_stream([&](auto& stream) { stream.async_read_some(room, Done(done)); });
}

void Conversation::take_request(beast::error_code error) {
  if (error == beast::http::error::header_limit)
    return refuse(431, fail("a request's header is limited to {} bytes", kMostHeaderBytes).value());
  if (error) return refuse(400, fail("this is not HTTP/1.1: {}", error.message()).value());

  lobby_.conversations.splice(lobby_.conversations.end(), lobby_.conversations, place_);
  const auto& message = parser_->get();
  head_.version(message.version());
  head_.keep_alive(parser_->keep_alive());
  wants_body_ = message.method() != beast::http::verb::head;
  Request request{.method = owned(message.method_string())};
  for (const auto& field : message)
    request.headers.emplace_back(owned(field.name_string()), owned(field.value()));
  if (const Result<> read = read_target(owned(message.target()), request); !read)
    return refuse(400, read.error());
  if (message.count(beast::http::field::transfer_encoding) > 0 && !parser_->chunked())
    return refuse(400, fail("the only transfer encoding is chunked").value());
  if (lobby_.handlers >= kMostHandlers)
    return refuse(503, fail(Fault::busy, "{} requests are being served", kMostHandlers).value());
  hand_over(std::move(request));
}

void Conversation::hand_over(Request request) {
  // The thread gives its reference back, so that the last one is never dropped there.
  auto handle = [this, self = shared_from_this(), request = std::move(request),
                 home = tcp_.get_executor()]() mutable {
    lobby_.handler.serve(request, *this);
    asio::post(home, [self = std::move(self)] {
      --self->lobby_.handlers;
      self->is_handled_ = false;
      self->finish();
    });
  };
  try {
    std::thread(std::move(handle)).detach();
  } catch (const std::system_error& error) {
    return refuse(503, fail(Fault::busy, "no thread can be started: {}", error.what()).value());
  }
  ++lobby_.handlers;
  is_handled_ = true;
}

void Conversation::refuse(unsigned status, const Error& cause) {
  head_.keep_alive(false);
  lobby_.handler.refuse(status, cause, *this);
  finish();
}

// No thread waits for this last write, so a client that does not read a short response holds none.
void Conversation::finish() {
  if (is_aborted_) return;
  encode(true);
  send([self = shared_from_this()](beast::error_code error, std::size_t) {
    if (error) return;
    if (!self->head_.keep_alive()) return self->linger();
    self->output_ = std::string();
    self->tcp_.expires_after(kHeaderTime);
    self->await_request();
  });
}

// To close with input unread would reset the connection, and the client might never see the response.
void Conversation::linger() {
  tcp_.expires_after(kLingerTime);
  if (tls_) return tls_->async_shutdown([self = shared_from_this()](beast::error_code) { self->drain(); });
  beast::error_code ignored;
  tcp_.socket().shutdown(asio::socket_base::shutdown_send, ignored);
  drain();
}

void Conversation::drain() {
  output_.resize(kBatchBytes);
  tcp_.async_read_some(asio::buffer(output_),
                       Done([self = shared_from_this()](beast::error_code error, std::size_t) {
                         if (!error) self->drain();
                       }));
}

void Conversation::encode(bool is_last) {
  output_.clear();
  if (!std::exchange(has_begun_, true)) {
    const bool has_chunks = !is_last && head_.version() >= 11;
    if (!parser_->is_done() || !(is_last || has_chunks)) head_.keep_alive(false);
    const bool is_bodiless = head_.result_int() == 204 || head_.result_int() == 304;
    if (is_last && !is_bodiless) head_.content_length(body_.size());
    if (has_chunks) head_.chunked(true);
    output_ = (std::ostringstream() << head_.base()).str();
  }
  const std::string body = std::exchange(body_, {});
  if (!wants_body_) return;
  if (!head_.chunked()) {
    output_ += body;
    return;
  }
  if (!body.empty()) output_ += fmt::format("{:x}\r\n{}\r\n", body.size(), body);
  if (is_last) output_ += "0\r\n\r\n";
}

void Conversation::send(const Done& done) {
  tcp_.expires_after(time_to_carry(output_.size()));
  on_stream([&](auto& stream) { asio::async_write(stream, asio::buffer(output_), Done(done)); });
}

beast::error_code Conversation::wait_for(const std::function<void(const Done&)>& operation) {
  const auto outcome = std::make_shared<std::promise<beast::error_code>>();
  std::future<beast::error_code> awaited = outcome->get_future();
  asio::post(tcp_.get_executor(), [&operation, outcome] {
    operation([outcome](beast::error_code error, std::size_t) { outcome->set_value(error); });
  });
  return awaited.get();
}

std::optional<std::uint64_t> Conversation::declared_bytes() const {
  if (parser_->chunked()) return std::nullopt;
  return parser_->content_length().value_or(0);
}

Result<std::string> Conversation::read_body(std::size_t most_bytes) {
  const auto too_large = [&] {
    return fail(Fault::too_large, "this body is limited to {} bytes", most_bytes);
  };
  const std::uint64_t expected = declared_bytes().value_or(most_bytes);
  if (expected > most_bytes) return too_large();
  if (parser_->is_done()) return std::string();
  if (beast::iequals(parser_->get()[beast::http::field::expect], "100-continue")) {
    output_ = "HTTP/1.1 100 Continue\r\n\r\n";
    if (wait_for(std::bind_front(&Conversation::send, this))) return fail("the client has gone");
  }
  parser_->body_limit(most_bytes);
  const beast::error_code error = wait_for([&](const Done& done) {
    tcp_.expires_after(time_to_carry(expected));
    on_stream([&](auto& stream) { beast::http::async_read(stream, input_, *parser_, Done(done)); });
  });
  if (error == beast::http::error::body_limit) return too_large();
  if (error) return fail("the body cannot be read: {}", error.message());
  return std::move(parser_->get().body());
}

void Conversation::set_header(std::string_view name, std::string_view value) {
  ALLOT_ASSERT(value.find_first_of("\r\n") == std::string_view::npos);
  head_.set(beast::string_view(name.data(), name.size()), beast::string_view(value.data(), value.size()));
}

Result<> Conversation::write(std::string_view text) {
  if (body_.size() >= kBatchBytes) ALLOT_TRY(flush());
  body_ += text;
  return {};
}

Result<> Conversation::flush() {
  if (!is_aborted_) {
    encode(false);
    is_aborted_ = wait_for(std::bind_front(&Conversation::send, this)).failed() || !wants_body_;
  }
  return is_aborted_ ? fail("the client has gone") : Result<>();
}

}  // namespace allot::http
