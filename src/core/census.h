#pragma once

#include <cstdint>
#include <vector>

#include "base/name_run.h"

// What a listing asks of every node, packed so that it need not visit a hundred thousand of them.
namespace allot::core {

struct Job;
struct Node;
struct State;

struct Census {
  struct Entry {
    std::uint32_t cpus = 0;
    std::uint32_t membership = 0;  // Equal for nodes that are in the same partitions.
    std::uint32_t jobs = 0;
    std::uint32_t completing_jobs = 0;
    std::uint16_t condition = 0;  // Equal for nodes whose states can differ only by jobs and reservations.
    bool has_strays = false;
    bool has_notes = false;  // A reason, a comment or an extra.

    bool is_completing() const { return completing_jobs > 0 || has_strays; }
  };
  struct Names {
    std::size_t first_node = 0;
    NameRun run;  // Its prefix is part of a name in the scheduler's inventory.
  };

  std::vector<Entry> nodes;  // By NodeIndex.
  std::vector<Names> names;  // In that order.
};

// For a new scheduler. Each node must then be refreshed, and each job tracked.
void begin_census(State& state);

void note_in_census(State& state, const Node& node);
void count_in_census(State& state, const Node& node, const Job& job, bool is_entering);

}  // namespace allot::core
