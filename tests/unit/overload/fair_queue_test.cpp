#include "controller/fair_queue.h"

#include <map>
#include <random>
#include <set>

#include <gtest/gtest.h>

namespace allot::controller {
namespace {

using namespace std::chrono_literals;

struct Errand {
  std::uint32_t user = 0;
  Nanos cost = 10us;
  bool is_read = false;
  std::size_t bytes = 1;
  int link = 0;
  int id = 0;
};

// The queue on a clock that only service and sleep move.
struct Desk {
  explicit Desk(const FairQueuePolicy& policy = {}) : queue(policy) {}

  int push(Errand errand) {
    errand.id = ++last_id;
    queue.push({Uid{errand.user}, errand.bytes, errand.is_read}, errand,
               [&](const Errand& newest) { turned_away.push_back(newest); });
    return errand.id;
  }

  std::optional<Errand> try_serve() {
    std::optional<Errand> served;
    const auto is_blocked = [&](const Errand& read) { return full_links.contains(read.link); };
    queue.serve_next(now, is_blocked, [&](const Errand& errand) { return served.emplace(errand).cost; });
    if (served) now += served->cost;
    return served;
  }

  Errand serve() {
    for (;; now = queue.next_wake().value()) {
      if (const auto served = try_serve()) return *served;
    }
  }

  // Each client asks again as soon as it is answered. Returns the time that each user got.
  std::map<std::uint32_t, Nanos> loop_for(Nanos span) {
    std::map<std::uint32_t, Nanos> got;
    for (const Nanos end = now + span; now < end;) {
      const Errand errand = serve();
      got[errand.user] += errand.cost;
      push(errand);
    }
    return got;
  }

  FairQueue<Errand> queue;
  Nanos now = 1h;
  int last_id = 0;
  std::set<int> full_links;
  std::vector<Errand> turned_away;
};

TEST(FairQueue, SharesTimeEquallyWhateverTheNumberAndCostOfRequests) {
  Desk desk;
  for (int client = 0; client < 500; ++client) desk.push({.user = 1, .cost = 2ms});
  for (int client = 0; client < 50; ++client) desk.push({.user = 2, .cost = 20us});
  desk.push({.user = 3, .cost = 300us});
  const auto got = desk.loop_for(900ms);
  ASSERT_EQ(got.size(), 3U);
  for (const auto& [user, time] : got) EXPECT_LE(std::chrono::abs(time - 300ms), 4ms) << user;
}

TEST(FairQueue, ServesALightUserNextButBanksLittleOfItsIdleness) {
  Desk desk;
  for (std::uint32_t user = 1; user <= 100; ++user) desk.push({.user = user, .cost = 1ms});
  for (int round = 0; round < 5; ++round) {
    desk.loop_for(1s);
    desk.push({.user = 0});
    EXPECT_EQ(desk.serve().user, 0U);
  }
  desk.push({.user = 0, .cost = 1ms});
  EXPECT_LE(desk.loop_for(50ms)[0], FairQueuePolicy{}.head_start + 2ms);
}

TEST(FairQueue, PacesACrowdOfReadsButNotThatUsersChanges) {
  Desk desk;
  for (int client = 0; client < 100; ++client) desk.push({.user = 1, .cost = 2ms, .is_read = true});
  desk.loop_for(1s);
  EXPECT_LE(std::chrono::abs(desk.loop_for(8s)[1] - Nanos{8s} / FairQueuePolicy{}.read_share), 4ms);
  EXPECT_FALSE(desk.try_serve());
  const int change = desk.push({.user = 1});
  EXPECT_EQ(desk.try_serve().value().id, change);
  const int another_users = desk.push({.user = 2, .cost = 2ms, .is_read = true});
  EXPECT_EQ(desk.try_serve().value().id, another_users);
}

TEST(FairQueue, NeverPacesALoneReaderNorHoldsItsPastAgainstItForLong) {
  Desk desk;
  const Errand page{.user = 1, .cost = 2ms, .is_read = true};
  desk.push(page);
  EXPECT_EQ(desk.loop_for(10s)[1], 10s);
  desk.push(page);
  const Nanos before = desk.now;
  desk.serve();
  EXPECT_LT(desk.now - before, 2 * FairQueuePolicy{}.read_debt);
}

TEST(FairQueue, PassesOverOnlyTheReadsThatAreBlocked) {
  Desk desk;
  desk.full_links = {1};
  const int stuck = desk.push({.is_read = true, .link = 1});
  const int elsewhere = desk.push({.is_read = true, .link = 2});
  const int change = desk.push({.link = 1});
  EXPECT_EQ(desk.serve().id, elsewhere);
  EXPECT_EQ(desk.serve().id, change);
  EXPECT_FALSE(desk.try_serve());
  desk.full_links.clear();
  EXPECT_EQ(desk.serve().id, stuck);
}

// What is queued, kept plainly: each user's errands in order of arrival.
struct Ledger {
  void remove(const Errand& errand) {
    ASSERT_EQ(waiting[errand.user].erase(errand.id), 1U) << "it left twice";
    if (waiting[errand.user].empty()) waiting.erase(errand.user);
  }

  std::size_t bytes_of(std::uint32_t user) const {
    std::size_t bytes = 0;
    for (const auto& [id, errand] : waiting.at(user)) bytes += errand.bytes;
    return bytes;
  }

  std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto& [user, errands] : waiting) total += bytes_of(user);
    return total;
  }

  void turn_away(const Errand& errand, std::size_t limit) {
    EXPECT_GT(bytes(), limit);
    EXPECT_EQ(waiting.at(errand.user).rbegin()->first, errand.id) << "it is not the newest";
    for (const auto& [user, errands] : waiting) EXPECT_LE(bytes_of(user), bytes_of(errand.user));
    remove(errand);
  }

  void serve(const Errand& errand, const std::set<int>& full_links) {
    EXPECT_FALSE(errand.is_read && full_links.contains(errand.link));
    for (const auto& [id, earlier] : waiting.at(errand.user)) {
      if (id >= errand.id) break;
      EXPECT_TRUE(earlier.is_read) << "a change was overtaken";
      EXPECT_TRUE(!errand.is_read || full_links.contains(earlier.link)) << "reads were reordered";
    }
    remove(errand);
  }

  void expect_only_reads() const {
    for (const auto& [user, errands] : waiting) {
      for (const auto& [id, errand] : errands) EXPECT_TRUE(errand.is_read) << "the queue idles over a change";
    }
  }

  std::map<std::uint32_t, std::map<int, Errand>> waiting;
};

void play(unsigned seed) {
  constexpr std::size_t kLimit = 400;
  std::mt19937 random(seed);
  const auto below = [&](std::uint32_t bound) { return static_cast<std::uint32_t>(random() % bound); };
  Desk desk({.most_bytes = kLimit, .least_bytes = 1, .read_memory = 5ms, .idle_users = 2});
  Ledger ledger;
  const std::uint32_t users = 1 + below(40);
  const std::uint32_t arrivals_in_ten = 3 + below(5);
  for (int step = 0; step < 1500; ++step) {
    if (below(50) == 0) desk.full_links = {static_cast<int>(below(4))};
    if (below(20) == 0) desk.now += below(20) * 1ms;
    if (below(10) < arrivals_in_ten) {
      Errand errand{.user = below(1 + below(users)),
                    .cost = below(3000) * 1us,
                    .is_read = below(2) == 0,
                    .bytes = 1 + below(below(30) == 0 ? 500 : 20),
                    .link = static_cast<int>(below(3))};
      errand.id = desk.push(errand);
      ledger.waiting[errand.user][errand.id] = errand;
      for (const Errand& refused : std::exchange(desk.turned_away, {})) ledger.turn_away(refused, kLimit);
    } else if (const auto served = desk.try_serve()) {
      ledger.serve(*served, desk.full_links);
    } else {
      ledger.expect_only_reads();
      ASSERT_TRUE(ledger.waiting.empty() || desk.queue.next_wake() > desk.now);
    }
    ASSERT_EQ(desk.queue.bytes(), ledger.bytes());
    ASSERT_LE(desk.queue.bytes(), kLimit);
    ASSERT_EQ(desk.queue.waiting_users(), ledger.waiting.size());
  }
  desk.full_links.clear();
  while (desk.queue.size() > 0) ledger.serve(desk.serve(), {});
  EXPECT_TRUE(ledger.waiting.empty());
}

TEST(FairQueue, ServesOrTurnsAwayEachRequestOnceAndInOrder) {
  for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    play(seed);
  }
}

}  // namespace
}  // namespace allot::controller
