#include <sys/stat.h>

#include <fstream>

#include "base/file.h"
#include "unit/store/archive_fixture.h"

namespace allot::store {
namespace {

class ArchiveLoadTest : public ArchiveTest {
 protected:
  static pb::Change outage(bool is_down) {
    pb::NodeRecord node;
    node.set_name("n1");
    if (is_down) node.set_down(pb::NodeRecord::SILENCE);
    return change_of(pb::Change::NODE, 1, node.SerializeAsString());
  }

  void record_one_of_each_kind() {
    pb::Reservation reservation;
    reservation.set_start_ms(kNoon);
    reservation.set_end_ms(kNoon + kHour);
    pb::Transaction transaction;
    transaction.set_time_ms(kNoon);
    pb::JobRecord job = done(1);
    pb::NodeShare& share = *job.mutable_allocation()->mutable_shares(0);
    share.add_gres()->set_name("gpu");
    share.mutable_gres(0)->set_count(1);
    record({step_of(job, 0, kNoon + 1), outage(true), outage(false), outage(true),
            change_of(pb::Change::RESERVATION, 7, reservation.SerializeAsString()),
            change_of(pb::Change::TRANSACTION, 8, transaction.SerializeAsString())});
    pass({job, done(2, kNoon + kDay, kBobs)});
    record({released(kAlices), released(kBobs)});
  }

  std::string archive_of_jobs() {
    keep_briefly("job");
    record_one_of_each_kind();
    must(purge());
    return files().at(0);
  }

  std::string refusal_of(const std::string& image) {
    std::ofstream(copy_, std::ios::binary) << image;
    return error_of(load(copy_));
  }

  std::string refusal_after(const std::string& archive, const std::string& edit) {
    std::filesystem::copy_file(archive, copy_, std::filesystem::copy_options::overwrite_existing);
    must(must(sql::open_sqlite(copy_, sql::Access::write)).execute(edit));
    return error_of(load(copy_));
  }

  const std::string copy_ = root_ + "/copy";
};

TEST_F(ArchiveLoadTest, EveryKindComesBackAsItWasAndOnlyOnce) {
  keep_briefly("event job resv step txn usage");
  record_one_of_each_kind();
  const std::vector<std::string> tables{"submissions",  "attempts",     "steps",  "node_events",
                                        "reservations", "transactions", "totals", "extra_totals",
                                        "hourly_load",  "hourly_demand"};
  const std::vector<std::string> before = contents(tables);

  const pb::ArchiveOutcome outcome = must(purge());
  EXPECT_EQ(outcome.files(), 6);
  EXPECT_EQ(outcome.archived(), outcome.purged());
  EXPECT_THAT(contents(tables), testing::ElementsAre(testing::StartsWith("node_events")));  // It lasts.
  EXPECT_EQ(load_all(), outcome.archived());
  EXPECT_EQ(contents(tables), before);
  EXPECT_EQ(load_all(), 0);
  EXPECT_EQ(contents(tables), before);
}

TEST_F(ArchiveLoadTest, TotalsFindTheirGroupsInAHistoryThatWasBegunAfresh) {
  keep_briefly("usage");
  record_one_of_each_kind();
  const std::vector<std::string> before = contents({"hourly_usage"});
  must(purge());
  must(database("history.db")
           .execute("DELETE FROM usage_groups WHERE group_key = 1; UPDATE usage_groups SET group_key = 1"));
  load_all();
  EXPECT_EQ(contents({"hourly_usage"}), before);
}

TEST_F(ArchiveLoadTest, WhatIsNoArchiveIsRefused) {
  using testing::HasSubstr;
  const std::string archive = archive_of_jobs();
  EXPECT_EQ(error_of(load(copy_)), "cannot load " + copy_ + ": No such file or directory");
  EXPECT_THAT(refusal_of(""), HasSubstr("not an archive of Allot's"));
  EXPECT_THAT(refusal_of(std::string(5000, '&')), HasSubstr("not an archive of Allot's"));
  EXPECT_THAT(error_of(load(TEST_SOURCE_DIR "/../../data/schema-3/history.db")), HasSubstr("not an archive"));
  if (!location_.server) {
    EXPECT_THAT(error_of(load(directory_ + "/./history.db")), HasSubstr("own database"));
  }
  EXPECT_THAT(error_of(load(folder_)), HasSubstr("not a regular file"));
  ASSERT_EQ(mkfifo((root_ + "/pipe").c_str(), S_IRUSR), 0);
  EXPECT_THAT(error_of(load(root_ + "/pipe")), HasSubstr("not a regular file"));
  std::filesystem::create_symlink(archive, root_ + "/link");
  EXPECT_THAT(error_of(load(root_ + "/link")), HasSubstr("symbolic link"));
}

TEST_F(ArchiveLoadTest, ADamagedArchiveChangesNothing) {
  const std::string archive = archive_of_jobs();
  const std::string image = must(read_file(archive, kMegabyte));
  const auto is_damaged = testing::StartsWith("cannot load " + copy_ + ": it is damaged: ");
  for (const std::size_t length : {std::size_t{100}, image.size() / 2, image.size() - 4096})
    EXPECT_THAT(refusal_of(image.substr(0, length)), is_damaged) << length;
  EXPECT_THAT(refusal_of(std::string(image).replace(8192, 100, 100, '\xff')), is_damaged);
  for (const char* edit :
       {"UPDATE attempts SET record = x'ff' WHERE job_id = 2", "UPDATE attempts SET span = 0",
        "DELETE FROM submissions WHERE submission_key = 2", "DROP TABLE steps", "DELETE FROM archive",
        "ALTER TABLE attempts ADD COLUMN extra", "PRAGMA user_version = 1",
        "CREATE TRIGGER t AFTER UPDATE ON attempts BEGIN SELECT 1; END"}) {
    EXPECT_THAT(refusal_after(archive, edit), is_damaged) << edit;
  }
  EXPECT_THAT(refusal_after(archive, "PRAGMA user_version = 99"), testing::HasSubstr("schema version 99"));
  EXPECT_EQ(rows_in("attempts") + rows_in("submissions"), 0);
}

TEST_F(ArchiveLoadTest, TheJobsOfAnotherStateAreRefused) {
  const std::string archive = archive_of_jobs();
  EXPECT_THAT(refusal_after(archive, "UPDATE archive SET cluster = 'far'"),
              testing::HasSubstr("it is of cluster far, and this is lab"));
  give_out_keys_below(done(2).key());
  EXPECT_THAT(error_of(load(archive)), testing::HasSubstr("does not belong"));

  give_out_keys_below(1000);
  record({submitted(3, 1, "other")});
  pass({done(2, kLater, 3)});
  EXPECT_THAT(error_of(load(archive)), testing::HasSubstr("does not belong"));
  EXPECT_EQ(rows_in("attempts"), 1);
}

// The files came from a real cluster, and must never be regenerated.
TEST_F(ArchiveLoadTest, TheFirstArchivesStillLoad) {
  close();
  std::filesystem::remove_all(directory_);
  reopen();
  give_out_keys_below(1000);
  folder_ = TEST_SOURCE_DIR "/../../data/archive-3";
  load_all();

  pb::HistoryQuery query;
  query.set_with_steps(true);
  for (const std::uint32_t id : {1, 2}) query.mutable_filter()->add_jobs()->set_id(id);
  EXPECT_THAT(ask(query),
              testing::UnorderedElementsAre("1 COMPLETED", "1.0 COMPLETED", "2_1 FAILED", "2_2 FAILED"));
  const pb::UsageReport report = must(reader_->report({}, from_ms(kNoon)));
  ASSERT_EQ(report.rows_size(), 1);
  EXPECT_EQ(report.rows(0).jobs(), 3);
}

}  // namespace
}  // namespace allot::store
