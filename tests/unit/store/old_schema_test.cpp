// tests/data/schema-1 came from a real cluster. Every later release must open it as it is.

#include "unit/store/store_fixture.h"

namespace allot::store {
namespace {

using OldSchemaTest = StoreTest;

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
  for (const char* file : {"state.db", "history.db"})
    EXPECT_EQ(must(database(file).integer("PRAGMA user_version")), 2) << file;
}

}  // namespace
}  // namespace allot::store
