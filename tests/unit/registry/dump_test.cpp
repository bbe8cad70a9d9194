#include <gmock/gmock.h>

#include "base/file.h"
#include "unit/registry/office.h"

namespace allot::core {
namespace {

using testing::HasSubstr;

std::string campus() { return read_file(TEST_SOURCE_DIR "/../../fuzz/corpus/dump/campus", 10'000).value(); }

std::string refusal_of(std::string_view text) {
  Office office;
  const std::string before = office.dump();
  const auto loaded = office.load(text);
  EXPECT_EQ(office.dump(), before);
  return loaded ? "" : loaded.error().message;
}

TEST(Dump, IsWrittenAsItWasRead) {
  Office office;
  ASSERT_TRUE(office.load(campus()));
  EXPECT_EQ(office.dump(), campus());
  EXPECT_EQ(office.registry.qos().named({"low"})->description(), "ada's \"spare\" time: #1");
  EXPECT_EQ(office.load(campus())->records(), 0);
}

TEST(Dump, ReadsTheSameHoweverItWasTyped) {
  Office tidy;
  Office untidy;
  ASSERT_TRUE(tidy.load(
      "Cluster - 'lab'\nAccount - 'sci':MaxWallDurationPerJob=90:GrpTRES='gres/gpu:a100=4':MaxJobs=2\n"));
  ASSERT_TRUE(
      untidy.load("\xEF\xBB\xBF  cluster-LAB  # ours\r\n\r\n\tACCOUNT  -  \"Sci\" : maxwall = "
                  "1:30:00:grptres=gres/gpu:a100=4:maxjobs=2: "));
  EXPECT_EQ(untidy.dump(), tidy.dump());
}

TEST(Dump, AMistakeNamesItsLineAndChangesNothing) {
  const std::string start = "Cluster - lab\nAccount - sci\n";
  EXPECT_EQ(refusal_of(start + "Account - 'bio"), "line 3: a ' is not closed");
  EXPECT_THAT(refusal_of(start + "Account - bio:Description=Bob's:Organization=O'Neil"),
              HasSubstr("line 3: a value with a ' in it"));
  EXPECT_EQ(refusal_of(start + "Account - bio:Flavour=mint"), "line 3: Unknown option: Flavour=mint");
  EXPECT_EQ(refusal_of(start + "Account - \u2018bio\u2019"), "line 3: quotes must be straight: ' or \"");
  EXPECT_THAT(refusal_of(start + "Acount - bio"), HasSubstr("line 3: a line must start with"));
  EXPECT_THAT(refusal_of(start + "Parent - bio\nUser - ada"),
              HasSubstr("line 4: This account 'bio' doesn't exist"));
  EXPECT_THAT(refusal_of(start + "User - ada:DefaultAccount=sci"), HasSubstr("line 3: Can't modify"));
  EXPECT_EQ(refusal_of(start + "Cluster - far"), "line 3: a file may have only one Cluster line");
  EXPECT_EQ(refusal_of("Account - sci"), "line 1: a Cluster line must come first");
}

TEST(Dump, PassesOverCoordinatedAccountsOfOtherClusters) {
  Office office;
  const auto report = office.load("Cluster - lab\nAccount - sci\nUser - ada:Coordinator='far,sci'\n");
  ASSERT_TRUE(report);
  EXPECT_EQ(report->lines(0), " Warning: there is no account far for ada to coordinate");
  EXPECT_EQ(office.registry.accounts().named({"sci"})->coordinators_size(), 1);
  EXPECT_FALSE(office.make(Edit::ADD, "coordinator ada account=far"));
}

TEST(Dump, CleanRemovesWhatTheFileLacksAndKeepsTheIdsOfTheRest) {
  Office office;
  ASSERT_TRUE(office.load(campus()));
  const std::uint32_t id = office.registry.find_association("lab", "physics", "ada")->id();
  ASSERT_TRUE(office.make(Edit::ADD, "qos spare"));
  ASSERT_TRUE(office.make(Edit::ADD, "account arts"));
  ASSERT_TRUE(office.make(Edit::ADD, "user bob account=arts"));
  ASSERT_TRUE(office.make(Edit::MODIFY, "user ada set maxjobs=1"));

  ASSERT_TRUE(office.load(campus(), {.clean = {pb::ENTITY_CLUSTER}}));
  EXPECT_EQ(office.registry.find_association("lab", "arts"), nullptr);
  EXPECT_NE(office.registry.accounts().named({"arts"}), nullptr);
  EXPECT_NE(office.registry.members().named({"bob"}), nullptr);

  ASSERT_TRUE(office.load(campus(), {.clean = {pb::ENTITY_ACCOUNT, pb::ENTITY_QOS, pb::ENTITY_USER}}));
  EXPECT_EQ(office.registry.accounts().named({"arts"}), nullptr);
  EXPECT_EQ(office.registry.members().named({"bob"}), nullptr);
  EXPECT_EQ(office.dump(), campus());
  EXPECT_EQ(office.registry.find_association("lab", "physics", "ada")->id(), id);
}

TEST(Dump, LoadsUnderAnotherClustersName) {
  Office office;
  ASSERT_TRUE(office.load(campus(), {.cluster = "far"}));
  EXPECT_NE(office.registry.find_association("far", "physics", "ada"), nullptr);
  EXPECT_EQ(office.registry.find_association("lab", "physics"), nullptr);
}

}  // namespace
}  // namespace allot::core
