#pragma once

#include "api/accounts/tres.h"
#include "cli/slurm/sacct/line.h"

namespace allot::cli::sacct {

// A job's line with those of its steps that are to be shown, or a step's line.
struct Shown {
  const Line& line;
  const api::accounts::TresCatalog& tres;
  std::span<const view::Step> steps;
};

extern const api::Shape<Shown> kPastJob;
extern const api::Shape<Shown> kPastStep;

}  // namespace allot::cli::sacct
