#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "mpi.pb.h"

namespace allot::mpi {

// PMI_process_mapping, which tells a rank who shares its node: `(vector,(FIRST NODE,NODES,RANKS ON
// EACH),...)`. Each slot counts as a node. Nothing if it cannot be said in `limit` bytes.
std::optional<std::string> process_mapping(const pb::MpiSetup& setup, std::size_t limit);

}  // namespace allot::mpi
