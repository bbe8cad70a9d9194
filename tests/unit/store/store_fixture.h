#pragma once

#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/job_facts.h"
#include "model/step.h"
#include "store/commit_log.h"
#include "store/history.h"
#include "store/lease.h"
#include "store/schema.h"
#include "store/sqlite.h"

namespace allot::store {

template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

inline pb::Change change_of(pb::Change::Kind kind, std::uint64_t key,
                            const std::optional<std::string>& value) {
  pb::Change change;
  change.set_kind(kind);
  change.set_key(key);
  if (value) change.set_value(*value);
  return change;
}

inline constexpr std::size_t kUnfoldedBytes = std::size_t{16} << 20;

// Under tests/with-postgres, the same tests run on that server.
inline std::string postgres_uri() {
  const char* uri = std::getenv("ALLOT_TEST_DATABASE");
  return uri == nullptr ? "" : uri;
}

#define SQLITE_ONLY() \
  if (!postgres_uri().empty()) GTEST_SKIP() << "it is about SQLite's files"

// A store in a folder of its own, or in a database that has been emptied.
class StoreTest : public testing::Test {
 protected:
  using Records = std::map<std::pair<pb::Change::Kind, std::uint64_t>, std::string>;
  static constexpr std::size_t kMegabyte = std::size_t{1} << 20;
  static constexpr std::int64_t kHour = 3'600'000;
  static constexpr std::int64_t kNoon = 500'004 * kHour;

  StoreTest() {
    if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
    directory_ = root_ + "/state";
    location_ = directory_;
    if (postgres_uri().empty()) return;
    sql::Database server = sql::open_postgres({.uri = postgres_uri()}, sql::Access::write);
    must(server.execute("DROP SCHEMA IF EXISTS allot, allot_lab, allot_other CASCADE"));
    lease_.emplace(lease_for("first"));
    take_lease(*lease_);
  }
  ~StoreTest() override {
    close();
    std::filesystem::remove_all(root_);
  }

  static Lease lease_for(const std::string& controller, Duration time = std::chrono::minutes{5},
                         const std::string& cluster = "lab") {
    return must(Lease::make({postgres_uri(), cluster, controller, 6817, time}));
  }

  void take_lease(Lease& lease) {
    while (!must(lease.look()).is_ours) continue;
    location_ = lease.location(directory_);
  }

  void close() {
    reader_.reset();
    writer_.reset();
    log_.reset();
  }

  Records reopen() {
    close();
    log_ = must(CommitLog::open(location_, kUnfoldedBytes));
    Records records = recover();
    writer_ = must(HistoryWriter::open(location_));
    reader_ = must(HistoryReader::open(location_));
    return records;
  }

  Records recover() {
    Records records;
    last_ = raw(must(log_->recover([&](pb::Change::Kind kind, std::uint64_t key, std::string_view value) {
      EXPECT_TRUE(records.empty() || records.rbegin()->first < std::pair(kind, key)) << "out of order";
      records[{kind, key}] = value;
      return Result<>();
    })));
    return records;
  }

  Result<> try_commit(const std::vector<pb::Change>& changes, std::size_t padding = 0) {
    pb::Commit next;
    next.set_number(last_ + 1);
    next.set_epoch(raw(location_.epoch));
    next.set_time_ms(now_ms_);
    next.set_cluster("lab");
    next.mutable_changes()->Add(changes.begin(), changes.end());
    next.set_padding(std::string(padding, 'x'));
    ALLOT_TRY(log_->append(next));
    ++last_;
    return {};
  }
  void commit(const std::vector<pb::Change>& changes, std::size_t padding = 0) {
    must(try_commit(changes, padding));
  }

  void catch_up() {
    while (raw(must(writer_->advance())) < last_) continue;
  }

  // Appends enough for every earlier commit to be folded.
  void age_the_log(bool with_history) {
    for (int i = 0; i < 5; ++i) {
      commit({}, 4 * kMegabyte);
      if (with_history) catch_up();
      must(log_->compact(CommitNumber{with_history ? last_ : 0}));
    }
  }

  sql::Database database(const std::string& file) {
    if (location_.server) return must(open_state(location_, sql::Access::write));
    return must(sql::open_sqlite(directory_ + "/" + file, sql::Access::write));
  }

  // Every page of the answer, as `label STATE`. A job's steps follow it.
  std::vector<std::string> ask(pb::HistoryQuery query) {
    std::vector<std::string> found;
    pages_ = 0;
    do {
      const pb::JobPage page = must(reader_->query(query, from_ms(kNoon + 10'000'000 * kHour)));
      EXPECT_LT(page.ByteSizeLong(), 2 * kMegabyte);
      for (const pb::JobRecord& job : page.jobs()) {
        EXPECT_THAT(
            page.submissions(),
            testing::Contains(testing::Property(&pb::Submission::key, job.submission_key())).Times(1));
        found.push_back(fmt::format("{} {}", model::job_label(job), model::state_name(job.state())));
        for (const pb::StepRecord& step : page.steps()) {
          if (step.job_key() != job.key() || step.attempt() != job.attempt()) continue;
          found.push_back(fmt::format("{}.{} {}", model::job_label(job), model::step_name(step.step()),
                                      model::state_name(step.state())));
        }
      }
      query.set_cursor(page.history_cursor());
      ++pages_;
    } while (!query.cursor().empty());
    return found;
  }

  std::string root_ = testing::TempDir() + "allot-store-XXXXXX";
  std::string directory_;
  std::optional<Lease> lease_;
  Location location_;
  std::unique_ptr<CommitLog> log_;
  std::shared_ptr<HistoryWriter> writer_;
  std::unique_ptr<HistoryReader> reader_;
  std::uint64_t last_ = 0;
  std::int64_t now_ms_ = kNoon;
  int pages_ = 0;
};

}  // namespace allot::store
