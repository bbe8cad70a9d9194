#pragma once

#include <string>
#include <vector>

#include "why.pb.h"

// A suggestion, as sbatch's options and as a command.
namespace allot::cli::why {

struct Options {
  std::vector<std::string> with;
  std::vector<std::string> without;
};

Options options_for(const pb::Suggestion& suggestion, const pb::JobRequest& request);

// The scontrol command that makes the change, quoted for a shell.
std::string command_for(const pb::Suggestion& suggestion, const pb::JobRecord& job);

}  // namespace allot::cli::why
