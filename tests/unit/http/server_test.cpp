// The server, as a client on a real socket sees it.

#include "http/server/server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <future>

#include <gmock/gmock.h>

#include "base/limits.h"
#include "net/address.h"
#include "net/tcp_listener.h"

namespace allot::http {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class ServerTest : public testing::Test, Handler {
 protected:
  ServerTest() {
    Fd listener = net::open_tcp_listener({"127.0.0.1", 0}).value();
    address_ = net::local_address(listener);
    server_.emplace(std::move(listener), static_cast<Handler&>(*this));
    server_->start();
  }

  Fd call(std::string_view bytes) {
    Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    EXPECT_EQ(connect(socket.get(), address_.get(), address_.size), 0);
    EXPECT_TRUE(write_all(socket.get(), bytes));
    return socket;
  }

  // All that comes before the server closes.
  std::string exchange(std::string_view bytes) {
    const Fd socket = call(bytes);
    shutdown(socket.get(), SHUT_WR);
    return read_all(socket.get(), limits::kMiB).value();
  }

  // The server has one thread for sockets, so it has read a piece by the time that it answers someone else.
  std::string exchange_in_pieces(std::string_view bytes, std::size_t piece) {
    const Fd socket = call("");
    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    pollfd answered{socket.get(), POLLIN, 0};
    for (std::size_t at = 0; at < bytes.size() && poll(&answered, 1, 0) == 0; at += piece) {
      EXPECT_TRUE(write_all(socket.get(), bytes.substr(at, piece)));
      exchange("GET /a HTTP/1.1\r\n\r\n");
    }
    shutdown(socket.get(), SHUT_WR);
    return read_all(socket.get(), limits::kMiB).value();
  }

  std::promise<void> client_has_gone;

 private:
  void serve(Request& request, Call& call) override {
    const std::string& what = request.path.at(0);
    if (what == "echo") {
      const Result<std::string> body = call.read_body(10);
      if (!body) call.set_status(body.error().fault == Fault::too_large ? 413 : 400);
      EXPECT_TRUE(call.write(body.value_or("")));
    } else if (what == "endless") {
      while (call.write(std::string(1000, 'x'))) continue;
      client_has_gone.set_value();
    } else if (what == "stream" || what == "break") {
      if (call.write("one") && call.flush() && call.write("two") && what == "break") call.abort();
    } else {
      EXPECT_TRUE(call.write(fmt::format("<{}>", what)));
    }
  }

  void refuse(unsigned status, const Error& /*cause*/, Response& response) override {
    response.set_status(status);
  }

  net::Address address_;
  std::optional<Server> server_;
};

TEST_F(ServerTest, AnswersPipelinedRequestsInTurn) {
  const std::string answers = exchange(
      "POST /echo HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi"
      "HEAD /a HTTP/1.1\r\n\r\n"
      "GET /b%20c HTTP/1.1\r\n\r\n");
  EXPECT_EQ(answers,
            "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
            "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n"
            "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n<b c>");
}

TEST_F(ServerTest, NeverTakesAnUnreadBodyForARequest) {
  EXPECT_THAT(exchange("POST /a HTTP/1.1\r\nContent-Length: 19\r\n\r\nGET /b HTTP/1.1\r\n\r\n"),
              AllOf(HasSubstr("Connection: close"), EndsWith("<a>")));
}

TEST_F(ServerTest, BoundsABodyHoweverItComes) {
  const std::string chunked = "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_THAT(exchange(chunked + "3\r\nabc\r\n2\r\nde\r\n0\r\n\r\n"), EndsWith("abcde"));
  EXPECT_THAT(exchange(chunked + "6\r\nabcdef\r\n6\r\nabcdef\r\n0\r\n\r\n"), StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(exchange("POST /echo HTTP/1.1\r\nContent-Length: 99999999999\r\nExpect: 100-continue\r\n\r\n"),
              StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(exchange("POST /echo HTTP/1.1\r\nContent-Length: 1\r\nExpect: 100-continue\r\n\r\nx"),
              AllOf(StartsWith("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200"), EndsWith("x")));
  EXPECT_THAT(exchange("POST /echo HTTP/1.1\r\nContent-Length: 5\r\n\r\nab"), StartsWith("HTTP/1.1 400"));
}

TEST_F(ServerTest, RefusesWhatIsNotHttp) {
  for (const char* bytes :
       {"\x16\x03\x01\x02\x05\r\n\r\n", "GET /a HTTP/9\r\n\r\n", "GET /%zz HTTP/1.1\r\n\r\n",
        "GET /%00 HTTP/1.1\r\n\r\n", "GET a HTTP/1.1\r\n\r\n", "GET /a HTTP/1.1\r\nno colon\r\n\r\n",
        "POST /a HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
        "POST /a HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n",
        "POST /a HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        "POST /a HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"}) {
    EXPECT_THAT(exchange(bytes), StartsWith("HTTP/1.1 400")) << bytes;
  }
  EXPECT_THAT(exchange("GET /" + std::string(100'000, 'a') + " HTTP/1.1\r\n\r\n"),
              StartsWith("HTTP/1.1 431"));
  std::string many = "GET /a HTTP/1.1\r\n";
  while (many.size() < 200'000) many += "Name: value\r\n";
  EXPECT_THAT(exchange(many + "\r\n"), StartsWith("HTTP/1.1 431"));
}

TEST_F(ServerTest, ReadsARequestAlikeWhereverItIsCut) {
  const std::string request = "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n";
  EXPECT_THAT(exchange_in_pieces(request, 1), EndsWith("\r\n\r\nhi"));
  std::string endless = "GET /a HTTP/1.1\r\nName: v\r\nY";
  const std::size_t piece = endless.size();
  while (endless.size() < 20'000) endless += fmt::format(":{}\r\nY", std::string(piece - 4, 'v'));
  EXPECT_THAT(exchange_in_pieces(endless + ":\r\n\r\n", piece), StartsWith("HTTP/1.1 431"));
}

TEST_F(ServerTest, LetsAClientTellAWholeStreamFromABrokenOne) {
  EXPECT_THAT(exchange("GET /stream HTTP/1.1\r\n\r\n"),
              EndsWith("\r\n\r\n3\r\none\r\n3\r\ntwo\r\n0\r\n\r\n"));
  EXPECT_THAT(exchange("GET /break HTTP/1.1\r\n\r\n"), EndsWith("3\r\none\r\n"));
  EXPECT_THAT(exchange("GET /stream HTTP/1.0\r\n\r\n"), AllOf(Not(HasSubstr("chunked")), EndsWith("onetwo")));
}

TEST_F(ServerTest, ServesOthersBesideAClientThatDoesNotRead) {
  Fd deaf = call("GET /endless HTTP/1.1\r\n\r\n");
  const Fd mute = call("GET /a HT");
  EXPECT_THAT(exchange("GET /a HTTP/1.1\r\n\r\n"), EndsWith("<a>"));
  deaf.reset();
  client_has_gone.get_future().wait();
}

TEST(Target, IsDecoded) {
  Request request;
  ASSERT_TRUE(read_target("//a+b/c%2Fd/?x=1+2&&flag&y=%3D=", request));
  EXPECT_THAT(request.path, testing::ElementsAre("a+b", "c/d"));
  EXPECT_EQ(request.query, (Fields{{"x", "1 2"}, {"flag", ""}, {"y", "=="}}));
}

}  // namespace
}  // namespace allot::http
