#pragma once

#include <functional>
#include <optional>

#include "controller/worker.h"
#include "core/effects.h"

namespace allot::controller {

// Runs PrologSlurmctld, EpilogSlurmctld and FenceProgram, several at once. A job has one in the queue at
// most.
class HookRunner {
 public:
  explicit HookRunner(net::EventLoop& loop) : loop_(loop) {}

  // `done` runs from the loop.
  void run(core::RunHook hook, std::function<void(Result<>)> done);

  // It has threads of its own, and fails if it cannot start at once: its node may soon have new work.
  void run(core::RunFence fence, std::function<void(Result<>)> done);

 private:
  net::EventLoop& loop_;
  std::optional<Worker> worker_;  // Most sites need no threads for this.
  std::optional<Worker> fence_worker_;
};

}  // namespace allot::controller
