#pragma once

#include <cstdint>

namespace allot::core {

// What sdiag reports. An array counts once for each task.
struct Tally {
  // Since this core was made.
  std::uint64_t submitted = 0;
  std::uint64_t started = 0;
  std::uint64_t completed = 0;  // Their work came to its own end, whatever its status, or to its time limit.
  std::uint64_t cancelled = 0;
  std::uint64_t failed = 0;      // For a fault that was not theirs, or a deadline.
  std::uint64_t backfilled = 0;  // Started while a job ahead held a planned start.
  std::uint64_t walks = 0;
  std::uint64_t total_walk_depth = 0;  // The entries that walks have considered.

  // At present.
  std::uint64_t waiting = 0;
  std::uint64_t running = 0;  // Or suspended, or completing.
  std::uint64_t last_walk_depth = 0;
  std::uint64_t queue_length = 0;  // Entries: one for each planned start, and one more for each shape.
  std::uint64_t planned = 0;
};

struct Holding {
  std::uint64_t capacity = 0;
  std::uint64_t allocated = 0;
};

}  // namespace allot::core
