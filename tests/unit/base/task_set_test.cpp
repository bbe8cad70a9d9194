#include "base/task_set.h"

#include <algorithm>
#include <set>

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace allot {
namespace {

TEST(TaskSet, ReadsRangesStepsAndLists) {
  EXPECT_EQ(TaskSet::parse("9,1,3-5,4")->to_string(), "1,3-5,9");
  EXPECT_EQ(TaskSet::parse("0-11:5")->to_string(), "0-10:5");
  EXPECT_EQ(TaskSet::parse("0-999999")->size(), 1'000'000);
  for (const char* bad : {"", "5-1", "one", "1-", "1:2", "1-5:0", "-1", "0-4000001", "1-2-3"}) {
    EXPECT_FALSE(TaskSet::parse(bad)) << bad;
  }
}

TEST(TaskSet, AgreesWithAPlainSet) {
  EXPECT_TRUE(rc::check([] {
    const auto tasks = rc::gen::container<std::vector<std::uint32_t>>(rc::gen::inRange(0U, 40U));
    const auto left = *tasks;
    const auto right = *tasks;
    TaskSet a;
    TaskSet b;
    for (const auto task : left) a = a | TaskSet(task);
    for (const auto task : right) b = b | TaskSet(task);
    for (std::uint32_t task = 0; task < 40; ++task) {
      const bool in_a = std::ranges::count(left, task) > 0;
      const bool in_b = std::ranges::count(right, task) > 0;
      RC_ASSERT((a - b).contains(task) == (in_a && !in_b));
      RC_ASSERT((a & b).contains(task) == (in_a && in_b));
    }
    if (!a.empty()) RC_ASSERT(TaskSet::parse(a.to_string())->to_vector() == a.to_vector());
    for (const auto task : std::set(left.begin(), left.end())) RC_ASSERT(a.pop_first() == task);
    RC_ASSERT(a.empty());
  }));
}

}  // namespace
}  // namespace allot
