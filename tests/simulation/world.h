#pragma once

#include <functional>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/time.h"
#include "simulation/run.h"

namespace allot::simulation {

using namespace std::chrono_literals;

using Action = std::function<void()>;

// What all parts of a run share: true time, the one source of chance, and the trace.
class World {
 public:
  explicit World(const Plan& plan) : plan_(plan), random_(plan.seed) {}

  Duration now() const { return now_; }  // Since the run began.
  Time true_time() const { return from_ms(1'900'000'000'000) + now_; }
  void after(Duration delay, Action action);
  void run_until(Duration end);  // Or until a check fails.

  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
  bool one_in(std::size_t count) { return below(count) == 0; }
  Duration between(Duration least, Duration most) {
    return least + Duration{below((most - least).count() + 1)};
  }

  // Whether a fault that has this chance strikes. None does once the world is calm.
  bool strikes(std::string_view fault, std::size_t one_in_so_many);
  void calm_down() { is_calm_ = true; }
  bool is_calm() const { return is_calm_; }
  bool has(Flaw flaw) const { return plan_.flaw == flaw; }

  template <typename... Args>
  void say(std::string_view who, fmt::format_string<Args...> format, Args&&... args) {
    line_.clear();
    fmt::format_to(std::back_inserter(line_), format, std::forward<Args>(args)...);
    write(who, {line_.data(), line_.size()});
  }
  void absorb(std::string_view bytes);  // Into the digest.
  void count(std::string_view what) { ++outcome_.counts[what]; }

  template <typename... Args>
  void require(bool holds, std::string_view check, fmt::format_string<Args...> format, Args&&... args) {
    if (holds || outcome_.violation) return;
    outcome_.violation = {check, fmt::format(format, std::forward<Args>(args)...)};
    say("FAIL", "{}: {}", check, outcome_.violation->detail);
  }
  const Outcome& outcome() const { return outcome_; }

 private:
  struct Event {
    Duration due;
    std::uint64_t number;
    Action action;

    bool operator>(const Event& other) const {
      return std::tie(due, number) > std::tie(other.due, other.number);
    }
  };

  void write(std::string_view who, std::string_view text);

  Plan plan_;
  std::mt19937_64 random_;
  Duration now_{};
  std::vector<Event> events_;  // A heap.
  std::uint64_t events_made_ = 0;
  bool is_calm_ = false;
  fmt::memory_buffer line_;
  Outcome outcome_;
};

// Something that can be killed or paused. Its timers die with it, and wait while it is paused.
class Process {
 public:
  explicit Process(World& world) : world_(world) {}

  void after(Duration delay, Action action);
  void take_input(Action action);  // After a pause, input comes first and timers follow in any order.

  void kill();
  void pause(Duration length);
  bool is_paused() const { return is_paused_; }

 private:
  void post(Duration delay, bool is_input, Action action);

  World& world_;
  std::uint64_t life_ = 0;
  bool is_paused_ = false;
  std::vector<std::pair<bool, Action>> held_;
};

}  // namespace allot::simulation
