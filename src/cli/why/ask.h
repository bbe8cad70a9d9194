#pragma once

#include "cli/why/story.h"
#include "model/asker.h"

// Asks the controller about the present, and history about what has left the queue.
namespace allot::cli::why {

Result<Story> story_of_job(model::Asker& client, std::string_view name);  // 12, 12_3 or 12+1
Result<Story> story_of_idleness(model::Asker& client);

}  // namespace allot::cli::why
