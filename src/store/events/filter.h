#pragma once

#include <map>
#include <set>

#include "base/task_set.h"
#include "store/events/window.h"

namespace allot::store {

// A query's kinds, jobs, users and visibility, parsed once for all the rounds that it waits.
class EventFilter {
 public:
  explicit EventFilter(const pb::EventQuery& query);

  bool admits(const EventWindow::Entry& entry) const;

 private:
  // What the selectors with one id name between them.
  struct Parts {
    bool is_whole = false;
    TaskSet tasks;
    std::set<std::uint32_t> components;
  };

  bool admits_owner(const EventWindow::Owner* owner) const;
  bool admits_job(const EventWindow::Entry& entry, std::uint32_t id) const;

  std::set<pb::Event::Kind> kinds_;
  std::map<std::uint32_t, Parts> jobs_;
  std::set<std::string> users_;
  std::set<std::uint32_t> uids_;
  bool hides_jobs_;
  std::optional<std::uint32_t> visible_uid_;
  std::set<std::string> visible_accounts_;
};

}  // namespace allot::store
