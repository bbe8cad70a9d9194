#pragma once

#include <memory>
#include <string>

#include "base/ids.h"
#include "base/result.h"
#include "store/location.h"

namespace allot::pb {
class EventQuery;
}

namespace allot::store {

class EventFilter;

// Reads events from the commit log, on connections of its own. It opens nothing until it is first asked, and
// writes nothing. One thread at a time may use it.
class EventFeed {
 public:
  struct Page {
    std::string encoded;  // An EventPage.
    std::string cursor;
    bool is_news = true;  // If not, it has no event and no more follows: the asker may as well wait.
  };

  // It keeps the events of `most_bytes` of commits, which by default is what the log does.
  explicit EventFeed(Location location, std::size_t most_bytes = std::size_t{96} << 20);
  ~EventFeed();

  // Shows nothing after `latest`, which must be durable. If the store cannot be read the fault is `busy`, and
  // the next call begins anew. `filter` is the query's.
  Result<Page> read(const pb::EventQuery& query, const EventFilter& filter, CommitNumber latest);

 private:
  class Reader;

  Location location_;
  std::size_t most_bytes_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace allot::store
