#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace allot::model {

// A LicenseServer line of allot.conf: the command that reports on that server's pools.
struct LicenseFeed {
  std::string server;
  std::vector<std::string> command;  // An absolute path, then its arguments.
  std::chrono::seconds interval{60};
  std::chrono::seconds timeout{30};

  bool operator==(const LicenseFeed&) const = default;
};

// The settings that bear on remote licences.
struct LicensePolicy {
  bool all_absolute = false;   // AllResourcesAbsolute
  bool preserve_case = false;  // Parameters=PreserveCaseResource
  bool fuzzy_match = false;    // LicenseParameters=RemoteFuzzyMatch
  bool admits_excess = false;  // SchedulerParameters=allow_zero_lic
  std::vector<LicenseFeed> feeds;
};

}  // namespace allot::model
