#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "agent.pb.h"
#include "base/ids.h"
#include "controller/fair_queue.h"
#include "controller/histogram.h"
#include "core/tally.h"
#include "net/event_loop.h"

namespace allot::pb {
class Diagnostics;
}

namespace allot::controller {

inline Nanos monotonic_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

// What the controller counts and times for sdiag, since it started or was last told to start again.
class Meters {
 public:
  using Kind = pb::Request::BodyCase;

  explicit Meters(net::EventLoop& loop);

  void queued(std::size_t length) { period_.most_queued = std::max(period_.most_queued, length); }
  void turned_away(const pb::User& user);
  void served(Kind kind, const pb::User& user, Nanos waited, Nanos took);
  void answered(Kind kind, Nanos latency) { period_.kinds[kind].latency.add(latency.count()); }
  void sliced(Nanos took);
  void committed(Nanos took, std::size_t bytes);

  // Measures how long the event loop takes to come round, unless that is being measured already.
  void time_the_loop(Nanos start);

  // The core's counters never go back, so later ones are reported less these.
  void reset(const core::Tally& tally);

  void report(const core::Tally& tally, const std::function<bool(Uid)>& is_visible,
              pb::Diagnostics& out) const;

 private:
  struct OfKind {
    std::uint64_t count = 0;
    Nanos service{0};
    Histogram latency;
  };
  struct OfUser {
    std::string name;
    std::uint64_t count = 0;
    std::uint64_t turned_away = 0;
    Nanos service{0};
    Nanos waited{0};
  };
  struct Period {
    Time since;
    core::Tally before{};
    std::map<Kind, OfKind> kinds;
    absl::flat_hash_map<Uid, OfUser> users;
    Histogram slices, commits, commit_bytes, loop_turns;
    std::size_t most_queued = 0;
    std::uint64_t turned_away = 0;
  };

  OfUser* entry_for(const pb::User& user);  // None once too many are listed.
  void report_core(const core::Tally& tally, pb::Diagnostics& out) const;

  net::EventLoop& loop_;
  Period period_;
  Nanos thousand_clock_reads_;
  bool is_timing_loop_ = false;
};

}  // namespace allot::controller
