#include <random>
#include <set>

#include "unit/store/history_fixture.h"

namespace allot::store {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

TEST_F(HistoryTest, FollowsAJobAndKeepsItAfterItLeavesTheQueue) {
  record({put(waiting(7))});
  EXPECT_THAT(ask_for("7"), ElementsAre("7 PENDING"));
  commit({put(started(waiting(7)))});
  commit({put(ended(started(waiting(7)), pb::FAILED)), change_of(pb::Change::JOB, 107, std::nullopt),
          change_of(pb::Change::SUBMISSION, kAlices, std::nullopt)});
  reopen();
  catch_up();
  EXPECT_THAT(ask_for("7"), ElementsAre("7 FAILED"));
  EXPECT_THAT(ask_for("8"), IsEmpty());
}

TEST_F(HistoryTest, CountsUsageOnceHoweverOftenAnEndedJobIsWritten) {
  const pb::JobRecord job =
      ended(started(waiting(1), kNoon + kHour / 2), pb::COMPLETED, kNoon + kHour + 1000);
  record({put(job)});
  record({put(job), put(job)});
  reopen();
  record({put(job, pb::Change::PAST_ATTEMPT)});
  EXPECT_EQ(cpu_ms_in(kNoon), kHour);
  EXPECT_EQ(cpu_ms_in(kNoon + kHour), 2000);
}

TEST_F(HistoryTest, ALateResultReplacesANodeFailureAndWithdrawsTheRequeue) {
  pb::JobRecord again = waiting(1, kNoon + kHour);
  again.set_attempt(1);
  record({put(ended(started(waiting(1)), pb::NODE_FAIL), pb::Change::PAST_ATTEMPT), put(again)});
  EXPECT_THAT(ask_for("1"), ElementsAre("1 PENDING"));
  EXPECT_THAT(ask_for("1", true), ElementsAre("1 NODE_FAIL", "1 PENDING"));
  EXPECT_THAT(ask_where([](auto& filter) { filter.add_states(pb::NODE_FAIL); }), ElementsAre("1 NODE_FAIL"));

  pb::JobRecord real = ended(started(waiting(1)), pb::COMPLETED, kNoon + 5000);
  real.set_requeue_withdrawn(true);
  record({put(real)});
  EXPECT_THAT(ask_for("1", true), ElementsAre("1 COMPLETED"));
  EXPECT_EQ(cpu_ms_in(kNoon), 10'000);

  record({put(real, pb::Change::PAST_ATTEMPT), put(again)});  // Requeued after all.
  EXPECT_THAT(ask_for("1", true), ElementsAre("1 COMPLETED", "1 PENDING"));
}

TEST_F(HistoryTest, AWithdrawnRequeueLeavesNoTraceWhenItIsTakenInAtOnce) {
  pb::JobRecord again = waiting(1, kNoon + kHour);
  again.set_attempt(1);
  pb::JobRecord real = ended(started(waiting(1)), pb::COMPLETED, kNoon + 5000);
  real.set_requeue_withdrawn(true);
  commit({put(started(waiting(1)))});
  commit({put(ended(started(waiting(1)), pb::NODE_FAIL), pb::Change::PAST_ATTEMPT), put(again)});
  record({put(real)});
  EXPECT_THAT(ask_for("1", true), ElementsAre("1 COMPLETED"));
  EXPECT_EQ(cpu_ms_in(kNoon), 10'000);
}

TEST_F(HistoryTest, TakesInABacklogRunByRunAndGoesOnAfterAFailedWrite) {
  // Each commit is a run. It ends the job before it, whose submission is then in the run being written.
  const auto job = [](std::uint32_t id) {
    pb::JobRecord running = started(waiting(id));
    running.set_submission_key(10 + id);
    return running;
  };
  for (std::uint32_t id = 1; id <= 4; ++id) {
    std::vector changes{submitted(10 + id, 1000, std::string(17 * kMegabyte, 'n')), put(job(id))};
    if (id > 1) changes.push_back(put(ended(job(id - 1), pb::COMPLETED)));
    commit(changes);
  }
  const CommitNumber first = must(writer_->advance());
  ASSERT_EQ(raw(first), last_ - 3);

  sql::Database history = database("history.db");
  must(history.execute("ALTER TABLE progress RENAME TO away"));
  EXPECT_THAT(error_of(writer_->advance()), HasSubstr("progress"));
  must(history.execute("ALTER TABLE away RENAME TO progress"));
  EXPECT_EQ(raw(must(writer_->advance())), raw(first) + 1);

  catch_up();
  EXPECT_EQ(must(history.integer("SELECT count(*) FROM attempts")), 4);
  EXPECT_EQ(must(history.integer("SELECT count(*) FROM attempts WHERE state = 'COMPLETED'")), 3);
  EXPECT_EQ(cpu_ms_in(kNoon), 6 * kHour);
}

TEST_F(HistoryTest, AnIdThatWrappedHasSeveralJobs) {
  pb::JobRecord later = waiting(1, kNoon + 9 * kHour);
  later.set_key(9000);
  record({put(ended(started(waiting(1)), pb::FAILED)), put(later)});
  EXPECT_THAT(ask_for("1"), ElementsAre("1 PENDING"));
  EXPECT_THAT(ask_for("1", true), ElementsAre("1 FAILED", "1 PENDING"));
}

TEST_F(HistoryTest, SelectsAndNarrowsArrays) {
  pb::JobRecord folded = waiting(10);
  folded.set_array_id(10);
  pb::JobRecord task = started(waiting(11));
  task.set_array_id(10);
  task.set_array_task(0);
  folded.set_array_tasks("1-500");
  record({put(folded), put(task)});
  EXPECT_THAT(ask_for("10,11,10_3"), UnorderedElementsAre("10_[1-500] PENDING", "10_0 RUNNING"));
  EXPECT_THAT(ask_for("11"), ElementsAre("10_0 RUNNING"));
  EXPECT_THAT(ask_for("10_3,10_4,10_900"), ElementsAre("10_[3-4] PENDING"));
  EXPECT_THAT(ask_for("10_[0-99]"), UnorderedElementsAre("10_[1-99] PENDING", "10_0 RUNNING"));
  EXPECT_THAT(ask_for("10_900,11_0"), IsEmpty());

  folded.clear_array_tasks();
  folded.set_array_task(500);
  record({put(started(folded))});
  EXPECT_THAT(ask_for("10"), ElementsAre("10_0 RUNNING", "10_500 RUNNING"));
}

TEST_F(HistoryTest, Filters) {
  pb::JobRecord bobs = started(waiting(2), kNoon, "n12");
  bobs.set_submission_key(kBobs);
  pb::JobRecord held = waiting(4);
  held.clear_eligible_ms();
  record({put(ended(started(waiting(1)), pb::COMPLETED)), put(bobs), put(waiting(3)), put(held)});
  EXPECT_THAT(ask({}), UnorderedElementsAre("1 COMPLETED", "2 RUNNING", "3 PENDING"));
  EXPECT_THAT(ask_for("4"), ElementsAre("4 PENDING"));
  EXPECT_THAT(ask_where([](auto& filter) { filter.add_uids(1001); }), ElementsAre("2 RUNNING"));
  EXPECT_THAT(ask_where([](auto& filter) { filter.add_names("it's; --\xff"); }), ElementsAre("2 RUNNING"));
  EXPECT_THAT(ask_where([](auto& filter) { filter.add_partitions("gpu"); }), ElementsAre("3 PENDING"));
  EXPECT_THAT(ask_where([](auto& filter) { filter.set_nodes("n[1-2]"); }), ElementsAre("1 COMPLETED"));
  EXPECT_THAT(ask_where([](auto& filter) { filter.add_accounts("physics"); }), IsEmpty());
  EXPECT_THAT(ask_where([](auto& filter) { filter.add_states(pb::RUNNING); }),
              UnorderedElementsAre("1 COMPLETED", "2 RUNNING"));
}

TEST_F(HistoryTest, AWindowFindsJobsOfEveryLifetime) {
  std::mt19937_64 random(1);
  const auto any_length = [&] { return static_cast<std::int64_t>(random() >> (29 + random() % 20)); };
  std::vector<pb::JobRecord> jobs;
  std::vector<pb::Change> changes;
  for (std::uint32_t id = 1; id <= 300; ++id) {
    const std::int64_t since = kNoon - any_length();
    jobs.push_back(ended(waiting(id, since), pb::CANCELLED, since + any_length()));
    changes.push_back(put(jobs.back()));
  }
  record(changes);
  for (int round = 0; round < 40; ++round) {
    pb::HistoryQuery query;
    query.set_from_ms(kNoon - any_length());
    query.set_until_ms(query.from_ms() + any_length());
    if (round % 2 == 0) query.mutable_filter()->add_uids(1000);
    std::multiset<std::string> expected;
    for (const pb::JobRecord& job : jobs) {
      if (job.eligible_ms() > query.until_ms() || job.end_ms() < query.from_ms()) continue;
      expected.insert(fmt::format("{} CANCELLED", job.id()));
    }
    const auto found = ask(query);
    ASSERT_EQ(std::multiset(found.begin(), found.end()), expected);
  }
}

TEST_F(HistoryTest, PagesAreBoundedAndNarrowQuestionsTakeOne) {
  constexpr std::uint32_t kJobs = 25'000;
  std::vector<pb::Change> changes;
  for (std::uint32_t id = 1; id <= kJobs; ++id) changes.push_back(put(ended(waiting(id), pb::CANCELLED)));
  record(changes);

  const auto all = ask({});
  EXPECT_EQ(all.size(), kJobs);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), kJobs);
  EXPECT_THAT(ask_where([](auto& filter) { filter.add_names("nobody"); }), IsEmpty());
  EXPECT_GE(pages_, 3);

  std::vector<pb::HistoryQuery> narrow(4);
  narrow[0].mutable_filter()->add_jobs()->set_id(kJobs + 1);
  narrow[1].mutable_filter()->add_uids(1001);
  narrow[2].set_from_ms(kNoon + 2 * kHour);
  narrow[3].set_until_ms(kNoon - 24 * kHour);
  for (const pb::HistoryQuery& query : narrow) {
    EXPECT_THAT(ask(query), IsEmpty());
    EXPECT_EQ(pages_, 1);
  }
}

TEST_F(HistoryTest, LargeSubmissionsCloseAPageEarly) {
  for (std::uint32_t id = 10; id < 20; ++id) {
    pb::JobRecord job = waiting(id);
    job.set_submission_key(id);
    record({submitted(id, 1000, std::string(kMegabyte / 2, 'n')), put(job)});
  }
  EXPECT_EQ(ask({}).size(), 10);
  EXPECT_GE(pages_, 5);
}

TEST_F(HistoryTest, RefusesAQueryPastItsLimits) {
  EXPECT_THAT([&] { ask_for("1_[0-4000000],2_[0-4000000]"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("at most 4000001 array tasks")));
  pb::HistoryQuery query;
  query.mutable_filter()->mutable_uids()->Resize(10'001, 0);
  EXPECT_THAT(error_of(reader_->query(query, from_ms(kNoon))), HasSubstr("at most 10000 users"));
}

TEST_F(HistoryTest, RefusesAMadeUpCursor) {
  pb::HistoryQuery query;
  for (const char* cursor : {"x", "1,2,3", "-1,0,0,0"}) {
    query.set_cursor(cursor);
    EXPECT_THAT(error_of(reader_->query(query, from_ms(kNoon))), HasSubstr("cursor"));
  }
}

TEST_F(HistoryTest, StartsAgainFromTheQueueIfItsFileIsRemoved) {
  SQLITE_ONLY();
  record({put(waiting(1))});
  age_the_log(true);
  close();
  for (const char* file : {"history.db", "history.db-wal", "history.db-shm"}) {
    std::filesystem::remove(directory_ + "/" + file);
  }
  reopen();
  record({put(started(waiting(2)))});
  EXPECT_THAT(ask({}), ElementsAre("1 PENDING", "2 RUNNING"));
}

TEST_F(HistoryTest, AnOldCopyLeavesNoJobRunningThatHasLeftTheQueue) {
  SQLITE_ONLY();
  const std::string copy = root_ + "/copy.db";
  record({put(started(waiting(1))), put(started(waiting(2)))});
  must(database("history.db").execute(fmt::format("VACUUM INTO '{}'", copy)));
  record({put(ended(started(waiting(1)), pb::COMPLETED), pb::Change::PAST_ATTEMPT),
          change_of(pb::Change::JOB, waiting(1).key(), std::nullopt)});
  age_the_log(true);
  close();
  for (const char* file : {"history.db-wal", "history.db-shm"})
    std::filesystem::remove(directory_ + "/" + file);
  std::filesystem::rename(copy, directory_ + "/history.db");
  reopen();
  catch_up();
  EXPECT_THAT(ask({}), UnorderedElementsAre("1 CANCELLED", "2 RUNNING"));
}

TEST_F(HistoryTest, RefusesToFollowALogThatIsBehindIt) {
  SQLITE_ONLY();
  record({put(waiting(1))});
  close();
  for (const char* file : {"state.db", "state.db-wal", "state.db-shm"})
    std::filesystem::remove(directory_ + "/" + file);
  log_ = must(CommitLog::open(directory_, kUnfoldedBytes));
  EXPECT_THAT(error_of(HistoryWriter::open(directory_)),
              HasSubstr("has reached commit 2 but state.db ends at 0"));
}

}  // namespace
}  // namespace allot::store
