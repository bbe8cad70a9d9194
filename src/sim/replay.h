#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "accounts.pb.h"
#include "base/time.h"
#include "model/config.h"
#include "sim/trace.h"

namespace allot::sim {

// The cluster that a trace is replayed on.
struct Setup {
  std::string name;
  model::Config config;
  Duration trace_second = Seconds{1};          // How long one second of the trace lasts for the core.
  std::map<std::string, std::string> moves;    // Where jobs go whose partition `config` lacks.
  std::optional<pb::RegistryChange> accounts;  // What loading a dump would do.
};

enum class Fate : std::uint8_t { completed, timed_out, preempted, refused, never_started };

// What became of one job, in the trace's own time.
struct Outcome {
  Fate fate = Fate::never_started;
  std::string partition;  // Where it last ran, or else what it asked for.
  std::string account;    // The one that it named, or else its user's default.
  std::string cause;      // Why it did not run, in words that like cases share...
  std::string detail;     // ...and in full.

  Seconds start{};  // These five describe its last run.
  Seconds end{};
  Seconds run{};  // Without suspensions.
  std::uint32_t cpus = 0;
  std::uint32_t gpus = 0;

  std::uint32_t runs = 0;  // Above 1 if it was requeued.
  bool was_preempted = false;
  double cpu_seconds = 0;  // Held in all its runs.
  double gpu_seconds = 0;
  double usage = 0;  // In billing-seconds, times the usage factor, and not decayed.

  bool has_run() const { return fate != Fate::refused && fate != Fate::never_started; }
};

// Reads an account dump into the setup, and checks that the controller would take it.
Result<> load_accounts(Setup& setup, std::string_view dump);

// Told now and then how many jobs are done with.
using Progress = std::function<void(std::size_t jobs)>;

// Submits each job at its time, and runs until nothing more can start. In each second the core learns of all
// ends, then of all submissions, and then schedules. The outcomes are in the order of the trace's jobs.
std::vector<Outcome> replay(const Trace& trace, const Setup& setup, const Progress& progress = {});

}  // namespace allot::sim
