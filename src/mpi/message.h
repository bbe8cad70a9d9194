#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "mpi.pb.h"

namespace allot::mpi {

// The most data that a step's fences may have under way together, and that one answer may hold.
inline constexpr std::size_t kExchangeBytes = 512 * limits::kMiB;
inline constexpr std::size_t kPieceBytes = limits::kMiB / 4;

// The frames that carry `message` with `data`: one, or more if the data is over kPieceBytes.
std::vector<std::string> cut_into_pieces(pb::MpiMessage message, std::string_view data);

// The same for all the messages of one fence.
std::string fence_key(const pb::MpiMessage::Fence& fence);

}  // namespace allot::mpi
