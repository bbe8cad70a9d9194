#pragma once

#include <string>
#include <vector>

#include "core/core.h"

namespace allot::controller {

// The controller's command line.
struct Options {
  std::string config_path = "/etc/slurm/slurm.conf";
  std::string state_dir;
  std::string listen;
  std::string tls_dir = "/etc/allot/tls";
  std::string hook_socket;
  bool trust_node_sizes = false;
  bool local = false;
  bool only_own_user = false;
  bool help = false;
  bool version = false;
};

struct LoadedSite {
  core::Site site;
  std::vector<std::string> warnings;
};

std::string state_directory(const Options& options, const model::Settings& settings);

// Reads the configuration and looks up its administrators, so it may block.
Result<LoadedSite> load_site(const Options& options);

// Logs the warnings, and sets the log's level.
void announce(const LoadedSite& loaded);

}  // namespace allot::controller
