#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "net/uplink.h"
#include "workload.h"

namespace allot::bench {

// Acts as an agent that only relays, and submits each job of a workload until it has an id.
class Submitter {
 public:
  using Clock = std::chrono::steady_clock;

  struct Plan {
    net::Endpoint controller;
    std::shared_ptr<net::TlsIdentity> identity;
    std::uint32_t count = 0;
    std::uint32_t window = 0;         // The most submissions that are unanswered at once.
    std::chrono::seconds patience{};  // For the next id.
  };
  struct Tally {
    std::vector<std::uint32_t> ids;  // By submission; 0 until it is accepted.
    std::uint64_t retries = 0;
    std::uint64_t connections = 0;
    std::uint64_t request_bytes = 0;
    Clock::time_point began;  // When the first was sent.
  };

  Submitter(Plan plan, Workload workload);
  Result<Tally> run();

 private:
  void send_registration();
  void send_heartbeat();
  void lose_link(const std::string& cause);
  void take_frame(std::string_view frame);
  void take_welcome(const pb::Welcome& welcome);
  void rest_soon();
  void take_reply(const pb::RelayReply& relayed);
  void retry_later(std::uint32_t number);
  void fill_window();
  void send(std::uint32_t number);
  void watch_progress();
  void give_up(Failed failure);

  Plan plan_;
  Workload workload_;
  Tally tally_;
  std::uint32_t sent_ = 0;
  std::uint32_t accepted_ = 0;
  std::uint32_t accepted_at_last_retry_ = 0;
  std::vector<std::uint32_t> deferred_;  // Within the window.
  Duration retry_pause_{};
  std::string obstacle_ = "no answer";
  std::optional<Error> failure_;
  bool is_resting_ = false;

  // Kept between messages, so that nothing is allocated for one.
  pb::AgentMessage outgoing_;
  pb::ControllerMessage incoming_;
  pb::Reply reply_;
  std::string frame_;

  net::EventLoop loop_;
  net::Timer rest_timer_{loop_};
  net::Timer retry_timer_{loop_};
  net::Timer progress_timer_{loop_};
  net::Uplink link_;
};

}  // namespace allot::bench
