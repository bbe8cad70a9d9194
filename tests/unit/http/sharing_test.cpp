// What many requests share: dear answers, and the day's load.

#include <atomic>
#include <thread>

#include <gtest/gtest.h>

#include "web/memo.h"
#include "web/trend.h"

namespace allot::web {
namespace {

TEST(Memo, NeverKeepsAFailureOrAnException) {
  Memo memo;
  EXPECT_FALSE(memo.recall("key", []() -> Result<std::string> { return fail("no"); }));
  EXPECT_ANY_THROW((void)memo.recall("key", []() -> Result<std::string> { throw std::bad_alloc(); }));
  EXPECT_EQ(*memo.recall("key", [] { return std::string("yes"); }).value(), "yes");
}

TEST(Memo, HasOneMakerForAKeyAtATime) {
  Memo memo;
  std::atomic<int> makers = 0;
  const auto ask = [&](const std::string& key) {
    for (int round = 0; round < 200; ++round) {
      const auto text = memo.recall(key, [&] {
        EXPECT_EQ(++makers, 1);
        std::this_thread::yield();
        --makers;
        return key;
      });
      EXPECT_EQ(*text.value(), key);
      memo.forget_all();
    }
  };
  std::vector<std::jthread> askers(8);
  for (std::jthread& asker : askers) asker = std::jthread(ask, "key");
}

TEST(Trend, KeepsAnHourFinelyAndADayCoarsely) {
  Trend trend;
  Time now = from_ms(1'900'000'000'000);
  for (int sample = 0; sample < 20'000; ++sample) trend.add({.time = now += Trend::kInterval});
  EXPECT_EQ(trend.last_hour().front().time, now - std::chrono::hours{1} + Trend::kInterval);
  EXPECT_EQ(trend.last_day().size(), 360);
  EXPECT_LT(trend.last_day().front().time, now - std::chrono::hours{23});

  trend.add({.time = now - std::chrono::hours{2}});
  EXPECT_EQ(trend.last_hour().size(), 1);
}

}  // namespace
}  // namespace allot::web
