#include "base/hostlist.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/name_run.h"
#include "base/text.h"

namespace allot {
namespace {

using testing::HasSubstr;

std::string expanded(std::string_view list) {
  const auto names = expand_hostlist(list);
  return names ? join(*names, " ") : names.error().message;
}

TEST(HostList, ExpandsInTheOrderWritten) {
  EXPECT_EQ(expanded("a[008-010],b7 z"), "a008 a009 a010 b7 z");
  EXPECT_EQ(expanded("r[1-2]n[9-10]x"), "r1n9x r1n10x r2n9x r2n10x");
  EXPECT_EQ(expanded("a0[1-2,5],,a01"), "a01 a02 a05 a01");
  EXPECT_EQ(expanded(""), "");
}

TEST(HostList, NamesWhatIsWrong) {
  EXPECT_THAT(expanded("a[1-2"), HasSubstr("brackets"));
  EXPECT_THAT(expanded("a1]"), HasSubstr("brackets"));
  EXPECT_THAT(expanded("a[5-1]"), HasSubstr("\"5-1\" is not a number or a rising range"));
  EXPECT_THAT(expanded("a[1-9999]b[1-9999]c[1-99999999999]"), HasSubstr("limit of 1000000 names"));
  EXPECT_THAT(expanded(std::string(300, 'a')), HasSubstr("limit of 255 bytes"));
}

TEST(HostList, FoldsNeighbours) {
  EXPECT_EQ(fold_hostlist({"n3", "n1", "n2", "login", "c09", "c10", "d1"}), "n[3,1-2],login,c[09-10],d1");
  EXPECT_EQ(fold_sorted_hostlist({"n10", "a", "n9", "n9"}), "a,n[9-10]");
}

TEST(HostList, ARangeKeepsTheWidthOfItsFirstName) {
  EXPECT_EQ(fold_hostlist({"n099", "n100", "n0101", "n9", "n10", "n011", "7", "8"}),
            "n[099-100,0101,9-10,011],[7-8]");
}

TEST(HostList, RunsFoldAsTheirNamesDo) {
  EXPECT_TRUE(rc::check([] {
    HostFolder folder;
    std::vector<std::string> names;
    std::uint64_t next = *rc::gen::element(0, 7, 95);
    for (int runs = *rc::gen::inRange(0, 8); runs > 0; --runs) {
      const NameRun run{*rc::gen::element<std::string_view>("n", "n", "m"), next + *rc::gen::inRange(0, 2),
                        *rc::gen::element(1U, 2U, 3U), *rc::gen::inRange(1U, 5U)};
      folder.add(run);
      for (std::uint32_t place = 0; place < run.count; ++place) names.push_back(run.name(place));
      next = run.first + run.count;
    }
    RC_ASSERT(std::move(folder).finish() == fold_hostlist(names));
  }));
}

TEST(HostList, FoldingLosesNothing) {
  EXPECT_TRUE(rc::check([] {
    const auto name = rc::gen::nonEmpty(
        rc::gen::resize(4, rc::gen::container<std::string>(rc::gen::element('n', '0', '1', '9'))));
    const auto names = *rc::gen::container<std::vector<std::string>>(name);
    RC_ASSERT(expand_hostlist(fold_hostlist(names)).value() == names);
  }));
}

}  // namespace
}  // namespace allot
