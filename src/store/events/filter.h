#pragma once

#include <map>
#include <set>

#include "store/events/window.h"

namespace allot::store {

// A query's kinds, jobs, users and visibility. The query must outlive it.
class EventFilter {
 public:
  explicit EventFilter(const pb::EventQuery& query);

  bool admits(const EventWindow::Entry& entry) const;

 private:
  bool admits_owner(const EventWindow::Owner* owner) const;
  bool admits_job(const EventWindow::Entry& entry, std::uint32_t id) const;

  const pb::EventQuery& query_;
  std::set<pb::Event::Kind> kinds_;
  std::multimap<std::uint32_t, const pb::JobSelector*> jobs_;
  std::set<std::string_view> users_, visible_accounts_;
  std::set<std::uint32_t> uids_;
};

}  // namespace allot::store
