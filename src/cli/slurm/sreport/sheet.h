#pragma once

#include <string>
#include <vector>

#include "cli/slurm/sreport/settings.h"

namespace allot::cli::sreport {

struct Column {
  std::string heading;
  int width = 0;       // Negative: aligned left. 0: neither padded nor cut.
  bool grows = false;  // To fit its widest value. Otherwise a value is cut, and ends in `+`.
};

// A report's table, which is laid out once it is complete.
struct Sheet {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;

  std::string text(const Modes& modes) const;
};

}  // namespace allot::cli::sreport
