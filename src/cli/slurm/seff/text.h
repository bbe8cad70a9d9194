#pragma once

#include <string>

#include "work/efficiency.h"

namespace allot::cli::seff {

// Slurm's lines, and then after an empty one ours.
std::string describe(const work::Efficiency& run);

}  // namespace allot::cli::seff
