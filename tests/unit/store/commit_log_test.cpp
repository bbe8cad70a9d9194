#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <random>

#include "base/file.h"
#include "unit/store/store_fixture.h"

namespace allot::store {
namespace {

using CommitLogTest = StoreTest;
using testing::HasSubstr;
namespace fs = std::filesystem;

TEST_F(CommitLogTest, RecoversWhatAPlainMapWouldHoldAcrossFoldsAndRestarts) {
  constexpr std::array kKinds{pb::Change::COUNTERS, pb::Change::JOB, pb::Change::RECEIPT,
                              pb::Change::PAST_ATTEMPT};
  std::mt19937_64 random(1);
  Records expected = reopen();
  for (int round = 1; round <= 150; ++round) {
    std::vector<pb::Change> changes;
    for (int i = 0; i < 12; ++i) {
      const pb::Change::Kind kind = kKinds.at(random() % kKinds.size());
      const std::uint64_t key =
          random() % 2 == 0 ? random() % 3 : random() % 60 - 30;  // Hot, or of either sign.
      const auto value = random() % 3 == 0 ? std::nullopt : std::optional(std::string(random() % 4, 'a'));
      changes.push_back(change_of(kind, key, value));
      expected.erase({kind, key});
      if (value && kind != pb::Change::PAST_ATTEMPT) expected[{kind, key}] = *value;
    }
    commit(changes, random() % kMegabyte);
    must(log_->compact(CommitNumber{last_}));
    if (round % 50 != 0) continue;
    close();
    log_ = must(CommitLog::open(location_, kUnfoldedBytes));
    ASSERT_EQ(recover(), expected);
    ASSERT_EQ(last_, round);
  }
  EXPECT_GT(must(database("state.db").integer("SELECT count(*) FROM records")), 0);
  EXPECT_LT(must(database("state.db").integer("SELECT sum(length(body)) FROM commits")), 17 * kMegabyte);
}

TEST_F(CommitLogTest, RecoversMoreRecordsThanAreReadAtOnce) {
  Records expected = reopen();
  for (std::uint64_t key = 1; key <= 70; ++key) {
    const std::string& value = expected[{pb::Change::JOB, key}] = std::string(kMegabyte / 10, char(key));
    commit({change_of(pb::Change::JOB, key, value)});
  }
  age_the_log(false);
  ASSERT_EQ(must(database("state.db").integer("SELECT count(*) FROM records")), 70);
  commit({change_of(pb::Change::JOB, 21, "newer"), change_of(pb::Change::JOB, 22, std::nullopt)});
  expected[{pb::Change::JOB, 21}] = "newer";
  expected.erase({pb::Change::JOB, 22});
  EXPECT_TRUE(reopen() == expected);
}

TEST_F(CommitLogTest, FoldsOnlySurvivorsAndKeepsCommitsUntilHistoryHasThem) {
  reopen();
  commit({change_of(pb::Change::RECEIPT, 1, "stays"), change_of(pb::Change::RECEIPT, 2, "goes")});
  commit({change_of(pb::Change::RECEIPT, 2, std::nullopt)});
  age_the_log(false);
  sql::Database state = database("state.db");
  EXPECT_EQ(must(state.integer(state.is_sqlite() ? "SELECT max(rowid) FROM records"
                                                 : "SELECT count(*) FROM records")),
            1);
  EXPECT_EQ(must(state.integer("SELECT min(number) FROM commits")), 1);
  must(log_->compact(CommitNumber{1}));
  EXPECT_EQ(must(state.integer("SELECT min(number) FROM commits")), 2);
}

TEST_F(CommitLogTest, FoldsCompressedCommitsByTheirPlainSize) {
  Records expected = reopen();
  for (std::uint64_t key = 1; key <= 20; ++key) {
    const std::string& value = expected[{pb::Change::CONTENT, key}] = std::string(kMegabyte, 'a');
    commit({change_of(pb::Change::CONTENT, key, value)});
    must(log_->compact(CommitNumber{last_}));
  }
  EXPECT_LT(must(database("state.db").integer("SELECT sum(length(body)) FROM commits")), kMegabyte);
  EXPECT_GE(must(database("state.db").integer("SELECT folded FROM checkpoint")), 4);
  EXPECT_TRUE(reopen() == expected);
}

TEST_F(CommitLogTest, KeepsEveryAcknowledgedCommitWhenKilled) {
  for (const std::uint64_t kill_after : {1, 7, 45, 60}) {
    close();
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const Fd acknowledgements(ends[0]);
    Fd to_parent(ends[1]);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      log_ = must(CommitLog::open(location_, kUnfoldedBytes));
      recover();
      while (try_commit({change_of(pb::Change::RECEIPT, last_ + 1, "r")}, kMegabyte / 2) &&
             write(to_parent.get(), &last_, sizeof last_) > 0 && log_->compact(CommitNumber{last_})) {
      }
      _exit(1);
    }
    to_parent.reset();
    std::uint64_t acknowledged = 0;
    while (read(acknowledgements.get(), &acknowledged, sizeof acknowledged) > 0) {
      if (acknowledged >= kill_after) kill(child, SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    if (lease_)
      take_lease(*lease_);  // Which ends the child's connection, if the server is still at its commit.
    const Records records = reopen();
    EXPECT_GE(last_, acknowledged);
    EXPECT_EQ(records.size(), last_);
  }
}

TEST_F(CommitLogTest, IsPrivateAndLocked) {
  SQLITE_ONLY();
  reopen();
  commit({});
  EXPECT_EQ(fs::status(directory_).permissions(), fs::perms::owner_all);
  for (const auto& file : fs::directory_iterator(directory_)) {
    EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write) << file.path();
  }
  EXPECT_THAT(error_of(CommitLog::open(directory_)), HasSubstr("in use by another controller"));
}

TEST_F(CommitLogTest, RefusesACommitOutOfTurn) {
  reopen();
  ++last_;
  EXPECT_THAT(error_of(try_commit({})), HasSubstr("commit 2 cannot follow commit 0"));
}

TEST_F(CommitLogTest, RefusesANewerSchemaAndAForeignFile) {
  SQLITE_ONLY();
  reopen();
  close();
  must(database("history.db").execute("PRAGMA user_version = 99"));
  EXPECT_THAT(error_of(HistoryWriter::open(directory_)), HasSubstr("history.db has schema version 99"));
  must(database("state.db").execute("PRAGMA user_version = 99"));
  EXPECT_THAT(error_of(CommitLog::open(directory_)), HasSubstr("state.db has schema version 99"));
  fs::remove(directory_ + "/state.db-wal");
  std::ofstream(directory_ + "/state.db") << std::string(5000, 'x');
  EXPECT_THAT(error_of(CommitLog::open(directory_)), HasSubstr("state.db: file is not a database"));
}

TEST_F(CommitLogTest, GivesTheSystemsOwnCause) {
  SQLITE_ONLY();
  reopen();
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{kMegabyte, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const Result<> refused = try_commit({}, 2 * kMegabyte);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(error_of(refused), HasSubstr("state.db: File too large"));
}

class FullDiskTest : public StoreTest {
 protected:
  void SetUp() override {
    SQLITE_ONLY();
    mounted_ = unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
               mount("tmpfs", root_.c_str(), "tmpfs", 0, "size=8m") == 0;
    if (!mounted_) GTEST_SKIP() << "mounting a small file system needs root";
  }
  void TearDown() override {
    close();
    if (mounted_) umount(root_.c_str());
  }
  void fill_disk() { std::ofstream(root_ + "/filler", std::ios::app) << std::string(8 * kMegabyte, 'x'); }

  bool mounted_ = false;
};

TEST_F(FullDiskTest, RefusesCommitsButRecoversRestartsAndCarriesOn) {
  reopen();
  commit({change_of(pb::Change::RECEIPT, 1, "kept")});
  const Records kept{{{pb::Change::RECEIPT, 1}, "kept"}};
  fill_disk();
  const Result<> refused = try_commit({change_of(pb::Change::RECEIPT, 2, "refused")}, kMegabyte);
  ASSERT_THAT(error_of(refused), HasSubstr("No space left on device"));
  EXPECT_EQ(refused.error().fault, Fault::storage_failed);
  EXPECT_EQ(recover(), kept);

  close();
  fs::remove(directory_ + "/state.db-shm");
  fill_disk();
  EXPECT_EQ(reopen(), kept);
  EXPECT_THAT(ask({}), testing::IsEmpty());

  fs::remove(root_ + "/filler");
  commit({change_of(pb::Change::RECEIPT, 2, "taken")}, kMegabyte);
  catch_up();
  EXPECT_EQ(reopen().size(), 2);
}

}  // namespace
}  // namespace allot::store
