#pragma once

#include <functional>
#include <span>

#include "model/asker.h"

namespace allot::cli::follow {

using TakeJob = std::function<void(const pb::JobRecord&, const pb::Submission&)>;

// Visits the latest attempt at each job or task that the selectors name, in the queue or else in history.
// A selector that names nothing is no error.
Result<> survey_jobs(model::Asker& controller, std::span<const pb::JobSelector> selectors,
                     const TakeJob& take);

// Visits the last attempt that started, of each of these jobs that history has one for.
Result<> survey_last_starts(model::Asker& controller, std::span<const pb::JobRecord> jobs,
                            const TakeJob& take);

Failed no_such_job(const pb::JobSelector& selector);

}  // namespace allot::cli::follow
