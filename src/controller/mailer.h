#pragma once

#include "controller/worker.h"
#include "core/effects.h"

namespace allot::controller {

// Runs MailProg, one message at a time. Mail is not stored: a crash loses what was still queued.
class Mailer {
 public:
  explicit Mailer(net::EventLoop& loop) : worker_(loop, "mail") {}

  void send(const std::string& program, core::Mail mail);

 private:
  Worker worker_;
};

}  // namespace allot::controller
