#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "client.pb.h"

namespace allot::model {

// 12, 12_3, 12_[1-3,7], 12_* or 12+1.
Result<pb::JobSelector> parse_job_selector(std::string_view text);

// The same, and perhaps a step after it: 12.0, 12_3.batch or 12+1.extern.
Result<pb::JobSelector> parse_selector(std::string_view text);

// Cuts at the commas that stand outside brackets, and drops empty pieces. They point into `text`.
std::vector<std::string_view> split_job_list(std::string_view text);

std::string selector_label(const pb::JobSelector& selector);

pb::Failure to_failure(const Error& error);
Error to_error(const pb::Failure& failure);
pb::Reply failure_reply(const Error& error);

}  // namespace allot::model
