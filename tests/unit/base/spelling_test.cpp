// Times, sizes and signals as people type them.

#include <csignal>
#include <cstdlib>

#include <gtest/gtest.h>

#include "base/signals.h"
#include "base/timestamp.h"
#include "base/units.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

TEST(TimeLimit, RoundsUpToMinutes) {
  EXPECT_EQ(parse_time_limit("5"), 5);
  EXPECT_EQ(parse_time_limit("2:30"), 3);
  EXPECT_EQ(parse_time_limit("36:00:00"), 2160);
  EXPECT_EQ(parse_time_limit("2-12"), 3600);
  EXPECT_EQ(parse_time_limit("0-1:30"), 90);
  EXPECT_EQ(parse_time_limit("0:600"), 10);
  EXPECT_EQ(parse_time_limit("infinite"), kUnlimited);
  for (const char* bad : {"", "1h", "1:2:3:4", "1-", "1::2", "4000000000-0"})
    EXPECT_FALSE(parse_time_limit(bad)) << bad;
}

TEST(Duration, HasAShortAndALongForm) {
  EXPECT_EQ(format_short_duration(5min), "5:00");
  EXPECT_EQ(format_short_duration(90min), "1:30:00");
  EXPECT_EQ(format_short_duration(36h), "1-12:00:00");
  EXPECT_EQ(format_long_duration(5min), "00:05:00");
}

TEST(Timestamp, ReadsEveryForm) {
  setenv("TZ", "UTC", 1);
  const Time now = parse_timestamp("2030-06-15T13:00:00", Time{}, Leaning::future).value_or(Time{});
  const auto read = [&](const char* text, Leaning leaning = Leaning::future) -> std::string {
    const auto time = parse_timestamp(text, now, leaning);
    return time ? format_iso_timestamp(*time) : "invalid";
  };
  EXPECT_EQ(read("now+90"), "2030-06-15T13:01:30");
  EXPECT_EQ(read("NOW-1hour"), "2030-06-15T12:00:00");
  EXPECT_EQ(read("now+2days"), "2030-06-17T13:00:00");
  EXPECT_EQ(read("noon"), "2030-06-16T12:00:00");
  EXPECT_EQ(read("noon", Leaning::past), "2030-06-15T12:00:00");
  EXPECT_EQ(read("teatime"), "2030-06-15T16:00:00");
  EXPECT_EQ(read("tomorrow"), "2030-06-16T00:00:00");
  EXPECT_EQ(read("4:30PM"), "2030-06-15T16:30:00");
  EXPECT_EQ(read("0102"), "2031-01-02T00:00:00");
  EXPECT_EQ(read("010231"), "2031-01-02T00:00:00");
  EXPECT_EQ(read("12/01-08:15", Leaning::past), "2029-12-01T08:15:00");
  EXPECT_EQ(read("2037-03-04T05"), "2037-03-04T05:00:00");
  for (const char* bad : {"", "whenever", "now+", "now+1month", "2030-02-30", "25:00"})
    EXPECT_EQ(read(bad), "invalid");
}

TEST(Memory, IsMebibytesUnlessItHasAUnit) {
  EXPECT_EQ(parse_memory("500"), Mebibytes{500});
  EXPECT_EQ(parse_memory("2gb"), Mebibytes{2048});
  EXPECT_EQ(parse_memory("1025K"), Mebibytes{2});
  for (const char* bad : {"", "1.5G", "G", "-1", "1X", "99999999999999999T"})
    EXPECT_FALSE(parse_memory(bad)) << bad;
  EXPECT_EQ(format_memory({1536}), "1536M");
  EXPECT_EQ(format_memory({2048}), "2G");
  EXPECT_EQ(parse_count("2k"), 2048);
}

TEST(Signal, IsNamedOrNumbered) {
  for (const char* name : {"USR1", "SIGUSR1", "usr1", "10"}) EXPECT_EQ(parse_signal(name), SIGUSR1);
  for (const char* bad : {"", "SIG", "LOUD", "-1", "65"}) EXPECT_FALSE(parse_signal(bad)) << bad;
}

}  // namespace
}  // namespace allot
