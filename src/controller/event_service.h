#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "client.pb.h"
#include "controller/worker.h"
#include "store/events/feed.h"

namespace allot::controller {

// Holds queries for events until they have an answer. All of them are tried together, in rounds on a thread
// of their own, so the loop only hands over requests and replies. While none waits, a commit costs one
// comparison.
class EventService {
 public:
  using Answer = std::function<void(Result<pb::Reply>)>;

  explicit EventService(net::EventLoop& loop);

  // In place of any store before it. With none, as on a standby, queries fail.
  void use(std::optional<store::Location> location);

  void committed(CommitNumber number);

  // Takes an EventQuery that has been narrowed to what its user may see.
  void query(Uid user, const std::string& encoded, Answer answer);

 private:
  using Clock = std::chrono::steady_clock;
  struct Listener;
  using Listeners = std::vector<std::shared_ptr<Listener>>;

  void plan_round();
  void begin_round();
  void end_round(const Listeners& tried, bool is_of_this_store);
  void finish(const Listener& listener, Result<pb::Reply> outcome);
  void rest();

  std::optional<store::Location> location_;
  std::shared_ptr<store::EventFeed> feed_;  // While somebody listens, and for a while after.
  CommitNumber latest_{};
  Listeners waiting_;
  std::map<Uid, std::size_t> counts_;  // Of each user's listeners, those in a round included.
  std::size_t count_ = 0;
  bool has_work_ = false;  // A commit or a query has come since the last round began.
  bool is_in_round_ = false;
  Clock::time_point last_round_;
  net::Timer timer_;
  Worker reading_;
};

}  // namespace allot::controller
