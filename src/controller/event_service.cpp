#include "controller/event_service.h"

#include <algorithm>

#include "model/events/query.h"
#include "store/events/filter.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostEventListeners = 8192;
constexpr std::size_t kMostEventListenersOfAUser = 1024;

// However fast commits come, a listener costs the loop at most one request in this time.
constexpr Duration kPauseBetweenRounds{10};

// A new feed reads the whole log, so one is kept for a while in case somebody else comes.
constexpr std::chrono::minutes kFeedLinger{5};

}  // namespace

struct EventService::Listener {
  Uid user{};
  pb::EventQuery query;
  Clock::time_point deadline;
  Answer answer;
  Result<store::EventFeed::Page> page;       // Of the last round.
  std::optional<store::EventFilter> filter;  // Made in its first round, off the loop.
};

EventService::EventService(net::EventLoop& loop) : timer_(loop), reading_(loop, "events") {}

void EventService::use(std::optional<store::Location> location) {
  location_ = std::move(location);
  latest_ = {};
  rest();
  for (const auto& listener : std::exchange(waiting_, {})) finish(*listener, fail(Fault::busy));
}

void EventService::committed(CommitNumber number) {
  latest_ = number;
  if (count_ > 0 && !std::exchange(has_work_, true)) plan_round();
}

void EventService::query(Uid user, const std::string& encoded, Answer answer) {
  if (!location_ || latest_ == CommitNumber{}) return answer(fail(Fault::busy));
  const auto own = counts_.find(user);
  if (count_ >= kMostEventListeners || (own != counts_.end() && own->second >= kMostEventListenersOfAUser))
    return answer(fail(Fault::busy, "too many are listening for events"));
  pb::EventQuery query;
  if (!query.ParseFromString(encoded)) return answer(fail("the request cannot be decoded"));
  const auto deadline = Clock::now() + std::min(Duration{query.wait_ms()}, model::kLongestEventWait);
  waiting_.push_back(
      std::make_shared<Listener>(Listener{user, std::move(query), deadline, std::move(answer)}));
  ++counts_[user];
  ++count_;
  if (!std::exchange(has_work_, true)) plan_round();
}

void EventService::plan_round() {
  if (is_in_round_) return;
  if (waiting_.empty()) {
    has_work_ = false;
    return timer_.start(kFeedLinger, [this] { rest(); });
  }
  Clock::time_point due = last_round_ + kPauseBetweenRounds;
  if (!has_work_) due = std::max(due, std::ranges::min(waiting_, {}, &Listener::deadline)->deadline);
  timer_.start(std::max(std::chrono::ceil<Duration>(due - Clock::now()), Duration{0}),
               [this] { begin_round(); });
}

void EventService::begin_round() {
  has_work_ = false;
  if (!location_ || waiting_.empty()) return;
  if (!feed_) feed_ = std::make_shared<store::EventFeed>(*location_);
  is_in_round_ = true;
  reading_.run(
      [feed = feed_, latest = latest_, listeners = std::exchange(waiting_, {})] {
        std::optional<Error> outage;  // The store is tried once in a round, and not for each listener.
        for (const auto& each : listeners) {
          const store::EventFilter& filter = each->filter ? *each->filter : each->filter.emplace(each->query);
          each->page = outage ? Failed(*outage) : feed->read(each->query, filter, latest);
          if (!each->page && each->page.error().fault == Fault::busy) outage = each->page.error();
        }
        return listeners;
      },
      [this, feed = std::weak_ptr(feed_)](const Listeners& tried) {
        end_round(tried, feed_ && feed.lock() == feed_);
      });
}

void EventService::end_round(const Listeners& tried, bool is_of_this_store) {
  last_round_ = Clock::now();
  for (const auto& listener : tried) {
    Result<store::EventFeed::Page>& page = listener->page;
    if (!is_of_this_store || !page) {
      finish(*listener, is_of_this_store ? Failed(page.error()) : fail(Fault::busy));
    } else if (page->is_news || listener->deadline <= last_round_) {
      pb::Reply reply;
      reply.set_event_page(std::move(page->encoded));
      finish(*listener, std::move(reply));
    } else {
      listener->query.set_cursor(page->cursor);
      waiting_.push_back(listener);
    }
  }
  is_in_round_ = false;
  plan_round();
}

void EventService::finish(const Listener& listener, Result<pb::Reply> outcome) {
  --count_;
  if (--counts_.at(listener.user) == 0) counts_.erase(listener.user);
  listener.answer(std::move(outcome));
}

void EventService::rest() {
  if (feed_) reading_.push([old = std::exchange(feed_, nullptr)] {});  // Freeing it takes a while.
}

}  // namespace allot::controller
