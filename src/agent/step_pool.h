#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "net/connection.h"
#include "step/spool.h"

namespace allot::agent {

// The allot-step processes that this agent talks to, by name. Starting one costs more than a short job does,
// so one whose job has ended is used again, and a few are kept ready.
class StepPool {
 public:
  struct Handlers {
    std::function<void(const std::string& name, const pb::StepOutcome&)> on_outcome;
    std::function<void(const std::string& name)> on_disconnect;  // Of a step that was not idle.
  };

  StepPool(net::EventLoop& loop, const step::Spool& spool, std::string program, Handlers handlers);

  // Takes an idle step, or starts one.
  Result<std::string> acquire();

  // Talks to a step that is already at work. It may be of an older release, so it is never used again.
  void attach(const std::string& name, Fd socket);

  // Does nothing if the step is not connected.
  void send(const std::string& name, const pb::StepOrder& order);

  void release(const std::string& name);  // It is idle again.
  void dismiss(const std::string& name);  // It exits once it has nothing to look after.

  // Starts or dismisses steps, until the usual number is idle.
  void keep_ready();

 private:
  struct Link {
    std::unique_ptr<net::Connection> connection;
    bool reusable = false;
  };

  Result<std::string> spawn();
  void connect(const std::string& name, Fd socket, bool reusable);
  void disconnect(const std::string& name);
  void tidy_later();

  net::EventLoop& loop_;
  const step::Spool& spool_;
  std::string program_;
  Handlers handlers_;
  std::unordered_map<std::string, Link> links_;
  std::vector<std::string> idle_;
  net::Timer tidy_timer_;
  bool tidy_due_ = false;
};

}  // namespace allot::agent
