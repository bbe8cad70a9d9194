#include "controller/license_feeds.h"

#include <sys/eventfd.h>

#include "base/limits.h"
#include "base/site_program.h"
#include "config/license_keys.h"

namespace allot::controller {
namespace {

constexpr std::size_t kReportBytes = 16 * limits::kMiB;

model::LicenseReport ask_server(const model::LicenseFeed& feed, int stop) {
  const auto started = std::chrono::steady_clock::now();
  const Result<std::string> text =
      read_site_program({.path = feed.command[0],
                         .timeout = feed.timeout,
                         .stop = stop,
                         .arguments = {feed.command.begin() + 1, feed.command.end()}},
                        kReportBytes);
  if (text) return model::LicenseReport::read(*text);
  const bool is_late = std::chrono::steady_clock::now() - started >= feed.timeout;
  return model::LicenseReport({is_late ? pb::Staleness::LATE : pb::Staleness::MISSING, text.error().message});
}

}  // namespace

void LicenseFeeds::follow(std::span<const model::LicenseFeed> feeds) {
  std::erase_if(servers_, [](const auto& each) { return !each.second.is_running; });
  for (auto& [name, server] : servers_) server.feed.reset();
  for (const model::LicenseFeed& feed : feeds) {
    Server& server = servers_.try_emplace(feed.server, loop_).first->second;
    server.feed = feed;
    if (!server.is_running) run(server);
  }
}

void LicenseFeeds::stop(std::function<void()> done) {
  follow({});
  if (servers_.empty()) return done();
  on_stopped_ = std::move(done);
  eventfd_write(stop_.get(), 1);
}

void LicenseFeeds::run(Server& server) {
  if (!worker_) {
    stop_.reset(eventfd(0, EFD_CLOEXEC));
    worker_.emplace(loop_, "licences", config::kMostLicenseServers);
  }
  server.is_running = true;
  worker_->run(
      [feed = *server.feed, stop = stop_.get()] { return ask_server(feed, stop); },
      [this, feed = *server.feed](const model::LicenseReport& report) { take_report(feed, report); });
}

// What a command printed does not count if the configuration has replaced it meanwhile.
void LicenseFeeds::take_report(const model::LicenseFeed& feed, const model::LicenseReport& report) {
  Server& server = servers_.at(feed.server);
  server.is_running = false;
  if (server.feed == feed) {
    server.timer.start(feed.interval, [this, &server] { run(server); });
    on_report_(feed.server, report);
  } else if (server.feed) {
    run(server);
  } else {
    servers_.erase(feed.server);
    if (servers_.empty() && on_stopped_) on_stopped_();
  }
}

}  // namespace allot::controller
