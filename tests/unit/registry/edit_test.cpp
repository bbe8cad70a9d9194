#include <random>

#include <gmock/gmock.h>

#include "model/accounts/inheritance.h"
#include "unit/registry/office.h"

namespace allot::core {
namespace {

std::vector<std::string> numbered(std::string_view stem, std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t each = 0; each < count; ++each) names[each] = fmt::format("{}{}", stem, each);
  return names;
}

TEST(Registry, FollowsARenamedCluster) {
  Office office;
  ASSERT_TRUE(office.make(Edit::ADD, "user ada account=root wckey=x"));
  const std::uint32_t id = office.registry.find_association("lab", "root", "ada")->id();
  office.settings.cluster_name = "hall";
  office.reseed();
  EXPECT_EQ(office.registry.clusters().by_name().size(), 1);
  EXPECT_EQ(office.registry.find_association("hall", "root", "ada")->id(), id);
  EXPECT_EQ(office.registry.default_wckey("hall", "ada"), "x");
}

TEST(Registry, ObeysTheSitesPolicy) {
  Office office;
  office.settings.accounts = {
      .allow_no_default_account = true, .default_qos = "spare,basic", .preserve_user_case = true};
  ASSERT_TRUE(office.make(Edit::ADD, "cluster far"));
  ASSERT_TRUE(office.make(Edit::ADD, "user Ada account=root"));
  EXPECT_THAT(model::allowed_qos(office.registry, *office.registry.find_association("far", "root", "Ada")),
              testing::ElementsAre("basic", "spare"));
  EXPECT_EQ(office.registry.default_account("far", "Ada"), "");
}

TEST(Registry, MayShutCoordinatorsOut) {
  Office office;
  ASSERT_TRUE(office.load("Cluster - lab\nAccount - sci\nUser - ada:Coordinator=sci"));
  office.caller.user = "ada";
  office.actor.standing = Standing::coordinator;
  EXPECT_TRUE(office.make(Edit::ADD, "user bob account=sci"));
  office.settings.accounts.coordinators_may_edit = false;
  EXPECT_EQ(office.make(Edit::ADD, "user cy account=sci").error().fault, Fault::access_denied);
  office.settings.private_data.accounts = true;
  EXPECT_EQ(office.list(cli::sacctmgr::read_listing(pb::ENTITY_ACCOUNT, {}).query).rows_size(), 0);
}

TEST(Registry, KeepsPrivateNamesOutOfCursorsAndAccounts) {
  Office office;
  const std::vector<std::string> users = numbered("secret", 5000);
  ASSERT_TRUE(office.make(Edit::ADD, "user account=root zoe," + join(users)));
  ASSERT_TRUE(office.make(Edit::ADD, "coordinator account=root secret1"));
  office.settings.private_data.users = true;
  office.caller.user = "zoe";
  office.actor.standing = Standing::user;
  pb::RegistryQuery query;
  query.set_entity(pb::ENTITY_ACCOUNT);
  EXPECT_THAT(office.list(query).SerializeAsString(), testing::Not(testing::HasSubstr("secret")));
  query.set_entity(pb::ENTITY_USER);
  query.set_cursor(office.list(query).cursor());
  EXPECT_THAT(query.cursor(), testing::Not(testing::HasSubstr("secret")));
  const pb::RegistryPage page = office.list(query);
  ASSERT_EQ(page.rows_size(), 1);
  EXPECT_EQ(page.rows(0).entry().member().name(), "zoe");
}

TEST(Registry, IsLoadedOnlyByAnAdministrator) {
  Office office;
  office.actor.standing = Standing::operator_;
  EXPECT_EQ(office.load("Cluster - lab", {.clean = {pb::ENTITY_USER}}).error().fault, Fault::access_denied);
}

TEST(Registry, TellsWhatEachRecordWas) {
  Office office;
  ASSERT_TRUE(office.make(Edit::ADD, "user ada account=root maxjobs=4 grpjobs=9"));
  ASSERT_TRUE(office.make(Edit::MODIFY, "user ada set maxjobs=2 grpjobs=-1"));
  ASSERT_EQ(office.transactions.size(), 1);
  EXPECT_EQ(office.transactions[0].action(), "Modify Associations");
  EXPECT_EQ(office.transactions[0].where(), "C = lab A = root U = ada");
  EXPECT_EQ(office.transactions[0].info(), "MaxJobs=2 (was 4), GrpJobs cleared (was 9)");
}

TEST(Registry, BoundsTheDepthOfTheTree) {
  Office office;
  ASSERT_TRUE(office.make(Edit::ADD, "account a1,side"));
  for (int depth = 2; depth <= 100; ++depth)
    ASSERT_TRUE(office.make(Edit::ADD, fmt::format("account a{} parent=a{}", depth, depth - 1)));
  EXPECT_FALSE(office.make(Edit::ADD, "account deeper parent=a100"));
  EXPECT_FALSE(office.make(Edit::MODIFY, "account a1 set parent=side"));
  EXPECT_TRUE(office.make(Edit::MODIFY, "account a2 set parent=side"));
}

TEST(Registry, ListsEachRecordOnceOverItsPages) {
  Office office;
  const std::vector<std::string> users = numbered("u", 700);
  ASSERT_TRUE(office.make(Edit::ADD, "user account=root partition=a,b,c " + join(users)));
  const std::vector<std::string> words{"user=" + join(users)};
  pb::RegistryQuery query = cli::sacctmgr::read_listing(pb::ENTITY_ASSOCIATION, words).query;
  std::multiset<std::uint32_t> ids;
  int pages = 0;
  for (bool has_more = true; has_more; ++pages) {
    const pb::RegistryPage page = office.list(query);
    for (const pb::RegistryRow& row : page.rows()) ids.insert(row.entry().association().id());
    has_more = page.has_cursor();
    query.set_cursor(page.cursor());
  }
  EXPECT_GT(pages, 1);
  EXPECT_EQ(ids.size(), 2100);
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 2100);
}

// In a command, A, U and Q each stand for one of a few names.
std::pair<Edit::Verb, std::string> random_command(std::mt19937& random) {
  constexpr std::pair<Edit::Verb, std::string_view> kCommands[] = {
      {Edit::ADD, "account A"},
      {Edit::ADD, "account A,A parent=A qos+=Q"},
      {Edit::ADD, "user U account=A"},
      {Edit::ADD, "user U,U account=A,A partition=p wckey=Q"},
      {Edit::ADD, "qos Q"},
      {Edit::ADD, "coordinator U account=A"},
      {Edit::MODIFY, "account A set parent=A"},
      {Edit::MODIFY, "account A set qos+=Q defaultqos=Q grptres=cpu+=1"},
      {Edit::MODIFY, "user U set qos=Q qos-=Q"},
      {Edit::MODIFY, "user U set newname=U"},
      {Edit::MODIFY, "user U set defaultaccount=A"},
      {Edit::MODIFY, "qos Q set preempt+=Q"},
      {Edit::REMOVE, "account A,A"},
      {Edit::REMOVE, "user U"},
      {Edit::REMOVE, "user U account=A"},
      {Edit::REMOVE, "qos Q"},
  };
  const auto& [verb, pattern] = kCommands[random() % std::size(kCommands)];
  std::string line;
  for (const char each : pattern) {
    line += each;
    if (each == 'A' || each == 'U' || each == 'Q') line += std::to_string(random() % 4);
  }
  return {verb, line};
}

void expect_whole(const model::Registry& registry) {
  for (const auto& [name, each] : registry.associations().by_name()) {
    EXPECT_NE(registry.accounts().named({each->account()}), nullptr);
    EXPECT_EQ(registry.parent_of(*each) == nullptr, each->account() == "root" && !each->has_user());
    for (const std::string& qos : each->qos()) EXPECT_NE(registry.qos().named({qos}), nullptr);
    if (!each->has_user()) continue;
    EXPECT_NE(registry.members().named({each->user()}), nullptr);
    EXPECT_EQ(each->is_default(), registry.default_account("lab", each->user()) == each->account());
    EXPECT_NE(registry.default_account("lab", each->user()), "");
  }
}

TEST(Registry, StaysWholeUnderRandomCommands) {
  std::mt19937 random(1);
  Office office;
  int changes = 0;
  for (int round = 0; round < 1000 && !HasFailure(); ++round) {
    const auto [verb, line] = random_command(random);
    SCOPED_TRACE(line);
    const std::string before = office.dump();
    const auto addresses = office.registry.associations().by_name();
    const auto tried = office.make(verb, line, true);
    EXPECT_EQ(office.dump(), before);
    EXPECT_EQ(office.registry.associations().by_name(), addresses);

    const auto made = office.make(verb, line);
    ASSERT_EQ(made.has_value(), tried.has_value());
    if (!made || made->records() == 0) continue;
    ++changes;
    EXPECT_EQ(made->SerializeAsString(), tried->SerializeAsString());
    expect_whole(office.registry);
    Office copy;
    ASSERT_TRUE(copy.load(office.dump())) << office.dump();
    EXPECT_EQ(copy.dump(), office.dump());
  }
  EXPECT_GT(changes, 200);
}

}  // namespace
}  // namespace allot::core
