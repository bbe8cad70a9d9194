#include "store/commons.h"
#include "store/state_copy.h"
#include "unit/store/history_fixture.h"

namespace allot::store {
namespace {

using testing::HasSubstr;

class LeaseTest : public HistoryTest {
 protected:
  void SetUp() override {
    if (!lease_) GTEST_SKIP() << "it is about PostgreSQL";
  }

  static pb::Deed deed(std::uint64_t number, const std::string& report_of = {}) {
    pb::Deed made;
    made.set_number(number);
    made.set_report_of(report_of);
    return made;
  }
};

TEST_F(LeaseTest, StaysWithALeaderWhoseTimeIsNotUp) {
  Lease second = lease_for("second");
  const Lease::Sighting seen = must(second.look());
  EXPECT_FALSE(seen.is_ours);
  EXPECT_EQ(seen.leader, "first");
  EXPECT_THAT(must(lease_->renew(false)).standbys,
              testing::ElementsAre(testing::Field(&Lease::Standby::name, "second")));
}

TEST_F(LeaseTest, PassesAtOnceWhenTheLeadersConnectionCloses) {
  lease_.reset();
  Lease second = lease_for("second");
  take_lease(second);
  EXPECT_EQ(raw(location_.epoch), 2);
}

TEST_F(LeaseTest, GoesToTheNamedSuccessorAlone) {
  Lease second = lease_for("second");
  Lease third = lease_for("third");
  must(lease_->resign("third"));
  EXPECT_FALSE(must(second.look()).is_ours);
  EXPECT_FALSE(must(lease_->look()).is_ours);
  EXPECT_TRUE(must(third.look()).is_ours);
}

TEST_F(LeaseTest, ADeposedLeaderCanChangeNothingEvenInAnOpenTransaction) {
  commit({put(waiting(1))});
  const Location old = location_;
  sql::Database paused = database("state.db");
  Lease second = lease_for("second", std::chrono::seconds{2});
  const Result<> resumed = paused.transact([&]() -> Result<> {
    ALLOT_TRY(paused.execute("UPDATE checkpoint SET folded = 99"));
    take_lease(second);
    return {};
  });
  EXPECT_FALSE(resumed);
  location_ = old;
  EXPECT_THAT(error_of(lease_->renew(false)), HasSubstr("taken the lease"));
  EXPECT_FALSE(try_commit({put(waiting(2))}));
  EXPECT_FALSE(writer_->advance());
  EXPECT_THAT(error_of(writer_->advance()), HasSubstr("epoch 1 is over: second"));
  EXPECT_THAT(error_of(Commons(old, "lab").publish(deed(1))), HasSubstr("epoch 1 is over"));

  location_ = second.location(directory_);
  EXPECT_EQ(reopen().size(), 3);
  EXPECT_EQ(last_, 2);
}

TEST_F(LeaseTest, RefusesACommitOfAnotherEpochOnAGoodConnection) {
  location_.epoch = Epoch{7};
  EXPECT_THAT(error_of(try_commit({})), HasSubstr("epoch 7 is over"));
}

TEST_F(LeaseTest, KeepsALocalClusterOutOfARealOnesDatabase) {
  must(lease_->resign());
  for (const char* cluster : {"lab", "other"}) {
    Lease trial = must(
        Lease::make({.uri = postgres_uri(), .cluster = cluster, .controller = "first", .is_local = true}));
    EXPECT_THAT(error_of(trial.look()), HasSubstr("serves a real cluster"));
  }
  EXPECT_EQ(must(database("state.db").integer("SELECT count(*) FROM allot.clusters")), 1);
}

TEST_F(LeaseTest, RefusesANewerFormat) {
  must(database("state.db").execute("UPDATE allot.clusters SET format = 99"));
  EXPECT_THAT(error_of(lease_for("second").look()), HasSubstr("format 99"));
}

TEST_F(LeaseTest, OnlyOneClusterGetsEachDeedsNumberAndAReportReplacesTheLast) {
  Commons ours(location_, "lab");
  Lease other = lease_for("head", std::chrono::minutes{5}, "other");
  take_lease(other);
  Commons theirs(location_, "other");
  EXPECT_TRUE(must(ours.publish(deed(1))));
  EXPECT_FALSE(must(theirs.publish(deed(1))));
  EXPECT_TRUE(must(theirs.publish(deed(2, "flex"))));
  EXPECT_TRUE(must(theirs.publish(deed(3, "flex"))));
  EXPECT_FALSE(must(ours.publish(deed(2, "flex"))));
  const auto numbered = [](std::uint64_t number) { return testing::Property(&pb::Deed::number, number); };
  EXPECT_THAT(must(ours.deeds_after(0)), testing::ElementsAre(numbered(1), numbered(3)));
  EXPECT_THAT(error_of(theirs.footing_of({})), HasSubstr("accounts of its own"));
}

using StateCopyTest = HistoryTest;

TEST_F(StateCopyTest, RecoveryUsesItOnlyWhileItIsRecentAndTrue) {
  sql::Database state = database("state.db");
  StateCopy copy;
  const auto recover_with_copy = [&] {
    Records records;
    must(log_->recover(
        [&](pb::Change::Kind kind, std::uint64_t key, std::string_view value) {
          records[{kind, key}] = value;
          return Result<>();
        },
        &copy));
    return records;
  };
  commit({put(waiting(1)), put(waiting(2))});
  must(copy.follow(state));
  commit({put(started(waiting(1)))});
  age_the_log(true);
  EXPECT_EQ(recover_with_copy(), recover()) << "the checkpoint has passed it";

  must(copy.follow(state));
  commit({change_of(pb::Change::JOB, waiting(2).key(), std::nullopt), put(waiting(3))});
  const Records expected = recover();
  must(state.execute("DELETE FROM records"));
  EXPECT_EQ(recover_with_copy(), expected) << "it stands in for the checkpoint";

  must(copy.follow(state));
  must(state.run("DELETE FROM commits WHERE number = ?", {last_}));
  recover();
  commit({put(waiting(4))});
  EXPECT_EQ(recover_with_copy(), recover()) << "its last commit was lost, and the number used again";
}

}  // namespace
}  // namespace allot::store
