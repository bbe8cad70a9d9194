#include "unit/store/store_fixture.h"

namespace allot::store {
namespace {

using testing::ElementsAre;
using testing::Key;
using testing::Pair;

class TransactionsTest : public StoreTest {
 protected:
  TransactionsTest() { reopen(); }

  static pb::Change done_by(std::uint64_t key, const std::string& actor, const std::string& action) {
    pb::Transaction transaction;
    transaction.set_key(key);
    transaction.set_time_ms(kNoon + static_cast<std::int64_t>(key));
    transaction.set_actor(actor);
    transaction.set_action(action);
    transaction.add_accounts("every");
    transaction.add_accounts(fmt::format("account{}", key));
    return change_of(pb::Change::TRANSACTION, key, transaction.SerializeAsString());
  }

  std::vector<std::uint64_t> keys_where(const std::function<void(pb::TransactionQuery&)>& narrow) {
    pb::TransactionQuery query;
    narrow(query);
    std::vector<std::uint64_t> keys;
    pages_ = 0;
    do {
      const pb::TransactionPage page = must(reader_->transactions(query));
      for (const pb::Transaction& transaction : page.transactions()) keys.push_back(transaction.key());
      query.set_cursor(page.cursor());
      ++pages_;
    } while (query.cursor() != 0);
    return keys;
  }
};

TEST_F(TransactionsTest, AreFoundByEachOfTheirParts) {
  commit({done_by(1, "root", "Add Accounts"), done_by(2, "ann", "Modify QOS"), done_by(3, "ann", "Add QOS")});
  catch_up();
  EXPECT_THAT(keys_where([](auto& query) { query.add_actors("ann"); }), ElementsAre(2, 3));
  EXPECT_THAT(keys_where([](auto& query) { query.add_actions("add"); }), ElementsAre(1, 3));
  EXPECT_THAT(keys_where([](auto& query) { query.add_accounts("Account2"); }), ElementsAre(2));
  EXPECT_THAT(keys_where([](auto& query) { query.add_users("every"); }), ElementsAre());
  EXPECT_THAT(keys_where([](auto& query) { query.add_keys(3); }), ElementsAre(3));
  EXPECT_THAT(keys_where([](auto& query) { query.set_from_ms(kNoon + 2); }), ElementsAre(2, 3));
  EXPECT_THAT(keys_where([](auto& query) { query.set_until_ms(kNoon + 2); }), ElementsAre(1, 2));
}

TEST_F(TransactionsTest, ComeInPages) {
  std::vector<pb::Change> changes;
  for (std::uint64_t key = 1; key <= 10'001; ++key) changes.push_back(done_by(key, "root", "Add Users"));
  commit(changes);
  catch_up();
  EXPECT_EQ(keys_where([](auto& /*query*/) {}).size(), changes.size());
  EXPECT_EQ(pages_, 2);
}

TEST_F(TransactionsTest, StayInHistoryAsTheRegistryAndUsageStayInTheState) {
  constexpr std::uint64_t kEntry = (std::uint64_t{5} << 32) + 1;
  commit({done_by(1, "root", "Add Users"), change_of(pb::Change::REGISTRY, kEntry, ""),
          change_of(pb::Change::USAGE, kEntry, "old"), change_of(pb::Change::INVENTORY, 0, "")});
  age_the_log(true);
  EXPECT_EQ(must(database("state.db").integer("SELECT count(*) FROM records")), 2);
  commit({change_of(pb::Change::USAGE, kEntry, "new")});
  EXPECT_THAT(reopen(), ElementsAre(Key(Pair(pb::Change::REGISTRY, kEntry)),
                                    Pair(Pair(pb::Change::USAGE, kEntry), "new")));
  EXPECT_THAT(keys_where([](auto& /*query*/) {}), ElementsAre(1));
}

}  // namespace
}  // namespace allot::store
