#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/text.h"

namespace allot::model {

// Checks the names given with --clusters, and returns those that are neither this cluster's nor `all`.
// It is an error if that is every one of them.
Result<std::vector<std::string_view>> unknown_clusters(const auto& names, std::string_view cluster) {
  std::vector<std::string_view> unknown;
  for (const std::string_view name : names) {
    if (!equals_any_case(name, "all") && !equals_any_case(name, cluster)) unknown.push_back(name);
  }
  if (unknown.empty() || std::cmp_less(unknown.size(), names.size())) return unknown;
  return fail(Fault::invalid_cluster,
              "No cluster '{0:.60}' known by database. '{0:.60}' can't be reached now, or it is an invalid "
              "entry for --cluster. This cluster is '{1}'",
              unknown[0], cluster);
}

}  // namespace allot::model
