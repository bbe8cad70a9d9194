#pragma once

#include <functional>
#include <vector>

#include "api/shape.h"
#include "cli/slurm/view/job_view.h"

namespace allot::api::slurm {

// Jobs of the queue. They are asked for, written and forgotten a page at a time.
struct Jobs {
  model::Asker& controller;
  pb::JobQuery query;                  // Its filter, and whether it takes in hidden partitions.
  bool must_exist = false;             // It is an error if no job has an id that the filter names.
  std::vector<pb::JobSelector> steps;  // For kStepsReply. Empty: all.
  std::function<bool(const cli::view::JobView&)> keeps;  // A further filter, if any.
};

extern const Shape<cli::view::JobView> kJobInfo;

extern const Shape<Jobs> kJobsReply;
extern const Shape<Jobs> kJobStatesReply;  // Their ids and states alone, which costs far less.
extern const Shape<Jobs> kStepsReply;

}  // namespace allot::api::slurm
