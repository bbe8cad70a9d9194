// The input is a commit as the log holds it. If it decodes it survives encoding, and a core takes each of its
// records or refuses it. It is also a text on its way to PostgreSQL.

#include <zstd.h>

#include "base/limits.h"
#include "core/core.h"
#include "fuzz.h"
#include "store/commit_codec.h"
#include "store/postgres.h"
#include "wire_mutator.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string fit = store::sql::fit_for_postgres(fuzz::as_text(data, size));
  ALLOT_ASSERT(fit.find('\0') == std::string::npos && store::sql::fit_for_postgres(fit) == fit);

  pb::Commit commit;
  if (commit.ParseFromArray(data, static_cast<int>(size))) {  // Up to 2 GiB is lawful, but slow.
    const auto claimed = ZSTD_getFrameContentSize(commit.packed().data(), commit.packed().size());
    if (claimed > limits::kMiB && claimed <= INT32_MAX) return 0;
  }
  if (!store::decode_commit(fuzz::as_text(data, size), commit)) return 0;

  commit.clear_packed();
  pb::Commit again;
  ALLOT_ASSERT(store::decode_commit(store::encode_commit(commit).body, again));
  ALLOT_ASSERT(again.SerializeAsString() == commit.SerializeAsString());

  // As in the store, each is there once, and they come in order.
  std::map<std::pair<pb::Change::Kind, std::uint64_t>, std::string> records;
  for (const pb::Change& change : commit.changes()) records[{change.kind(), change.key()}] = change.value();
  core::Core core({});
  for (const auto& [place, value] : records) {
    if (!core.restore(place.first, place.second, value)) break;
  }
  return 0;
}
