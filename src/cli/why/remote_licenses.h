#pragma once

#include "cli/why/story.h"

// What a licence server's count adds to an explanation.
namespace allot::cli::why {

// Why the job has no start time, if that is because of licences that are lent outside the cluster.
std::optional<std::string> licenses_lent_out(const pb::Explanation& present);

std::string describe_deficit(const pb::RemoteLicense& remote);  // Completes "3 are held by".
std::string tell_stale_licenses(const Story& story);

}  // namespace allot::cli::why
