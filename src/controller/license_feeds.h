#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "base/file.h"
#include "controller/worker.h"
#include "model/license_policy.h"
#include "model/licenses/report.h"

namespace allot::controller {

// Runs each licence server's command over and over, on threads, and reads what it prints. A server has one
// run at a time, and a slow one holds up no other.
class LicenseFeeds {
 public:
  using OnReport = std::function<void(const std::string& server, const model::LicenseReport& report)>;

  // `on_report` runs from the loop.
  LicenseFeeds(net::EventLoop& loop, OnReport on_report) : loop_(loop), on_report_(std::move(on_report)) {}

  // Runs these from now on, and each at once.
  void follow(std::span<const model::LicenseFeed> feeds);

  // Kills the commands that still run, since nothing would hold them to their time limit, and calls back.
  void stop(std::function<void()> done);

 private:
  struct Server {
    explicit Server(net::EventLoop& loop) : timer(loop) {}

    std::optional<model::LicenseFeed> feed;  // None if it has left the configuration in mid-run.
    net::Timer timer;
    bool is_running = false;
  };

  void run(Server& server);
  void take_report(const model::LicenseFeed& feed, const model::LicenseReport& report);

  net::EventLoop& loop_;
  OnReport on_report_;
  std::map<std::string, Server> servers_;
  std::function<void()> on_stopped_;
  Fd stop_;                       // Becomes readable to kill the commands that still run.
  std::optional<Worker> worker_;  // Most sites need no threads for this.
};

}  // namespace allot::controller
