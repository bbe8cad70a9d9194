#pragma once

#include <string>

#include "work/report.h"

namespace allot::cli::report {

std::string describe(const work::Report& report);

}  // namespace allot::cli::report
