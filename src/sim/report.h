#pragma once

#include <span>
#include <string>

#include "sim/summary.h"

// What `allot simulate` prints: one textbook policy, or configurations side by side.
namespace allot::sim {

std::string policy_as_text(const Trace& trace, const Summary& summary);
std::string policy_as_json(const Trace& trace, const Summary& summary);

std::string comparison_as_text(const Trace& trace, std::span<const Summary> summaries);
std::string comparison_as_json(const Trace& trace, std::span<const Summary> summaries);

}  // namespace allot::sim
