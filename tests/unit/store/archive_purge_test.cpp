#include <sys/resource.h>

#include <csignal>

#include "base/timestamp.h"
#include "unit/store/archive_fixture.h"

namespace allot::store {
namespace {

TEST(Retention, CountsBackFromTheStartOfTheLocalMonthDayOrHour) {
  const auto cutoff = [](std::string_view age, std::string_view now) {
    pb::Retention rule;
    must(model::read_age(age, rule));
    return format_iso_timestamp(
        model::purge_cutoff(rule, parse_timestamp(now, Time{}, Leaning::past).value()));
  };
  for (const char* zone : {"UTC", "IST-5:30", "CET-1CEST,M3.5.0,M10.5.0/3"}) {
    setenv("TZ", zone, 1);
    tzset();
    EXPECT_EQ(cutoff("1", "2027-03-31T14:25:09"), "2027-02-01T00:00:00") << zone;
    EXPECT_EQ(cutoff("14months", "2027-01-01T00:00:00"), "2025-11-01T00:00:00") << zone;
    EXPECT_EQ(cutoff("31days", "2027-03-31T14:25:09"), "2027-02-28T00:00:00") << zone;
    EXPECT_EQ(cutoff("15hours", "2027-03-31T14:25:09"), "2027-03-30T23:00:00") << zone;
    EXPECT_EQ(cutoff("0h", "2027-03-31T14:59:59"), "2027-03-31T14:00:00") << zone;
  }
  unsetenv("TZ");
  tzset();
}

TEST_F(ArchiveTest, OnlyWhatEndedBeforeTheCutoffGoesAndTheTotalsStay) {
  keep_briefly("job", /*archive=*/false);
  const std::int64_t cutoff = to_ms(model::purge_cutoff(policy_.jobs(), from_ms(kLater)));
  record({put(waiting(1)), put(started(waiting(2)))});
  pass(
      {done(3), ended(done(4), pb::FAILED, cutoff - 1), ended(done(5), pb::FAILED, cutoff), done(6, kLater)});
  const std::vector<std::string> before = totals();

  EXPECT_EQ(must(purge()).purged(), 2);
  EXPECT_THAT(ask_for("1,2,3,4,5,6"),
              testing::ElementsAre("1 PENDING", "2 RUNNING", "5 FAILED", "6 COMPLETED"));
  EXPECT_EQ(totals(), before);
  EXPECT_THAT(files(), testing::IsEmpty());
  EXPECT_EQ(must(purge()).purged(), 0);
}

TEST_F(ArchiveTest, AJobThatTheQueueMayRewriteStaysAndIsCountedOnce) {
  keep_briefly("job usage");
  record({put(done(1)), put(done(2))});
  age_the_log(true);
  record({put(done(3)), gone(done(2))});
  EXPECT_EQ(must(purge()).purged(), 1);
  EXPECT_THAT(ask_for("1,2,3"), testing::ElementsAre("1 COMPLETED", "3 COMPLETED"));

  // History has yet to hear that these were requeued or changed, and then left.
  pb::JobRecord again = done(1, kNoon + kHour);
  again.set_attempt(1);
  commit({put(done(1), pb::Change::PAST_ATTEMPT), put(again), gone(again), put(done(3)), gone(done(3))});
  policy_.clear_usage();
  EXPECT_EQ(must(purge()).purged(), 3);
  catch_up();
  EXPECT_EQ(rows_in("attempts"), 0);
  EXPECT_EQ(cpu_ms_in(kNoon), kHour * 2 * 3);
}

TEST_F(ArchiveTest, ASubmissionGoesWithItsLastAttempt) {
  keep_briefly("job");
  const auto kept = [&] {
    return contents({"(SELECT name FROM submissions WHERE submission_key > 2) AS kept"}).size();
  };
  record({submitted(3, 1, "array"), submitted(4, 1, "updated"), submitted(5, 1, "queued"),
          submitted(6, 1, "one")});
  pass({done(1, kNoon, 3), done(2, kNoon, 5), done(3, kNoon, 6), done(4, kLater, 3)});
  record({released(3), released(4), released(6)});
  must(purge());
  EXPECT_EQ(kept(), 2);

  pass({done(5, kLater, 5)});
  record({released(5)});
  EXPECT_THAT(ask_for("4,5"), testing::SizeIs(2));
  must(purge(kLater + 10 * kDay));
  EXPECT_EQ(kept(), 0);
  EXPECT_EQ(load_all(), 5);
  EXPECT_THAT(ask_for("1,2,3,4,5"), testing::SizeIs(5));
}

TEST_F(ArchiveTest, StepsHaveAnAgeOfTheirOwn) {
  keep_briefly("step");
  const pb::JobRecord lasting = ended(done(1), pb::COMPLETED, kLater);
  record({step_of(lasting, 0, kNoon + 1), step_of(lasting, 1, kLater), step_of(done(3, kLater), 0, kLater)});
  pass({lasting, done(3, kLater)});
  EXPECT_EQ(must(purge()).purged(), 1);
  EXPECT_EQ(rows_in("steps"), 2);
  EXPECT_EQ(rows_in("attempts"), 2);
}

TEST_F(ArchiveTest, TotalsGoByWholeDaysAndOnlyOnceNoJobCanAddToThem) {
  keep_briefly("usage");
  const pb::JobRecord lasting = started(waiting(3, kNoon + kDay + kHour), kNoon + 3 * kDay);
  pass({done(1), done(2, kNoon + kDay)});
  record({put(lasting)});
  must(purge());
  EXPECT_EQ(cpu_ms_in(kNoon), 0);
  EXPECT_EQ(cpu_ms_in(kNoon + kDay), 2 * kHour);
  EXPECT_EQ(rows_in("totals"), 2);

  pass({ended(lasting, pb::COMPLETED, kNoon + 4 * kDay)});
  must(purge());
  EXPECT_THAT(totals(), testing::IsEmpty());
}

TEST_F(ArchiveTest, AFolderThatTakesNoFilesPurgesNothing) {
  keep_briefly("step");
  keep_briefly("job", /*archive=*/false);
  record({step_of(done(1), 0, kNoon + 1)});
  pass({done(1)});

  policy_.set_directory(root_ + "/missing");
  EXPECT_EQ(error_of(purge()), "cannot archive in " + root_ + "/missing: No such file or directory");
  std::filesystem::create_directory_symlink(folder_, root_ + "/missing");
  EXPECT_THAT(error_of(purge()), testing::HasSubstr("symbolic link"));

  policy_.set_directory(folder_);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{40'000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = error_of(purge());
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(error, "cannot archive in " + folder_ + ": cannot write: File too large");
  EXPECT_THAT(files(), testing::IsEmpty());
  EXPECT_EQ(rows_in("attempts") + rows_in("steps"), 2);
}

TEST_F(ArchiveTest, AFileIsPrivateAndReplacesNothing) {
  keep_briefly("job");
  policy_.set_records_in_file(1);
  pass({done(1), done(2)});
  const std::string time = format_iso_timestamp(from_ms(kNoon + kHour));
  const std::string name = fmt::format("{}/lab_job_archive_{}_{}", folder_, time, time);
  std::filesystem::create_symlink(root_ + "/elsewhere", name);

  EXPECT_EQ(must(purge()).files(), 2);
  EXPECT_THAT(files(), testing::ElementsAre(name, name + ".2", name + ".3"));
  EXPECT_FALSE(std::filesystem::exists(root_ + "/elsewhere"));
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(name + ".2").permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(ArchiveTest, AFailureToDeleteLeavesOneArchiveHoweverOftenItIsTried) {
  keep_briefly("job");
  pass({done(1), done(2)});
  const auto working = std::exchange(take_turn_, [](const auto& /*work*/) { return fail("no room"); });
  for (int i = 0; i < 2; ++i) EXPECT_EQ(error_of(purge()), "no room");
  EXPECT_EQ(rows_in("attempts"), 2);
  take_turn_ = working;
  EXPECT_EQ(must(purge()).purged(), 2);
  EXPECT_THAT(files(), testing::SizeIs(1));
}

TEST_F(ArchiveTest, AKillAtAnyTurnLosesNothing) {
  keep_briefly("job");
  policy_.set_records_in_file(2500);  // More than one turn deletes.
  std::vector<pb::JobRecord> jobs;
  for (std::uint32_t id = 1; id <= 3000; ++id) jobs.push_back(done(id, kNoon + id));
  pass(jobs);
  record({released(kAlices), released(kBobs)});
  const std::vector<std::string> attempts = contents({"attempts"});
  const std::vector<std::string> sums = totals();

  const auto die_at = [&](int turn) {
    reopen();
    take_turn_ = [&](const auto& work) {
      if (turn-- == 0) std::raise(SIGKILL);
      return work();
    };
    std::ignore = purge();
  };
  for (int turn = 0; turn < 4; ++turn) {
    close();
    EXPECT_EXIT(die_at(turn), testing::KilledBySignal(SIGKILL), "");
    reopen();
    must(purge());
    EXPECT_EQ(rows_in("attempts") + rows_in("submissions"), 0);
    EXPECT_EQ(load_all(), 3000);
    EXPECT_TRUE(contents({"attempts"}) == attempts) << turn;
    EXPECT_EQ(totals(), sums);
    for (const std::string& path : files()) std::filesystem::remove(path);
  }
}

TEST_F(ArchiveTest, CommitsAreTakenInBetweenItsTurns) {
  keep_briefly("job");
  policy_.set_records_in_file(1);
  pass({done(1), done(2), done(3)});
  std::uint32_t id = 10;
  take_turn_ = [&](const auto& work) {
    ++id;
    record({submitted(id + 1000, 1, "new"), put(done(id + 1000, kNoon, id + 1000))});
    return work();
  };
  EXPECT_EQ(must(purge()).purged(), 3);
  EXPECT_EQ(rows_in("attempts JOIN submissions USING (submission_key)"), id - 10);
}

TEST_F(ArchiveTest, TheFileStopsGrowing) {
  SQLITE_ONLY();
  keep_briefly("job", /*archive=*/false);
  std::vector<std::int64_t> pages;
  for (std::uint32_t round = 0; round < 6; ++round) {
    const std::int64_t now = kNoon + kDay * 3 * round;
    std::vector<pb::JobRecord> jobs;
    for (std::uint32_t id = 1; id <= 3000; ++id) jobs.push_back(done(100'000 + round * 3000 + id, now));
    pass(jobs);
    must(purge(now));
    pages.push_back(must(database("history.db").integer("PRAGMA page_count")));
  }
  EXPECT_EQ(rows_in("attempts"), 3000);
  EXPECT_LE(pages.back(), pages[1] * 21 / 20);
}

}  // namespace
}  // namespace allot::store
