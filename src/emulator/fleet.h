#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "agent.pb.h"
#include "net/event_loop.h"

namespace allot::emulator {

struct StepId {
  std::uint64_t job_key = 0;
  std::uint32_t attempt = 0;
  std::uint32_t step = 0;  // model::kBatchStep for a script.

  auto operator<=>(const StepId&) const = default;
};

// A step that a node knows of, from its launch until the controller says to forget it.
struct Claim {
  enum class Phase : std::uint8_t { running, stopped, ended, lost, never_started };

  StepId id;
  // Running: when it ends, on the monotonic clock. Stopped: what is left. Later: its end on the wall clock.
  std::int64_t ms : 48 = 0;
  Phase phase : 8 = Phase::running;
  std::uint8_t signal : 8 = 0;

  bool has_result() const { return phase >= Phase::ended; }
};

struct Node {
  std::string name;
  std::vector<Claim> claims;  // In the order of their ids.
  std::size_t link = 0;
  std::int64_t alarm_ms = INT64_MAX;  // No claim ends earlier.
  std::uint32_t cpus = 0;
  std::uint64_t memory_mib = 0;
  std::uint64_t tmp_disk_mib = 0;
};

// Of scripts alone.
struct Counts {
  std::uint64_t launched = 0;
  std::uint64_t ended = 0;
  std::uint64_t forgotten = 0;
  std::uint64_t launched_twice = 0;
};

// The emulated nodes, and what each pretends to run. It follows agent::Node.
class Fleet {
 public:
  // `tell` hears of each step that has ended or become ready.
  Fleet(net::EventLoop& loop, std::string boot_id, std::function<void(const Node&, const Claim&)> tell);

  Node& add(const std::string& name);
  Node* find(std::string_view name);
  std::size_t size() const { return nodes_.size(); }
  const std::string& boot_id() const { return boot_id_; }
  const Counts& counts() const { return counts_; }

  void launch(Node& node, const StepId& id, Duration run_time);
  void control(Node& node, const pb::Control& control);

  void describe(const Node& node, pb::NodeReport& report) const;
  static void describe(const Claim& claim, pb::StepReport& report);

 private:
  void note_launch(const StepId& id);
  void signal(Node& node, Claim& claim, const pb::Control& control);
  void run_for(Node& node, Claim& claim, Duration time);
  void resume(Node& node, Claim& claim);
  void end(const Node& node, Claim& claim, Claim::Phase phase, std::uint32_t signal_number);
  void wake_by(Node& node, std::int64_t ms);
  void set_timer();
  void ring();

  std::string boot_id_;
  std::function<void(const Node&, const Claim&)> tell_;
  Time started_ = wall_clock();
  std::deque<Node> nodes_;
  absl::flat_hash_map<std::string_view, Node*> by_name_;
  std::set<std::pair<std::int64_t, Node*>> alarms_;
  net::Timer timer_;
  // A bit for every script ever launched, by its attempt and its job's key, 64 keys to a word.
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint32_t>, std::uint64_t> launched_;
  Counts counts_;
};

}  // namespace allot::emulator
