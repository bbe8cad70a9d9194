#pragma once

#include <cstdlib>
#include <filesystem>

#include "store/commit_log.h"
#include "store/history.h"

namespace allot::fuzz {

// Its files are removed at once, and last while it has them open.
inline std::unique_ptr<store::HistoryReader> open_empty_history() {
  std::string directory = std::filesystem::temp_directory_path() / "allot-fuzz-XXXXXX";
  ALLOT_ASSERT(mkdtemp(directory.data()) != nullptr);
  ALLOT_ASSERT(store::CommitLog::open(directory) && store::HistoryWriter::open(directory));
  auto reader = store::HistoryReader::open(directory).value();
  std::filesystem::remove_all(directory);
  return reader;
}

}  // namespace allot::fuzz
