#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "step/errand.h"

namespace allot::step {

// A site's programs, to be run in turn until one fails. base/site_program.h says how each is run.
struct Hook {
  std::vector<std::string> patterns;            // Paths or glob patterns.
  std::vector<std::string> variables;           // NAME=value
  std::optional<std::chrono::seconds> timeout;  // For each program.
  std::string lock_file;                        // If there is one, hooks that share it run one at a time.
  std::function<Result<>()> prepare;            // See Errand::start.
};

// Never waits. There is one verdict. Stopping or destroying the errand kills the program that is running.
Result<Errand> start_hook(const Hook& hook);

}  // namespace allot::step
