#pragma once

#include <cstdint>
#include <optional>

#include "cli/client.h"

namespace allot::cli::session {

// A standing Watch, on a connection of its own, which is renewed whatever restarts. What it holds is ended
// when it is destroyed.
class Lease {
 public:
  struct Terms {
    std::uint32_t job_id = 0;
    bool holds_job = false;
    std::optional<std::uint32_t> step;
  };

  Lease(Terms terms, Client client);

  void prepare(Poller& poller) const;
  void advance();

  // The controller's latest word, once. A job that it has forgotten counts as cancelled.
  std::optional<pb::Watched> take_news() { return std::exchange(news_, std::nullopt); }

  // Asks, and waits briefly, for a word that may not have come yet.
  void refresh();

 private:
  pb::Request watch(pb::Watch::Until until) const;

  Terms terms_;
  Client client_;
  std::uint32_t known_losses_ = 0;
  Deadline renew_at_ = kNoDeadline;
  std::optional<pb::Watched> news_;
};

// The state of the first component that is ending or has ended.
std::optional<pb::JobState> job_ending(const pb::Watched& watched);

}  // namespace allot::cli::session
