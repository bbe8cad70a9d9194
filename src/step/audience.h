#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>

#include "step/event_log.h"
#include "step/poller.h"

namespace allot::step {

// Who has sent an order. The client is the same on every connection, and an observer is new on each.
enum class Sender : std::uint64_t { client = 0 };

// The routes that lead to one slot, as in proto/task.proto: that of the client, which the tasks wait for, and
// those of observers, which they do not.
class Audience {
 public:
  using Obey = std::function<void(Sender, pb::TaskOrder&)>;  // It hears each order once.

  Audience(Fd listener, std::uint32_t slot, std::uint32_t window_bytes, Obey obey);

  void publish(pb::TaskEvent event) { log_.add(std::move(event)); }

  // How much more the client's window takes.
  std::size_t output_room() const;
  bool has_mpi_room() const;

  // The tasks are done with so much more of that sender's input.
  void credit_input(Sender sender, std::size_t bytes);

  // Sends what is due, and says what it awaits.
  void watch(Poller& poller, bool takes_orders);

  std::uint64_t acknowledged() const { return log_.acknowledged(); }  // By the client.

  // Whether they have acknowledged all that has been published.
  bool client_has_all() const { return log_.acknowledged() == log_.last(); }
  bool observers_have_all() const;

  // Nothing while the client is connected.
  std::optional<Clock::time_point> client_absent_since() const { return absent_since_; }

 private:
  struct Route {
    FrameSocket socket;
    std::optional<Sender> sender;  // Once it has been opened.
    bool is_over = false;
    bool owes_progress = false;
    std::uint64_t next_event = 0;

    // The rest are for an observer.
    pb::Upward::Progress progress;
    std::size_t window = 0;
    std::deque<std::pair<std::uint64_t, std::size_t>> unacknowledged;  // Numbers and costs.
    std::size_t unacknowledged_cost = 0;

    bool observes() const { return sender && *sender != Sender::client; }
  };

  void accept_route();
  bool take(Route& route, std::string_view bytes);
  bool open(Route& route, const pb::Downward& first);
  void refuse(Route& route, const std::string& cause) const;
  void acknowledge(Route& route, std::uint64_t number);
  pb::Upward::Progress& progress_of(Route& route);
  bool queue_more(Route& route);

  Fd listener_;
  std::uint32_t slot_;
  Obey obey_;
  EventLog log_;
  std::list<Route> routes_;
  std::size_t window_;
  pb::Upward::Progress progress_;  // The client's.
  std::optional<Clock::time_point> absent_since_ = Clock::now();
  std::uint64_t observers_seen_ = 0;
};

}  // namespace allot::step
