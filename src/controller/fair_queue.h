#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <list>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/limits.h"

namespace allot::controller {

using Nanos = std::chrono::nanoseconds;

struct FairQueuePolicy {
  std::size_t most_bytes = 256 * limits::kMiB;
  std::size_t least_bytes = 4096;  // That a request counts for.

  // How far ahead of the busy users one who has been idle may start.
  Nanos head_start = std::chrono::milliseconds{5};

  // A user's reads get one part in `read_share` of the time, while several of them wait. What is unused may
  // be saved for `read_memory`. A lone read never waits, and runs up a debt of at most `read_debt`.
  int read_share = 8;
  Nanos read_memory = std::chrono::milliseconds{400};
  Nanos read_debt = std::chrono::milliseconds{50};

  Nanos retry_blocked = std::chrono::milliseconds{1};
  std::size_t idle_users = 4096;  // At least so many are remembered.
};

// Requests that await the event loop. The user who has had the least of its time lately goes first. One
// user's requests keep their order, except that a read which is paced or blocked may be overtaken.
// It reads no clock: it is told the time, and what each request cost.
template <typename Request>
class FairQueue {
 public:
  struct Arrival {
    Uid user{};
    std::size_t bytes = 0;
    bool is_read = false;
  };

  explicit FairQueue(const FairQueuePolicy& policy = {}) : policy_(policy) {}

  // While that leaves too much queued, `turn_away` gets the newest request of the user who has the most.
  void push(const Arrival& arrival, Request request, const auto& turn_away) {
    if (users_.size() > policy_.idle_users + (2 * kept_users_)) forget_idle_users();
    User& user = users_[arrival.user];
    const std::size_t weight = std::max(arrival.bytes, policy_.least_bytes);
    (arrival.is_read ? user.reads : user.others).push_back({std::move(request), ++last_number_, weight});
    if (user.bytes == 0) ++waiting_users_;
    user.bytes += weight;
    bytes_ += weight;
    ++size_;
    make_ready(user);
    while (bytes_ > policy_.most_bytes) turn_away(take_newest(heaviest(user)));
  }

  // Gives one request to `serve`, which returns the time that it took and must not touch the queue. A read
  // is passed over while `is_blocked` says so. Returns false if none may be served before next_wake().
  bool serve_next(Nanos now, const auto& is_blocked, const auto& serve) {
    if (wake_ && now >= *wake_) wake_sleepers();
    while (!ready_.empty()) {
      User& user = take_ready();
      const auto read = choose_read(user, now, is_blocked);
      const bool is_read = read != user.reads.end();
      if (!is_read && user.others.empty()) continue;
      floor_ = std::max(floor_, user.spent);
      const Nanos cost =
          serve(is_read ? take(user, user.reads, read) : take(user, user.others, user.others.begin()));
      user.spent += cost;
      if (is_read) {
        user.reads_due = std::clamp(user.reads_due, now - policy_.read_memory, now + policy_.read_debt) +
                         cost * policy_.read_share;
      }
      if (user.bytes > 0) make_ready(user);
      return true;
    }
    return false;
  }

  std::optional<Nanos> next_wake() const { return wake_; }

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return bytes_; }
  std::size_t waiting_users() const { return waiting_users_; }

 private:
  struct Entry {
    Request request;
    std::uint64_t number;  // In order of arrival.
    std::size_t weight;
  };
  using Lane = std::list<Entry>;

  struct User {
    Lane reads, others;
    std::size_t bytes = 0;
    Nanos spent = Nanos::min();  // On the scale of `floor_`.
    Nanos reads_due = Nanos::min();
    bool is_ready = false;   // It is in `ready_`...
    bool is_asleep = false;  // ...or in `sleepers_`. One who has requests is in either or both.
  };

  struct Place {
    Nanos spent;
    std::uint64_t number;
    User* user;

    // The heap's top is its greatest.
    friend bool operator<(const Place& a, const Place& b) {
      return std::tie(a.spent, a.number) > std::tie(b.spent, b.number);
    }
  };

  void make_ready(User& user) {
    if (std::exchange(user.is_ready, true)) return;
    user.spent = std::max(user.spent, floor_ - policy_.head_start);
    ready_.push_back({user.spent, ++last_number_, &user});
    std::push_heap(ready_.begin(), ready_.end());
  }

  User& take_ready() {
    std::pop_heap(ready_.begin(), ready_.end());
    User& user = *ready_.back().user;
    ready_.pop_back();
    user.is_ready = false;
    return user;
  }

  // The read that comes before all of the user's other requests and may be served now. If there is none
  // and nothing else to serve, the user sleeps.
  typename Lane::iterator choose_read(User& user, Nanos now, const auto& is_blocked) {
    const bool is_paced = user.reads.size() > 1 && user.reads_due > now;
    constexpr int kMostOvertaken = 256;
    int left = is_paced ? 0 : kMostOvertaken;
    for (auto read = user.reads.begin(); left > 0 && read != user.reads.end(); ++read, --left) {
      if (!user.others.empty() && user.others.front().number < read->number) break;
      if (!is_blocked(read->request)) return read;
    }
    if (user.others.empty() && !user.reads.empty())
      sleep(user, is_paced ? user.reads_due : now + policy_.retry_blocked);
    return user.reads.end();
  }

  void sleep(User& user, Nanos until) {
    wake_ = std::min(wake_.value_or(until), until);
    if (!std::exchange(user.is_asleep, true)) sleepers_.push_back(&user);
  }

  // Those whose time has not come go back to sleep.
  void wake_sleepers() {
    for (User* user : sleepers_) {
      user->is_asleep = false;
      make_ready(*user);
    }
    sleepers_.clear();
    wake_.reset();
  }

  Request take(User& user, Lane& lane, typename Lane::iterator entry) {
    user.bytes -= entry->weight;
    bytes_ -= entry->weight;
    --size_;
    if (user.bytes == 0) --waiting_users_;
    Request request = std::move(entry->request);
    lane.erase(entry);
    return request;
  }

  Request take_newest(User& user) {
    const auto newest = [](const Lane& lane) { return lane.empty() ? 0 : lane.back().number; };
    Lane& lane = newest(user.reads) > newest(user.others) ? user.reads : user.others;
    return take(user, lane, std::prev(lane.end()));
  }

  // Of equals, the one who has just added a request.
  User& heaviest(User& latest) {
    User* found = &latest;
    if (2 * latest.bytes >= bytes_) return latest;
    for (const Place& place : ready_) found = place.user->bytes > found->bytes ? place.user : found;
    for (User* user : sleepers_) found = user->bytes > found->bytes ? user : found;
    return *found;
  }

  void forget_idle_users() {
    std::erase_if(users_, [](const auto& each) { return !each.second.is_ready && !each.second.is_asleep; });
    kept_users_ = users_.size();
  }

  FairQueuePolicy policy_;
  std::unordered_map<Uid, User> users_;
  std::vector<Place> ready_;  // A heap.
  std::vector<User*> sleepers_;
  std::optional<Nanos> wake_;
  Nanos floor_{0};  // The most that any user had spent when it was chosen.
  std::uint64_t last_number_ = 0;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  std::size_t waiting_users_ = 0;
  std::size_t kept_users_ = 0;
};

}  // namespace allot::controller
