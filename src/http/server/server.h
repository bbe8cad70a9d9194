#pragma once

#include <memory>
#include <string>

#include "base/file.h"
#include "http/handler.h"

namespace allot::http {

// HTTP/1.1. One thread waits on every connection, and each request gets another while it is handled. They all
// run at a low priority. docs/limits.md lists the bounds.
class Server {
 public:
  // `listener` is a listening socket. The handler must outlive the server.
  Server(Fd listener, Handler& handler);
  ~Server();  // Closes every connection, and waits for the handlers.

  // For connections from now on. After a failure, what was in use stays so.
  Result<> use_tls(const std::string& certificate_file, const std::string& key_file);

  void start();

  struct Impl;

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace allot::http
