#pragma once

#include <cstdint>

namespace allot::model {

// How a cluster's own copy of the registry stands to a log of deeds that clusters share.
struct RegistryPlace {
  std::uint64_t origin = 0;  // Names the log that it follows. 0: none.
  std::uint64_t cursor = 0;  // The last deed taken in.
  bool is_empty = false;
};

}  // namespace allot::model
