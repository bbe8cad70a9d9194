#pragma once

#include <cstdint>
#include <vector>

#include "base/name_run.h"

// What a listing asks of every node, packed so that it need not visit a hundred thousand of them.
namespace allot::core {

class Job;
struct Node;
struct State;

struct Census {
  // What decides a node's state, but for plans and reservations.
  enum Flag : std::uint16_t {
    connected = 1U << 0U,
    registered = 1U << 1U,
    future = 1U << 2U,
    down = 1U << 3U,
    drained = 1U << 4U,
    too_small = 1U << 5U,
    failing = 1U << 6U,
    in_use = 1U << 7U,  // Some CPUs or memory.
    full = 1U << 8U,    // All CPUs.
    completing = 1U << 9U,
  };
  static constexpr std::size_t kFlagSets = 1U << 10U;

  struct Entry {
    std::uint32_t membership = 0;  // Equal for nodes that are in the same partitions.
    std::uint16_t flags = 0;
    bool has_jobs = false;
    bool has_notes = false;  // A reason, a comment or an extra.
  };
  struct Counts {
    std::uint32_t cpus = 0;
    std::uint32_t allocated_cpus = 0;
    std::uint32_t completing_jobs = 0;
  };
  struct Names {
    std::size_t first_node = 0;
    NameRun run;  // Its prefix is part of a name in the scheduler's inventory.
  };

  std::vector<Entry> nodes;  // These two by NodeIndex.
  std::vector<Counts> counts;
  std::vector<Names> names;  // In that order.
};

// For a new scheduler. Each node must then be refreshed, and each job tracked.
void begin_census(State& state);

void note_in_census(State& state, const Node& node);

// Once both the node and the scheduler have taken the job in, or let it go.
void count_in_census(State& state, const Node& node, const Job& job, bool is_entering);

}  // namespace allot::core
