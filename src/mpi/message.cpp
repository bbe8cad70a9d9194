#include "mpi/message.h"

namespace allot::mpi {

std::vector<std::string> cut_into_pieces(pb::MpiMessage message, std::string_view data) {
  std::vector<std::string> frames;
  do {
    const std::string_view piece = data.substr(0, kPieceBytes);
    data.remove_prefix(piece.size());
    message.set_data(piece.data(), piece.size());
    message.set_more(!data.empty());
    frames.push_back(message.SerializeAsString());
  } while (!data.empty());
  return frames;
}

std::string fence_key(const pb::MpiMessage::Fence& fence) {
  std::string key(1, static_cast<char>(fence.purpose()));
  for (const std::uint32_t rank : fence.ranks())
    key.append(reinterpret_cast<const char*>(&rank), sizeof rank);
  return key;
}

}  // namespace allot::mpi
