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
  for (const std::uint32_t id : {1, 2, 3, 4, 5}) query.mutable_filter()->add_jobs()->set_id(id);
  EXPECT_THAT(ask(query),
              testing::UnorderedElementsAre("1 COMPLETED", "2 FAILED", "3_1 COMPLETED", "3_[2-4%2] PENDING",
                                            "4 REQUEUED", "4 PENDING", "5 PENDING"));
}

}  // namespace
}  // namespace allot::store
