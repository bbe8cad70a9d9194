#pragma once

#include <string>

#include "base/time.h"
#include "diagnostics.pb.h"

namespace allot::cli::sdiag {

// Slurm's sections, and then ours. Kinds of request and users are listed in the order given.
std::string write_report(const pb::Diagnostics& found, Time now);

}  // namespace allot::cli::sdiag
