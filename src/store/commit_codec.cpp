#include "store/commit_codec.h"

#include <zstd.h>

#include <climits>

namespace allot::store {
namespace {

constexpr std::size_t kLeastPackedBytes = 32'768;
constexpr int kCompressionLevel = -1;  // Without entropy coding, which would double the time.

Failed damaged_commit() { return fail("the state is damaged: a commit in state.db cannot be decoded"); }

}  // namespace

EncodedCommit encode_commit(const pb::Commit& commit) {
  std::string plain = commit.SerializeAsString();
  const std::size_t plain_bytes = plain.size();
  // Padding is there to take up room.
  if (plain_bytes < kLeastPackedBytes || !commit.padding().empty()) return {std::move(plain), plain_bytes};

  pb::Commit wrapper;
  std::string& frame = *wrapper.mutable_packed();
  frame.resize(plain_bytes);
  const std::size_t packed_bytes =
      ZSTD_compress(frame.data(), frame.size(), plain.data(), plain_bytes, kCompressionLevel);
  if (ZSTD_isError(packed_bytes) != 0) return {std::move(plain), plain_bytes};  // It would have grown.
  frame.resize(packed_bytes);
  return {wrapper.SerializeAsString(), plain_bytes};
}

Result<std::size_t> decode_commit(std::string_view body, pb::Commit& commit) {
  if (!commit.ParseFromArray(body.data(), static_cast<int>(body.size()))) return damaged_commit();
  if (!commit.has_packed()) return body.size();

  const std::string& frame = commit.packed();
  const std::uint64_t plain_bytes = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (plain_bytes > INT_MAX) return damaged_commit();  // Protobuf's limit. Zstandard's errors lie beyond it.
  constexpr std::size_t kLeastBytesInABlock = 4;       // So that a damaged size is not allocated.
  if (plain_bytes > frame.size() / kLeastBytesInABlock * ZSTD_BLOCKSIZE_MAX) return damaged_commit();
  std::string plain(plain_bytes, '\0');
  if (ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size()) != plain_bytes ||
      !commit.ParseFromString(plain)) {
    return damaged_commit();
  }
  return plain.size();
}

}  // namespace allot::store
