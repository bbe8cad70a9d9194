// The input is a HistoryQuery. Whatever it holds, it gets a page or a refusal, and never makes bad SQL.

#include <cstdlib>
#include <filesystem>

#include "fuzz.h"
#include "store/commit_log.h"
#include "store/history.h"

namespace {

using namespace allot;

// Its files are removed at once, and last while it has them open.
std::unique_ptr<store::HistoryReader> open_empty_history() {
  std::string directory = std::filesystem::temp_directory_path() / "allot-fuzz-XXXXXX";
  ALLOT_ASSERT(mkdtemp(directory.data()) != nullptr);
  ALLOT_ASSERT(store::CommitLog::open(directory) && store::HistoryWriter::open(directory));
  auto reader = store::HistoryReader::open(directory).value();
  std::filesystem::remove_all(directory);
  return reader;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto reader = open_empty_history();
  pb::HistoryQuery query;
  if (!query.ParseFromArray(data, static_cast<int>(size))) return 0;
  if (fuzz::may_expand_greatly(query.filter().nodes())) return 0;
  const auto page = reader->query(query, Time{});
  ALLOT_ASSERT(page ? page->jobs().empty() : page.error().message.find("history.db") == std::string::npos);
  return 0;
}
