#include "controller/histogram.h"

#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace allot::controller {
namespace {

TEST(Histogram, OfNothingIsZero) { EXPECT_EQ(Histogram().percentile(99), 0U); }

TEST(Histogram, RoundsAPercentileUpByAtMostAnEighth) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    Histogram histogram;
    std::vector<std::uint64_t> values(1 + (random() % 300));
    for (std::uint64_t& value : values) {
      value = random() >> (random() % 64);
      histogram.add(value);
    }
    std::ranges::sort(values);
    for (const unsigned percent : {1, 50, 90, 99, 100}) {
      const std::uint64_t exact = values[(((values.size() * percent) + 99) / 100) - 1];
      ASSERT_GE(histogram.percentile(percent), exact) << seed;
      ASSERT_LE(histogram.percentile(percent) - exact, exact / 8) << seed;
    }
    ASSERT_EQ(histogram.percentile(100), values.back()) << seed;
  }
}

}  // namespace
}  // namespace allot::controller
