#pragma once

#include <string>
#include <vector>

#include "api/shape.h"
#include "cli/slurm/sacct/settings.h"
#include "model/asker.h"

// History in Slurm's shapes, for `sacct --json` and /slurmdb. Nothing here reads the process's environment.
namespace allot::cli::sacct {

struct PastJobs {
  model::Asker& controller;
  std::vector<std::string> siblings;  // As fetch_history() takes them.
  Settings& settings;
  pb::HistoryQuery query;
  bool is_sorted =
      false;  // As the table is, which takes holding them all. Otherwise a page is held at a time.
};

extern const api::Shape<PastJobs> kPastJobsReply;

}  // namespace allot::cli::sacct
