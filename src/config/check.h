#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "config/findings.h"
#include "model/config.h"

namespace allot::config {

struct Report {
  model::Config config;           // Not to be run if there is a mistake.
  std::vector<Finding> findings;  // By file, then by line.
};

// All that load() learns. Fails only if the file cannot be read.
Result<Report> check(const std::string& path);

}  // namespace allot::config
