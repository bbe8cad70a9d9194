#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/replay.h"

// The figures of a replay. docs/simulate.md defines them.
namespace allot::sim {

struct Waits {
  std::chrono::duration<double> mean{};
  Seconds p99{};  // By nearest rank.
  Seconds longest{};
};

// Of some of the jobs.
struct Figures {
  std::size_t ran = 0;
  std::size_t refused = 0;
  std::size_t never_started = 0;
  std::size_t timed_out = 0;
  std::size_t preempted = 0;
  std::optional<Waits> waits;  // These two cover the jobs that ran.
  std::optional<double> mean_bounded_slowdown;
  std::optional<double> cpu_utilisation;  // None where there is nothing to use.
  std::optional<double> gpu_utilisation;
  double usage = 0;  // In billing-hours.
  std::optional<double> part_of_usage;
};

// Jobs that did not run, for one cause.
struct Setback {
  Fate fate;
  std::string cause;
  std::size_t jobs = 0;
  std::string first_job;
  std::string first_detail;
};

struct Summary {
  std::string name;  // The setup's.
  Seconds span{};    // From the first submission to the last end.
  Figures overall;
  std::map<std::string, Figures> by_user;
  std::map<std::string, Figures> by_partition;
  std::map<std::string, Figures> by_account;  // Empty if no job has one.
  std::vector<Setback> setbacks;              // The commonest first.
};

Summary summarise(const Trace& trace, const Setup& setup, std::span<const Outcome> outcomes);

// Of the jobs whose real wait the trace gives.
std::optional<Waits> recorded_waits(const Trace& trace);

std::string_view fate_name(Fate fate);

}  // namespace allot::sim
