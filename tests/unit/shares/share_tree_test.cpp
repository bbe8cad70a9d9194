#include <cmath>
#include <random>

#include <fmt/format.h>

#include "unit/shares/bookkeeper.h"

namespace allot::sched {
namespace {

class Shares : public testing::Test, protected Bookkeeper {
 protected:
  double factor(const std::string& name) const { return ledger->fair_share(id(name)); }

  void choose(model::ShareAlgorithm algorithm, std::uint32_t dampening = 1) {
    settings.shares.algorithm = algorithm;
    settings.shares.dampening = dampening;
    reconfigure();
    update();
  }

  // The worked example of the manual's page on the classic algorithm. The rest of the machine is `other`'s.
  void add_classic_example() {
    add("A", "root", 40);
    add("D", "root", 60);
    add("B", "A", 30);
    add("C", "A", 10);
    add("E", "D", 25);
    add("F", "D", 35);
    for (const char* user : {"B/1", "C/2", "C/3", "E/4", "F/5"}) add_user(user);
    add_user("root/other", 0);
    use("B/1", 20);
    use("C/2", 25);
    use("E/4", 25);
    use("root/other", 30);
  }
};

TEST_F(Shares, ClassicGivesTheManualsFigures) {
  add_classic_example();
  choose(model::ShareAlgorithm::classic);
  EXPECT_DOUBLE_EQ(standing("B").effective_usage, 0.3875);
  EXPECT_DOUBLE_EQ(standing("C/2").normal_shares, 0.05);
  EXPECT_NEAR(factor("B/1"), 0.408479, 1e-6);
  EXPECT_NEAR(factor("C/2"), 0.022097, 1e-6);
  EXPECT_NEAR(factor("C/3"), 0.125000, 1e-6);
  EXPECT_NEAR(factor("E/4"), 0.500000, 1e-6);
  EXPECT_NEAR(factor("F/5"), 0.749154, 1e-6);
  EXPECT_EQ(factor("root/other"), 0);
  choose(model::ShareAlgorithm::classic, 3);
  EXPECT_DOUBLE_EQ(factor("C/3"), 0.5);
}

TEST_F(Shares, DepthObliviousFollowsTheManualsFormula) {
  add_classic_example();
  choose(model::ShareAlgorithm::depth_oblivious);
  const double a = 0.45 / 0.4;
  EXPECT_NEAR(factor("A"), std::exp2(-a), 1e-12);
  // C overuses as A does, so only its own ratio counts. B underuses, and is drawn towards A.
  EXPECT_NEAR(factor("C"), std::exp2(-0.25 / 0.1), 1e-12);
  const double k = 1 / (1 + std::pow(5 * std::log(a), 2));
  EXPECT_NEAR(factor("B"), std::exp2(-a * std::pow(0.2 / 0.3 / a, k)), 1e-12);
  EXPECT_NEAR(factor("B/1"), factor("B"), 1e-12);
  EXPECT_EQ(factor("F/5"), 1);
}

// Slurm printed these figures for this tree.
TEST_F(Shares, FairTreeBreaksTiesAndDefersAsSlurmDoes) {
  add("top", "root", 3);
  add("aa", "top");
  add("zz", "top");
  add("mid", "top", kParent);
  add("sub", "mid", 2);
  for (const char* user : {"root/root", "top/bin", "aa/bin", "aa/daemon", "mid/games", "sub/bin"})
    add_user(user);
  add_user("aa/games", kParent);
  add_user("zz/daemon", 0);
  use("aa/bin", 16);
  use("aa/games", 4);
  use("sub/bin", 8);
  update();
  const std::map<std::string, double> ranks{{"root/root", 8}, {"top/bin", 7}, {"mid/games", 7},
                                            {"zz/daemon", 7}, {"sub/bin", 4}, {"aa/daemon", 3},
                                            {"aa/games", 3},  {"aa/bin", 1}};
  for (const auto& [user, rank] : ranks) EXPECT_EQ(factor(user), rank / 8) << user;
  EXPECT_NEAR(standing("aa").level, 0.233333, 1e-6);
  EXPECT_NEAR(standing("sub").level, 1.166667, 1e-6);
  EXPECT_NEAR(standing("aa/bin").level, 0.625, 1e-6);
  EXPECT_NEAR(standing("aa/games").normal_shares, 0.166667, 1e-6);

  const ShareTree::Fork fork = ledger->tree().fork_between(standing("aa/bin"), standing("sub/bin"));
  EXPECT_EQ(fork.common->id, id("top"));
  EXPECT_EQ(fork.behind->id, id("aa"));
  EXPECT_EQ(fork.ahead->id, id("sub"));

  choose(model::ShareAlgorithm::classic);
  EXPECT_EQ(factor("aa/games"), factor("aa"));
}

TEST_F(Shares, FairTreeMergesTheUsersOfTiedAccounts) {
  add("a", "root");
  add("b", "root");
  const std::map<std::string, std::uint32_t> used{{"a/1", 1}, {"a/2", 9}, {"b/3", 4}, {"b/4", 6}};
  for (const auto& [user, seconds] : used) {
    add_user(user);
    use(user, seconds);
  }
  update();
  EXPECT_THAT((std::array{factor("a/1"), factor("b/3"), factor("b/4"), factor("a/2")}),
              testing::ElementsAre(1, 0.75, 0.5, 0.25));
  EXPECT_EQ(ledger->tree().fork_between(standing("a/2"), standing("b/4")).behind->id, id("a/2"));
}

// With no ties, users are in the order of the levels on their paths from the root.
TEST_F(Shares, FairTreeRanksALargeTreeInManySlicesThoughItChangesMeanwhile) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  std::vector<std::string> accounts{"root"};
  std::vector<std::string> users;
  const auto some_account = [&] { return accounts[random() % 3 == 0 ? 0 : random() % accounts.size()]; };
  for (int i = 0; i < 5000; ++i) {
    const auto shares = static_cast<std::uint32_t>(1 + random() % 100'000);
    if (i % 25 == 0) {
      add(std::to_string(i), some_account(), shares);
      accounts.push_back(std::to_string(i));
    } else {
      add_user(users.emplace_back(fmt::format("{}/{}", some_account(), i)), shares);
      use(users.back(), 1 + random() % 100'000);
    }
  }
  now += settings.priority.period;
  ledger->update();
  move(accounts.back(), "root");
  remove(users.back());
  users.pop_back();
  EXPECT_GT(update(), 5);
  update();

  std::map<std::vector<double>, std::string> by_levels;
  for (const std::string& user : users) {
    std::vector<double> levels;
    for (const Standing* at = &standing(user); at->head != Standing::kNobody;
         at = &ledger->tree().standings()[at->head])
      levels.insert(levels.begin(), at->level);
    by_levels[levels] = user;
  }
  ASSERT_EQ(by_levels.size(), users.size());
  double rank = 0;
  for (const auto& [levels, user] : by_levels) ASSERT_EQ(factor(user), ++rank / double(users.size())) << user;
}

}  // namespace
}  // namespace allot::sched
