#pragma once

#include <functional>
#include <string>

#include "archive.pb.h"
#include "store/history.h"

// Purging old history, archiving it first, and loading an archive back. See docs/archive.md.
//
// Each of these may take minutes, and only one may run at a time. It reads history and handles files on the
// calling thread. It changes history only in short turns, between the writer's own transactions.
namespace allot::store {

struct ArchiveSite {
  using Work = std::function<Result<>()>;

  Location location;
  std::string cluster;
  std::shared_ptr<HistoryWriter> writer;
  std::function<Result<>(const Work&)> take_turn;  // Runs it on the writer's thread, and waits for it.
};

// ArchiveDir, or its default.
std::string archive_folder(const pb::ArchivePolicy& policy, const std::string& directory);

// A record that is to be archived is removed only once its archive is durable. After a failure or a crash,
// another call does what is left.
Result<pb::ArchiveOutcome> purge_history(const ArchiveSite& site, const pb::ArchivePolicy& policy, Time now);

// Adds the records that history lacks. A file that is refused changes nothing.
Result<pb::ArchiveOutcome> load_archive(const ArchiveSite& site, const std::string& path);

}  // namespace allot::store
