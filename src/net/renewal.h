#pragma once

#include <memory>
#include <optional>

#include "net/certificate.h"
#include "net/connection.h"

namespace allot::net {

// Has a daemon's certificate renewed once two thirds of its life are over, and warns while that fails.
//
// The key stays the same, so no secret travels, one file changes, and what the key has signed stays good.
class Renewal {
 public:
  // `ask` is called from time to time while renewal is due. It sees that take() gets the outcome.
  Renewal(EventLoop& loop, std::shared_ptr<TlsIdentity> identity, Callback ask);

  void check();  // Now, and not only at the next turn of its timer.

  // Saves the certificate as cert.pem and shows it from the next handshake on, if it is a sound successor.
  void take(const Result<Certificate>& outcome);

  Certificate current() const;

 private:
  void check_later();
  void warn_of_authority(Time now);

  std::shared_ptr<TlsIdentity> identity_;
  Result<Certificate> authority_;
  Callback ask_;
  Timer timer_;
  std::optional<Time> warned_of_failure_, warned_of_authority_;
};

}  // namespace allot::net
