#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "step.pb.h"
#include "step/errand.h"

// A job's own /tmp and /dev/shm on a node: a mount namespace that one process keeps, and the others join.
namespace allot::step {

bool has_private_folders(const pb::StepOrder& order);

// Starts the keeper, which runs InitScript with `variables` and makes the folders. Those in `needed` stay in
// view even if they lie below a private one. Its first verdict says whether all is ready. If so, it removes
// the folders once it is stopped or left alone, and gives a second.
Result<Errand> keep_private_folders(const pb::StepOrder& order, const std::vector<std::string>& variables,
                                    const std::vector<std::string>& needed);

// The job's namespace. No descriptor if it has none.
Result<Fd> open_private_folders(const pb::StepOrder& order);

// In a child that still has allot-step's rights: gives it the job's own /tmp, if the site asks for that. It
// may change the working directory.
Result<> enter_private_folders(const pb::StepOrder& order);

// Has the folders of jobs whose keepers were killed removed, in the background.
void remove_stale_private_folders(const pb::StepOrder& order);

}  // namespace allot::step
