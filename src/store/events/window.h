#pragma once

#include <deque>
#include <optional>
#include <set>

#include "store/events/cursor.h"
#include "store/events/sifter.h"

namespace allot::store {

// The events of the newest commits, decoded and encoded once for all who ask.
class EventWindow {
 public:
  struct Owner {
    std::uint32_t uid = 0;
    std::string user;
    std::string account;  // In lower case.

    auto operator<=>(const Owner&) const = default;
  };

  struct Entry {
    std::uint64_t commit = 0;
    std::uint32_t changes = 0;
    pb::Event::Kind kind{};
    std::uint32_t job_id = 0;
    std::uint32_t group_id = 0;    // Its array's, or its heterogeneous job's.
    const Owner* owner = nullptr;  // Of a job, if that is known.
    std::string page;              // An EventPage of this event alone, so that pages are made by appending.
  };

  // It reads the whole log, to know each record's past, but keeps no commit before `first`, and only as many
  // as come to `most_bytes`.
  EventWindow(sql::Database& state, sql::Database& history, std::uint64_t first, std::size_t most_bytes)
      : state_(state), history_(history), first_(first), most_bytes_(most_bytes) {}

  // After a failure the window must be dropped.
  Result<> catch_up(std::uint64_t latest);

  std::uint64_t first_wanted() const { return first_; }
  std::optional<EventCursor> end_of(std::uint64_t commit) const;  // If that is kept.
  std::optional<EventCursor> beginning() const;
  const std::deque<Entry>& entries() const { return entries_; }

 private:
  struct Kept {
    EventCursor end;
    std::size_t bytes = 0;
  };

  Result<std::vector<std::string>> read_bodies(std::uint64_t latest);
  Result<> take_in(const pb::Commit& commit, std::size_t bytes);
  void add(const EventCursor& cursor, pb::Event& event);

  sql::Database& state_;
  sql::Database& history_;
  std::uint64_t first_;
  std::size_t most_bytes_;

  std::optional<EventSifter> sifter_;
  std::uint64_t through_ = 0;
  std::deque<Kept> commits_;  // With no gap.
  std::size_t bytes_ = 0;
  std::deque<Entry> entries_;
  std::set<Owner> owners_;
};

EventCursor end_of_commit(const pb::Commit& commit);

}  // namespace allot::store
