#pragma once

#include "core/state.h"

// The checks that a request passes at submission, and again when it is updated.
namespace allot::core {

// Bounds on its text and numbers, whatever the cluster is like.
Result<> check_form(const pb::JobRequest& request);

bool is_closed_to(const pb::Partition& partition, const Actor& actor);

struct Vetted {
  std::vector<std::shared_ptr<sched::Shape>> shapes;  // The likeliest to run comes first.
  std::vector<std::string> warnings;
};

// Fills in the default partition, and drops with a warning those that the job may not enter. As in Slurm, a
// held job may ask for more than any node has, since it may be changed before it is released.
Result<Vetted> vet(State& state, const Actor& actor, Uid owner, bool is_held, pb::JobRequest& request);

}  // namespace allot::core
