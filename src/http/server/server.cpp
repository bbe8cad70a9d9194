#include "http/server/server.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <thread>

#include "http/server/conversation.h"
#include "net/address.h"
#include "net/certificate.h"
#include "net/openssl.h"

namespace allot::http {
namespace {

constexpr std::size_t kMostConnections = 2048;
constexpr int kNiceness = 10;

Result<std::shared_ptr<asio::ssl::context>> load_tls(const std::string& certificate, const std::string& key) {
  auto owner = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX* context = owner->native_handle();
  ERR_clear_error();
  if (SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) != 1 ||
      SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") != 1) {
    return net::fail_openssl("cannot set up TLS");
  }
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });  // Never prompt.
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1)
    return net::fail_openssl(certificate);
  ALLOT_TRY(net::check_private(key));
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return net::fail_openssl(key);
  }
  return owner;
}

asio::ip::tcp protocol_of(const Fd& listener) {
  return net::local_address(listener).storage.ss_family == AF_INET6 ? asio::ip::tcp::v6()
                                                                    : asio::ip::tcp::v4();
}

}  // namespace

struct Server::Impl {
  Impl(Fd listener, Handler& handler) : lobby{handler} {
    const asio::ip::tcp protocol = protocol_of(listener);
    acceptor.assign(protocol, listener.release());
  }

  void accept() {
    acceptor.async_accept([this](beast::error_code error, asio::ip::tcp::socket socket) {
      if (!acceptor.is_open()) return;
      if (!error) admit(std::move(socket));
      if (!error) return accept();
      // Out of descriptors or memory. The caller stays in the backlog, so trying again at once would spin.
      pause.expires_after(std::chrono::milliseconds{50});
      pause.async_wait([this](beast::error_code) { accept(); });
    });
  }

  // Those who connect and say nothing cannot keep others out.
  void admit(asio::ip::tcp::socket socket) {
    if (lobby.conversations.size() >= kMostConnections) {
      const auto oldest = std::ranges::find_if(lobby.conversations, &Conversation::may_be_evicted);
      if (oldest == lobby.conversations.end()) return;
      (*oldest)->close();
    }
    beast::error_code ignored;
    socket.set_option(asio::ip::tcp::no_delay(true), ignored);
    std::make_shared<Conversation>(lobby, std::move(socket), tls)->begin();
  }

  void shut() {
    acceptor.close();
    for (Conversation* conversation : lobby.conversations) conversation->close();
    if (lobby.handlers == 0) return;
    pause.expires_after(std::chrono::milliseconds{10});
    pause.async_wait([this](beast::error_code) { shut(); });
  }

  Lobby lobby;
  asio::io_context context{1};
  asio::ip::tcp::acceptor acceptor{context};
  asio::steady_timer pause{context};
  std::shared_ptr<asio::ssl::context> tls;
  std::jthread thread;
};

Server::Server(Fd listener, Handler& handler) : impl_(std::make_unique<Impl>(std::move(listener), handler)) {}

Server::~Server() {
  asio::post(impl_->context, [impl = impl_.get()] { impl->shut(); });
}

Result<> Server::use_tls(const std::string& certificate_file, const std::string& key_file) {
  ALLOT_ASSIGN(auto tls, load_tls(certificate_file, key_file));
  asio::post(impl_->context, [impl = impl_.get(), tls = std::move(tls)] { impl->tls = tls; });
  return {};
}

void Server::start() {
  asio::post(impl_->context, [impl = impl_.get()] { impl->accept(); });
  impl_->thread = std::jthread([impl = impl_.get()] {
    // On Linux both are the thread's own, and the handlers' threads inherit them.
    pthread_setname_np(pthread_self(), "http");
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);
    impl->context.run();
  });
}

}  // namespace allot::http
