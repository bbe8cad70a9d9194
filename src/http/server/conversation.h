#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <utility>  // Boost 1.74's Asio forgets it.

#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include "http/handler.h"

namespace allot::http {

namespace asio = boost::asio;
namespace beast = boost::beast;

class Conversation;

// What all connections share. Only the server's thread touches the last two.
struct Lobby {
  Handler& handler;
  std::list<Conversation*> conversations;  // The one whose last request is oldest comes first.
  std::size_t handlers = 0;
};

// One connection. Only the server's thread touches the socket: a handler's thread asks it to, and waits.
class Conversation final : public Call, public std::enable_shared_from_this<Conversation> {
 public:
  Conversation(Lobby& lobby, asio::ip::tcp::socket socket, std::shared_ptr<asio::ssl::context> tls);
  ~Conversation() override;

  void begin();
  void close() { tcp_.close(); }
  bool may_be_evicted() const { return !is_handled_ && tcp_.socket().is_open(); }

  std::optional<std::uint64_t> declared_bytes() const override;
  Result<std::string> read_body(std::size_t most_bytes) override;
  void set_status(unsigned status) override { head_.result(status); }
  void set_header(std::string_view name, std::string_view value) override;
  void discard_body() override { body_.clear(); }
  Result<> write(std::string_view text) override;
  Result<> flush() override;
  bool has_begun() const override { return has_begun_; }
  void abort() override { is_aborted_ = true; }

 private:
  using Done = std::function<void(beast::error_code, std::size_t)>;
  using Parser = beast::http::request_parser<beast::http::string_body>;

  void await_request();
  void read_header(std::size_t parsed);
  void take_request(beast::error_code error);
  void hand_over(Request request);
  void refuse(unsigned status, const Error& cause);
  void finish();
  void linger();
  void drain();

  void encode(bool is_last);
  void send(const Done& done);
  beast::error_code wait_for(const std::function<void(const Done&)>& operation);
  void on_stream(const auto& operation) { tls_ ? operation(*tls_) : operation(tcp_); }

  Lobby& lobby_;
  std::list<Conversation*>::iterator place_;
  beast::tcp_stream tcp_;
  std::shared_ptr<asio::ssl::context> tls_context_;
  std::optional<asio::ssl::stream<beast::tcp_stream&>> tls_;
  beast::flat_buffer input_;
  std::unique_ptr<Parser> parser_;
  bool is_handled_ = false;

  beast::http::response<beast::http::empty_body> head_;
  std::string body_;    // Written and not yet encoded.
  std::string output_;  // On its way.
  bool wants_body_ = true;
  bool has_begun_ = false;
  bool is_aborted_ = false;
};

}  // namespace allot::http
