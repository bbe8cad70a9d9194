#pragma once

#include <cstdint>
#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// One run: a small cluster works through a random workload under random faults, which then stop.
namespace allot::simulation {

// A safeguard left out of a part that the simulation itself plays, to show that it is missed.
enum class Flaw {
  none,
  store_ignores_lease,
  acts_before_commit,
  survives_failed_commit,
  no_order_gate,
  registers_without_epoch,
  claims_for_dead_agent,
  retries_with_new_key,
  fence_kills_nothing,
};

inline constexpr std::pair<std::string_view, Flaw> kFlaws[] = {
    {"store-ignores-lease", Flaw::store_ignores_lease},
    {"acts-before-commit", Flaw::acts_before_commit},
    {"survives-failed-commit", Flaw::survives_failed_commit},
    {"no-order-gate", Flaw::no_order_gate},
    {"registers-without-epoch", Flaw::registers_without_epoch},
    {"claims-for-dead-agent", Flaw::claims_for_dead_agent},
    {"retries-with-new-key", Flaw::retries_with_new_key},
    {"fence-kills-nothing", Flaw::fence_kills_nothing},
};

struct Plan {
  std::uint64_t seed = 0;
  Flaw flaw = Flaw::none;
  std::FILE* trace = nullptr;
};

struct Violation {
  std::string_view check;  // lost, twice, overlap, fenced, allocation, usage or stuck.
  std::string detail;
};

using Counts = std::map<std::string_view, std::uint64_t>;  // Of what happened, by name.

struct Outcome {
  std::uint64_t digest = 0;            // Of every line of the trace, message and commit.
  std::optional<Violation> violation;  // The first, which ends the run.
  Counts counts;
};

Outcome run(const Plan& plan);

}  // namespace allot::simulation
