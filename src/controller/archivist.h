#pragma once

#include <map>

#include "controller/history_service.h"
#include "model/config.h"
#include "store/archive.h"

namespace allot::controller {

// Purges history as it grows old, and carries out `sacctmgr archive`, one thing at a time on its own thread.
class Archivist {
 public:
  Archivist(net::EventLoop& loop, HistoryService& history);

  // With the history that is in use. It then follows the settings, until it is told to rest.
  void work_at(store::Location location, const model::Settings& settings);
  void rest();

  // Purges what is due now, and from then on at the start of each hour, day or month.
  void follow(const model::Settings& settings);

  // The caller has checked that `user` may.
  void obey(const pb::ArchiveCommand& command, const std::string& user, HistoryService::Answer answer);

 private:
  store::ArchiveSite site() const;
  void purge_what_is_due();

  HistoryService& history_;
  store::Location location_;
  std::string cluster_;
  pb::ArchivePolicy policy_;
  std::map<std::string_view, Time> purged_to_;  // The last cutoff reached, by kind of record.
  bool is_purging_ = false;
  bool is_due_again_ = false;
  net::Timer timer_;
  Worker worker_;
};

}  // namespace allot::controller
