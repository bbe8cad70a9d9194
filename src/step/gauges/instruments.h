#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "policy.pb.h"

// How the hardware is asked. Any of this may hang, so it belongs in a process that nobody waits for. `root`
// is as in model/accelerators.h.
namespace allot::step {

using Instant = std::chrono::steady_clock::time_point;

struct Reading {
  double rate = 0;  // Of late: the fraction of its time that a GPU was busy, or a node's watts.
  std::optional<std::uint64_t> memory_kib;
};

// Gives nothing if the hardware does not say. It is null where there is none to ask.
using Instrument = std::function<std::optional<Reading>(Instant now)>;

// For the GPU that has these device files. NVIDIA's library is loaded only for one of NVIDIA's.
Instrument gpu_instrument(const std::vector<std::string>& files, const char* nvml, const std::string& root);

// One that counts energy gives nothing the first time.
Instrument energy_instrument(pb::NodePolicy::EnergySource source, const std::string& root);

}  // namespace allot::step
