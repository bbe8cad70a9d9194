#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "cli/about.h"
#include "client.pb.h"

namespace allot::cli::scancel {

struct Settings {
  pb::JobFilter filter;  // Without job ids.
  std::optional<int> signal;
  std::optional<std::string> admin_comment;
  std::string clusters;
  bool batch = false;
  bool full = false;
  bool interactive = false;
  bool quiet = false;
  bool verbose = false;
  Topic topic = Topic::none;
};

const OptionTable<Settings>& option_table();

struct Targets {
  std::vector<pb::JobSelector> jobs;
  std::vector<pb::JobSelector> batch_steps;  // The jobs of ID.batch.
  std::vector<pb::JobSelector> other_steps;
};

Result<Targets> parse_targets(Arguments operands);

}  // namespace allot::cli::scancel
