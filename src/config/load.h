#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/config.h"

namespace allot::config {

struct Loaded {
  model::Config config;
  std::vector<std::string> warnings;  // `file:line: ...` for all that is not supported or is doubtful.
};

// Reads slurm.conf and the companions beside it. The error lists every mistake, a line each.
Result<Loaded> load(const std::string& path);

struct NodeFileTexts {
  std::string_view cgroup_conf;
  std::string_view job_container_conf;
  std::string_view allot_conf;
  std::string_view slurmdbd_conf;
};

// The same for text, with no Include.
Result<Loaded> load_text(std::string_view slurm_conf, std::string_view gres_conf = {},
                         std::string_view topology_conf = {}, const NodeFileTexts& more = {});

}  // namespace allot::config
