#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "store/location.h"

namespace allot::store {

// Which of a cluster's controllers leads. The lease is a row in PostgreSQL, in which the leader counts up.
// Another takes it once the count has stood still for `time` on its own monotonic clock, or at once if the
// leader's connection has closed. Time only decides when to try: the epoch is what shuts the old leader out.
//
// One thread at a time may use it.
class Lease {
 public:
  struct Terms {
    std::string uri;
    std::string cluster;
    std::string controller;  // This one's name.
    std::uint16_t port = 0;
    Duration time{3000};
    bool is_local = false;  // `allot up` started it.
  };

  struct Sibling {
    std::string name;
    std::string leader;  // Empty while it has none.
    std::uint16_t port = 0;
    Epoch epoch{};
    bool is_private = true;  // Its PrivateData hides some of its history.
  };

  struct Standby {
    std::string name;
    std::size_t agents = 0;  // That it hears from.
  };

  // What the leader knows of the others.
  struct Roll {
    std::vector<Standby> standbys;
    std::vector<Sibling> siblings;  // By name.
  };

  struct Sighting {
    std::string leader;
    bool is_ours = false;  // It has just been taken. The old leader's connections are gone.
  };

  static Result<Lease> make(Terms terms);

  // For a standby, several times in each `time`. It takes the lease if that is due.
  Result<Sighting> look(std::size_t agents = 0);

  // For the leader, as often. After a failure it is a standby.
  Result<Roll> renew(bool is_private);

  // Another may take it at once. With a successor, the rest wait their `time`.
  Result<> resign(const std::string& successor = {});

  // The server that answered last. It may be written if this controller leads.
  Location location(std::string directory, std::stop_token stop = {});

 private:
  using Clock = std::chrono::steady_clock;

  Lease(Terms terms, sql::Server server);
  Result<> check_is_for_trials();
  Result<Sighting> try_to_take();
  Result<bool> claim(Epoch seen, std::int64_t beat);
  Result<> evict_writers();
  Result<Roll> call_roll();

  Terms terms_;
  sql::Server server_;
  sql::Database database_;
  bool is_founded_ = false;
  Epoch epoch_{};  // The last that this controller held.
  std::pair<Epoch, std::int64_t> last_seen_{Epoch{}, -1};
  Clock::time_point unchanged_since_;
  Clock::time_point next_presence_;
};

}  // namespace allot::store
