#pragma once

#include <functional>
#include <span>
#include <string>

#include "cli/slurm/sacct/settings.h"
#include "model/asker.h"

namespace allot::cli::sacct {

using TakePage = std::function<Result<>(const pb::Reply&)>;

// Asks each sibling in turn, of which an empty name is this cluster, and stops at the first failure. Under
// --whole-hetjob, `settings.jobs` are what they come to on the cluster whose page is being taken.
Result<> fetch_history(model::Asker& controller, std::span<const std::string> siblings, Settings& settings,
                       const pb::HistoryQuery& query, const TakePage& take);

}  // namespace allot::cli::sacct
