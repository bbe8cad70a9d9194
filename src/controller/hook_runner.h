#pragma once

#include <functional>
#include <optional>

#include "controller/worker.h"
#include "core/effects.h"

namespace allot::controller {

// Runs PrologSlurmctld and EpilogSlurmctld, several jobs' at once. A job has one in the queue at most.
class HookRunner {
 public:
  explicit HookRunner(net::EventLoop& loop) : loop_(loop) {}

  // `done` runs from the loop.
  void run(core::RunHook hook, std::function<void(Result<>)> done);

 private:
  net::EventLoop& loop_;
  std::optional<Worker> worker_;  // Most sites need no threads for this.
};

}  // namespace allot::controller
