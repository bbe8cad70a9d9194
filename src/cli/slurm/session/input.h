#pragma once

#include <cstdint>
#include <optional>

#include "cli/slurm/session/routes.h"
#include "cli/slurm/session/stream.h"

namespace allot::cli::session {

// Copies a stream to the tasks, no further ahead of the slowest than a fixed window.
class Input {
 public:
  struct Plan {
    Stream* stream = nullptr;           // None: nothing is sent.
    std::optional<std::uint32_t> slot;  // Absent: all.
    bool passes_end = true;
  };

  Input(Plan plan, Routes& routes) : plan_(plan), routes_(routes) {}

  void prepare(Poller& poller) const;

  // A failure to read counts as the end of the input.
  Result<> advance(const Poller& poller);

 private:
  Plan plan_;
  Routes& routes_;
};

}  // namespace allot::cli::session
