#pragma once

#include <cstdint>
#include <optional>

#include "cli/local/launcher.h"

// What is particular to a local cluster whose nodes are emulated. See docs/emulation.md.
namespace allot::cli::local {

struct EmulationChoice {
  bool emulate = false;
  std::optional<std::uint32_t> connections;
};

// How many connections the folder's emulator is to have, or nothing if its nodes are real. A folder keeps the
// kind of nodes that it was first started with.
Result<std::optional<std::uint32_t>> choose_emulation(const Folder& folder, const Launcher& launcher,
                                                      const EmulationChoice& choice);

// Asks the emulator for a report, and returns whether its last one has every connection up.
bool is_emulator_connected(const Folder& folder, const Daemon& emulator);

}  // namespace allot::cli::local
