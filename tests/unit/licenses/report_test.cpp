#include "model/licenses/report.h"

#include <set>

#include <gtest/gtest.h>

#include "base/file.h"
#include "base/text.h"

namespace allot::model {
namespace {

std::string sample(const std::string& name) {
  return read_file(TEST_SOURCE_DIR "/reports/" + name + ".txt", 100'000).value();
}

// The count, or the cause of there being none.
std::string said(std::string_view report, std::string_view feature) {
  const LicensesInUse in_use = LicenseReport::read(report).in_use(feature);
  return in_use ? std::to_string(*in_use) : to_lower(pb::Staleness::Cause_Name(in_use.error().cause));
}

std::string users_of(std::string_view feature, std::string_view used) {
  return fmt::format("Users of {}:  (Total of 9 licenses issued;  Total of {} licenses in use)\n", feature,
                     used);
}

TEST(LicenseReport, ReadsLmstatWithOneServerOfThreeDown) {
  const std::string report = sample("lmstat");
  EXPECT_EQ(said(report, "solver"), "30");
  EXPECT_EQ(said(report, "solver_hpc"), "0");
  EXPECT_EQ(said(report, "mesher"), "1");
  for (const char* feature : {"viewer", "retired", "lapsed", "solve", "ada"})
    EXPECT_EQ(said(report, feature), "missing") << feature;
}

TEST(LicenseReport, ReadsRlmstatAndAddsUpAProductsPools) {
  const std::string report = sample("rlmstat");
  EXPECT_EQ(said(report, "render"), "15");
  EXPECT_EQ(said(report, "paint"), "0");
  EXPECT_EQ(said(report, "player"), "missing");
  EXPECT_EQ(said(report, "pixel"), "missing");
}

TEST(LicenseReport, ReadsUntidyText) {
  for (const auto& [name, feature, count] :
       {std::tuple{"lmstat", "solver", "30"}, {"rlmstat", "render", "15"}}) {
    const std::string report = sample(name);
    EXPECT_EQ(said("\xEF\xBB\xBF" + join(split(report, '\n'), " \r\n\r\n"), feature), count);
    EXPECT_EQ(said(join(split(report, '\n'), "\r"), feature), count);
    EXPECT_EQ(said(join(split(report, ' '), " \t"), feature), count);
    EXPECT_EQ(said(to_upper(report), feature), count);
  }
}

TEST(LicenseReport, NeverReadsANumberThatWasCutShort) {
  for (const auto& [name, feature, counts] :
       {std::tuple{"lmstat", "solver", std::set<std::string>{"30"}}, {"rlmstat", "render", {"12", "15"}}}) {
    const std::string report = sample(name);
    for (std::size_t size = 0; size < report.size(); ++size) {
      const std::string answer = said(report.substr(0, size), feature);
      EXPECT_TRUE(counts.contains(answer) || answer == "missing" || answer == "unreadable") << size;
    }
  }
}

TEST(LicenseReport, IsMissingIfTheServerDidNotAnswer) {
  EXPECT_EQ(said(" \n", "a"), "missing");
  for (const std::string trouble :
       {"Error getting status: Cannot connect to license server system. (-15,570)\n",
        "lmgrd is not running: License server machine is down or not responding.\n",
        "acmed: The desired vendor daemon is down. (-97,121)\n", "Error connecting to \"rlm\" server\n"}) {
    EXPECT_EQ(said(trouble, "a"), "missing");
    EXPECT_EQ(said(trouble + users_of("a", "0"), "a"), "missing");
  }
  EXPECT_EQ(said("x: The desired vendor daemon is down.\ny: UP v11.19\n" + users_of("a", "2"), "a"), "2");
  EXPECT_EQ(said("Users of a:  (Total of 0 licenses issued;  Total of 0 licenses in use)", "a"), "missing");
}

TEST(LicenseReport, IsAmbiguousAboutAFeatureThatItCountsTwice) {
  EXPECT_EQ(said(users_of("a", "2") + users_of("a", "2"), "a"), "ambiguous");
  EXPECT_EQ(said(users_of("a", "2") + users_of("a", "2") + users_of("b", "4"), "b"), "4");
  EXPECT_EQ(said(sample("rlmstat") + sample("rlmstat"), "render"), "ambiguous");
  const std::string cases = users_of("CAD", "1") + users_of("Cad", "2");
  EXPECT_EQ(said(cases, "cad"), "ambiguous");
  EXPECT_EQ(said(cases, "Cad"), "2");
}

TEST(LicenseReport, IsUnreadableIfItIsSomethingElse) {
  EXPECT_EQ(said("0\n", "a"), "unreadable");
  EXPECT_EQ(said(std::string("U\0s\0", 4), "a"), "unreadable");
  for (const char* used : {"-1", "1,234", "1.5", "many", "", "4294967296"})
    EXPECT_EQ(said(users_of("a", used), "a"), "unreadable") << used;
  const std::string pools = "x license pool status on h\na v1.0\n";
  EXPECT_EQ(said(pools + "count: 2000, inuse: 1,234, exp: permanent\n", "a"), "unreadable");
  EXPECT_EQ(said(pools + "b v1.0\ncount: 9, inuse: 4, exp: permanent\n", "a"), "unreadable");
  EXPECT_EQ(said(pools + "b v1.0\ncount: 9, inuse: 4, exp: permanent\n", "b"), "4");
}

}  // namespace
}  // namespace allot::model
