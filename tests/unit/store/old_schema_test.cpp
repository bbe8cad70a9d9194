// The files in tests/data came from real clusters. Every later release must open them as they are.

#include <cmath>

#include "unit/store/store_fixture.h"

namespace allot::store {
namespace {

// On PostgreSQL, the system tests restore these files and start on them.
class OldSchemaTest : public StoreTest {
 protected:
  void SetUp() override { SQLITE_ONLY(); }
};

TEST_F(OldSchemaTest, VersionOneStillOpens) {
  std::filesystem::copy(TEST_SOURCE_DIR "/../../data/schema-1", directory_);
  std::vector<std::string> queue;
  for (const auto& [id, value] : reopen()) {
    pb::JobRecord job;
    if (id.first == pb::Change::JOB && job.ParseFromString(value)) queue.push_back(model::job_label(job));
  }
  EXPECT_THAT(queue, testing::UnorderedElementsAre("1", "2", "3_1", "3_[2-4%2]", "4", "5"));

  commit({});
  catch_up();
  pb::HistoryQuery query;
  query.set_every_attempt(true);
  query.set_with_steps(true);
  for (const std::uint32_t id : {1, 2, 3, 4, 5}) query.mutable_filter()->add_jobs()->set_id(id);
  EXPECT_THAT(ask(query),
              testing::UnorderedElementsAre("1 COMPLETED", "2 FAILED", "3_1 COMPLETED", "3_[2-4%2] PENDING",
                                            "4 REQUEUED", "4 PENDING", "5 PENDING"));
}

TEST_F(OldSchemaTest, VersionOneIsMigratedOnceAndThenTakesStepsAndComponents) {
  std::filesystem::copy(TEST_SOURCE_DIR "/../../data/schema-1", directory_);
  pb::JobRecord job;
  const Records records = reopen();
  ASSERT_TRUE(job.ParseFromString(records.lower_bound({pb::Change::JOB, 0})->second));
  job.set_het_id(job.id());
  pb::StepRecord step;
  step.set_job_key(job.key());
  step.set_state(pb::FAILED);
  commit({change_of(pb::Change::JOB, job.key(), job.SerializeAsString()),
          change_of(pb::Change::STEP, 1000, step.SerializeAsString())});
  reopen();
  catch_up();

  pb::HistoryQuery query;
  query.set_with_steps(true);
  query.mutable_filter()->add_jobs()->set_id(1);
  query.mutable_filter()->mutable_jobs(0)->set_component(0);
  EXPECT_THAT(ask(query), testing::ElementsAre("1+0 COMPLETED", "1+0.0 FAILED"));
  EXPECT_EQ(must(database("state.db").integer("PRAGMA user_version")), 6);
  EXPECT_EQ(must(database("history.db").integer("PRAGMA user_version")), 3);
}

TEST_F(OldSchemaTest, EveryEarlierJobIsInTheTotals) {
  constexpr std::string_view kUsage = R"(
      SELECT group_concat(line, ' ') FROM (
        SELECT printf('%d,%d,%s,%s,%s,%d', hour_ms, uid, partition, tres, iif(account = 'root', '', account),
                      amount_ms) AS line
        FROM hourly_usage ORDER BY 1))";
  const auto usage = [&](sql::Database history) {
    sql::Statement select = must(history.prepare(kUsage));
    sql::Rows rows = select.query();
    return std::string(rows.next() ? rows.bytes(0) : "");
  };
  for (const std::string version : {"1", "2"}) {
    close();
    std::filesystem::remove_all(directory_);
    std::filesystem::copy(TEST_SOURCE_DIR "/../../data/schema-" + version, directory_);
    const std::string before = usage(database("history.db"));
    ASSERT_THAT(before, testing::HasSubstr("cpu")) << version;
    reopen();
    reopen();
    EXPECT_EQ(usage(database("history.db")), before);

    const auto count = [&](std::string_view what) {
      return must(database("history.db").integer(fmt::format("SELECT {} FROM attempts", what)));
    };
    const std::int64_t now = count("max(max(end_ms, ifnull(start_ms, 0)))");
    const pb::UsageReport report = must(reader_->report({}, from_ms(now)));
    ASSERT_EQ(report.rows_size(), 1);
    EXPECT_EQ(report.rows(0).jobs(), count("count(start_ms)"));
    EXPECT_EQ(std::llround(report.rows(0).used(0) * 1000),
              count(fmt::format("sum(cpus * (iif(span = 0, {}, end_ms) - start_ms))", now)));
    EXPECT_EQ(count("count(asked_cpus)"), count("sum(span = 0)"));
  }
}

}  // namespace
}  // namespace allot::store
