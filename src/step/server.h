#pragma once

#include <string>

#include "base/file.h"
#include "base/result.h"

namespace allot::step {

// The life of an allot-step process. It carries out the agent's orders, one attempt at a time, and returns
// once it has neither an agent nor anything to look after. Standard input and output must be /dev/null.
Result<> serve(const std::string& spool_path, const std::string& name, Fd agent);

}  // namespace allot::step
