#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cli/slurm/listing/table.h"
#include "cli/terminal.h"

namespace allot::cli::listing {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Thing {
  std::string name;
  int count = 0;
};

constexpr Column<Thing> kThingColumns[] = {
    {{'n', "Name|Title", "NAME"}, [](const Thing& thing) { return thing.name; }},
    {{'c', "Count", "COUNT", 1}, [](const Thing& thing) { return thing.count; }},
    {{'Z', "Host", "HOST", 2}, [](const Thing& thing) { return Cell::hosts(thing.name); }},
    {{0, "Fixed", "FIXED"}, "N/A"},
};

class ListingTest : public testing::Test {
 protected:
  std::string write(const Result<Layout>& layout, const std::vector<Thing>& things,
                    bool heading = true) const {
    std::string text;
    table_.write(layout.value(), things, heading, [&](std::string_view line) { text += line; });
    return text;
  }
  Result<Layout> codes(std::string_view format) const { return parse_codes(format, table_.specs()); }
  Result<Layout> names(std::string_view list) const { return parse_names(list, table_.specs()); }
  std::string sorted(std::string_view order, std::vector<Thing> things) const {
    table_.sort(things, parse_order(order, table_.specs()).value());
    return write(codes("%n%c"), things, false);
  }

  Table<Thing> table_{kThingColumns};
};

TEST_F(ListingTest, SizesPadAndCutHeadingsAndValues) {
  EXPECT_EQ(write(codes("<%6n|%.6n|%2n|%n>"), {{"abc"}}),
            "<NAME  |  NAME|NA|NAME>\n<abc   |   abc|ab|abc>\n");
}

TEST_F(ListingTest, AFittedFieldGrowsToItsLongestValue) {
  EXPECT_EQ(write(codes("%#n|"), {{"a"}}, false), "a        |\n");
  EXPECT_EQ(write(codes("%.#n|"), {{"a"}, {"a-longer-name"}}, false), "            a|\na-longer-name|\n");
}

TEST_F(ListingTest, AnUnknownCodeIsNotedAndPrintedAsItStands) {
  const auto layout = codes("%5q %n %@!");
  EXPECT_THAT(layout->unknown, ElementsAre("q", "@"));
  EXPECT_EQ(write(layout, {{"a"}}, false), "%5q a %@!\n");
}

TEST_F(ListingTest, AllIsEveryCodeInOrder) {
  EXPECT_EQ(write(parse_codes("%all", table_.specs(), " "), {}), "COUNT|NAME|HOST \n");
}

TEST_F(ListingTest, NamedFieldsAreTwentyWideUnlessSized) {
  const auto layout = names("title,COUNT:.3|,bogus,fixed:;,Name:");
  EXPECT_THAT(layout->unknown, ElementsAre("bogus"));
  EXPECT_EQ(write(layout, {{"a", 7}}, false), "a                     7|N/A;a\n");
  EXPECT_EQ(table_.traits(layout->fields), 1U);
}

TEST_F(ListingTest, AHugeSizeIsRefused) {
  EXPECT_THAT(codes("%99999999999999999999999n").error().message, HasSubstr("limit of 65535"));
  EXPECT_FALSE(names("Name:65536"));
}

TEST_F(ListingTest, TextCannotForgeLinesOrBeCutInsideACharacter) {
  EXPECT_EQ(write(codes("%n"), {{"a\nb\x1b[2J\xc2\x9b\x7f"}}, false), "a\\x0ab\\x1b[2J\\xc2\\x9b\\x7f\n");
  EXPECT_EQ(write(codes("%4n|"), {{"café"}}, false), "caf |\n");
  EXPECT_EQ(printable("£ é"), "£ é");
}

TEST_F(ListingTest, SortsNumbersByValueAndKeepsTies) {
  const std::vector<Thing> things{{"b", 10}, {"c", 9}, {"a", 10}};
  EXPECT_EQ(sorted("c", things), "c9\nb10\na10\n");
  EXPECT_EQ(sorted("-c", things), "b10\na10\nc9\n");
  EXPECT_EQ(sorted("-c,+n", things), "a10\nb10\nc9\n");
  EXPECT_EQ(sorted("c-n", things), sorted("count,-name", things));
}

TEST_F(ListingTest, SortsHostsInNaturalOrderWithNoneLast) {
  const std::vector<Thing> things{{""}, {"n10-"}, {"n9-"}};
  EXPECT_EQ(sorted("Z", things), "n9-0\nn10-0\n0\n");
  EXPECT_EQ(sorted("n", things), "0\nn10-0\nn9-0\n");
}

TEST_F(ListingTest, RefusesAnUnknownSortKey) {
  EXPECT_EQ(parse_order("n,@", table_.specs()).error().message, "Invalid sort specification: @");
  EXPECT_FALSE(parse_order("-", table_.specs()));
}

}  // namespace
}  // namespace allot::cli::listing
