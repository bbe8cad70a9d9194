#pragma once

#include <string>

#include "step/setup.h"

// What the batch step's children do.
namespace allot::step {

// Becomes the user, sets up the job's surroundings and executes the script at `path`. Returns only on
// failure: an exit status if that is the script's own.
Result<int> run_script(const pb::StepOrder& order, const Place& place, const std::string& path,
                       SetupReport& report);

// Becomes the user, and adds allot-step's words to the job's error file.
Result<int> write_notice(const pb::Launch& launch, const std::string& notice);

}  // namespace allot::step
