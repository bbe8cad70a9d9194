#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace allot {

// USR1, SIGUSR1, usr1 or 10.
std::optional<int> parse_signal(std::string_view text);

// USR1, or the number if the signal has no name.
std::string signal_name(int number);

// Killed, or Segmentation_fault: one word, as Slurm shows it in a reason.
std::string signal_description(int number);

}  // namespace allot
