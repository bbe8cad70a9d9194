#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <string>

#include "base/file.h"
#include "base/result.h"

namespace allot {

// The address of a socket file. A path too long for sockaddr_un is reached through its open folder.
class UnixAddress {
 public:
  static Result<UnixAddress> of(const std::string& path);

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t size() const { return sizeof address_; }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
  Fd folder_;
};

}  // namespace allot
