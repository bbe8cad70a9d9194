#pragma once

#include "base/options.h"
#include "cli/client.h"

namespace allot::cli::show {

struct Style {
  bool one_line = false;
  bool details = false;
  bool all = false;    // Hidden partitions and their jobs too.
  bool quiet = false;  // A record that is not found changes only the exit status.
  bool json = false;
  bool future = false;  // FUTURE nodes too.
};

// `scontrol show`, given the words after `show`. Returns the exit status.
int run(Client& client, const Style& style, Arguments words);

}  // namespace allot::cli::show
