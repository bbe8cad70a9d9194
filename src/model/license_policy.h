#pragma once

namespace allot::model {

// The settings that bear on remote licences.
struct LicensePolicy {
  bool all_absolute = false;   // AllResourcesAbsolute
  bool preserve_case = false;  // Parameters=PreserveCaseResource
  bool fuzzy_match = false;    // LicenseParameters=RemoteFuzzyMatch
};

}  // namespace allot::model
