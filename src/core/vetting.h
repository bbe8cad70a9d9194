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

struct Application {
  bool is_held = false;  // As in Slurm, it may then ask for more than any node has, and be changed later.
  std::uint32_t tasks = 1;
  const sched::Enrolment* enrolment = nullptr;  // Of a job that is being changed.
};

// Fills in the default partition, account and QOS, the party and the sizing. Drops, with a warning, the
// partitions that the job may not enter.
Result<Vetted> vet(State& state, const Actor& actor, const Application& application,
                   pb::Submission& submission);

}  // namespace allot::core
