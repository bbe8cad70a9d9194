#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/grid.h"
#include "cli/slurm/listing/cell.h"
#include "cli/slurm/sacct/line.h"

namespace allot::cli::sacct {

// The lines on which a field has a value. It is blank on the others.
enum class Scope {
  both,
  summed,  // Both, and a job's value is the sum of its steps'.
  job,
  step,
  measured_step,  // One of whose tasks has been measured.
};

struct Field {
  std::string_view name;
  int width;  // Negative: aligned left.
  Scope scope;
  listing::Getter<Line, std::string> value;
  Overflow overflow = Overflow::plus_sign;

  std::string text(const Line& line) const;
};

// In the order of --helpformat, which also settles what an abbreviation means.
std::span<const Field> all_fields();

// Names that Slurm once used, and that old scripts still ask for.
std::span<const Field> former_fields();

}  // namespace allot::cli::sacct
