#include <random>

#include "unit/store/history_fixture.h"
#include "work/report.h"

namespace allot::store {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Each node has four CPUs, 1,000 MiB and a GPU. A job holds half of a node's CPUs and memory, and its GPU.
class WorkReportTest : public HistoryTest {
 protected:
  using Report = pb::WorkReport;
  static constexpr std::int64_t kMinute = kHour / 60;

  WorkReportTest() {
    pb::Inventory inventory;
    pb::Inventory::Group& group = *inventory.add_groups();
    group.set_nodes("n[1-2]");
    add_tres(*group.mutable_tres(), 4, 1000);
    record_at(kNoon, {change_of(pb::Change::INVENTORY, 0, inventory.SerializeAsString()),
                      submitted_by(10, "physics"), submitted_by(11, "physics"), submitted_by(12, "maths")});
    query_.set_from_ms(kNoon);
    query_.set_until_ms(kNoon + kHour);
  }

  static void add_tres(google::protobuf::RepeatedPtrField<pb::Tres>& list, int cpus, int mib) {
    for (const auto& [name, count] : {std::pair("cpu", cpus), {"gres/gpu", 1}, {"mem", mib}}) {
      list.Add()->set_name(name);
      list.rbegin()->set_count(count);
    }
  }

  void record_at(std::int64_t time, const std::vector<pb::Change>& changes) {
    now_ms_ = time;
    record(changes);
  }

  // Its key is its user's id.
  static pb::Change submitted_by(std::uint32_t uid, const std::string& account) {
    pb::Submission submission;
    submission.set_key(uid);
    submission.set_uid(uid);
    submission.set_user(fmt::format("u{}", uid));
    submission.mutable_request()->set_account(account);
    submission.mutable_request()->set_name("=job");
    add_tres(*submission.mutable_sizing()->mutable_tres(), 2, 500);
    return change_of(pb::Change::SUBMISSION, uid, submission.SerializeAsString());
  }

  static pb::JobRecord queued(std::uint32_t id, std::uint32_t uid, std::int64_t since) {
    pb::JobRecord job = waiting(id, since);
    job.set_submission_key(uid);
    return job;
  }

  // It has used one CPU, 100 MiB and a quarter of its GPU.
  static pb::JobRecord ran(const pb::JobRecord& before, std::int64_t from, std::int64_t until,
                           pb::JobState state = pb::COMPLETED) {
    pb::JobRecord job = started(before, from);
    pb::NodeShare& share = *job.mutable_allocation()->mutable_shares(0);
    share.set_memory_mib(500);
    share.add_gres()->set_name("gpu");
    share.mutable_gres(0)->set_count(1);
    if (state == pb::RUNNING) return job;
    pb::StepResult& result = *job.mutable_batch_result();
    result.set_user_cpu_us((until - from) * 1000);
    result.set_max_rss_kib(100 << 10);
    result.mutable_devices()->set_gpu_measured_ms(until - from);
    result.mutable_devices()->set_job_gpu_busy_ms((until - from) / 4);
    return ended(job, state, until);
  }

  // From noon.
  static pb::JobRecord ran_for(int minutes, std::uint32_t id, std::uint32_t uid,
                               pb::JobState state = pb::COMPLETED) {
    return ran(queued(id, uid, kNoon), kNoon, kNoon + minutes * kMinute, state);
  }

  static pb::Change node_state(const std::string& name, bool is_down) {
    pb::NodeRecord record;
    record.set_name(name);
    if (is_down) record.set_down(pb::NodeRecord::SILENCE);
    return change_of(pb::Change::NODE, 1, record.SerializeAsString());
  }

  static pb::Change reservation(std::uint64_t key, const std::string& nodes, std::int64_t from,
                                std::int64_t until) {
    pb::Reservation record;
    record.set_name("class");
    record.set_nodes(nodes);
    record.set_start_ms(from);
    record.set_end_ms(until);
    return change_of(pb::Change::RESERVATION, key, record.SerializeAsString());
  }

  Report report() { return must(reader_->work_report(query_, from_ms(now_ms_))); }

  // In minutes.
  static std::string parts(const Report::Row& row) {
    std::vector<std::string> words;
    if (row.has_account() || row.has_user()) words.push_back(row.account() + "/" + row.user());
    for (std::size_t part = 0; const std::int64_t amount : row.parts()) {
      if (amount != 0)
        words.push_back(fmt::format("{}={}", work::kPartNames[part].key, static_cast<double>(amount) / 60));
      ++part;
    }
    return join(words, " ");
  }
  std::string parts() { return parts(report().total()); }

  std::vector<std::string> rows() {
    const Report found = report();
    std::vector<std::string> lines;
    for (const Report::Row& row : found.rows()) lines.push_back(parts(row));
    if (found.has_others()) lines.push_back(parts(found.others()));
    for (const Report::Job& job : found.wasteful_jobs()) lines.push_back(job.id());
    return lines;
  }

  pb::WorkQuery query_ = work::usual_query();
};

TEST_F(WorkReportTest, DividesWhatJobsHeldByHowTheyEndedAndWhatTheyUsed) {
  pb::JobRecord emulated =
      ran(queued(5, 10, kNoon + 30 * kMinute), kNoon + 30 * kMinute, kNoon + 35 * kMinute);
  emulated.mutable_batch_result()->Clear();
  record_at(kNoon + kHour,
            {put(ran_for(40, 1, 10)), put(ran_for(1, 2, 10, pb::OUT_OF_MEMORY)),
             put(ran_for(2, 3, 10, pb::TIMEOUT)), put(ran_for(3, 4, 10, pb::PREEMPTED)), put(emulated),
             put(ran(queued(6, 10, kNoon + 50 * kMinute), kNoon + 50 * kMinute, 0, pb::RUNNING))});
  EXPECT_EQ(parts(), "used=40 idle=40 failed=2 timed_out=4 preempted=6 unknown=30 no_demand=358");
  query_.set_from_ms(kNoon + 20 * kMinute);
  query_.set_resource(pb::WorkQuery::GPU);
  EXPECT_EQ(parts(), "used=5 idle=15 unknown=15 no_demand=45");
  query_.set_resource(pb::WorkQuery::MEMORY);
  EXPECT_EQ(parts(), "used=2000 idle=8000 unknown=7500 no_demand=62500");
}

TEST_F(WorkReportTest, GivesEachJobItsOwnSteps) {
  std::vector<pb::Change> changes;
  for (std::uint32_t id = 1; id <= 3; ++id) {
    pb::JobRecord job = ran_for(40, id, 9 + id);
    job.set_steps_made(id - 1);
    changes.push_back(put(job));
    for (std::uint32_t number = 0; number < job.steps_made(); ++number) {
      pb::StepRecord step;
      step.set_key(10 * id + number);
      step.set_job_key(job.key());
      step.set_step(number);
      step.set_state(pb::COMPLETED);
      step.set_end_ms(job.end_ms());
      step.mutable_usage()->set_tasks(1);
      step.mutable_usage()->set_user_cpu_us(10 * kMinute * 1000);
      changes.push_back(change_of(pb::Change::STEP, step.key(), step.SerializeAsString()));
    }
  }
  record_at(kNoon + kHour, changes);
  EXPECT_THAT(rows(), ElementsAre("maths/u12 used=60 idle=20", "physics/u10 used=40 idle=40",
                                  "physics/u11 used=50 idle=30", "1", "2", "3"));
}

TEST_F(WorkReportTest, TellsDownFromReservedFromStranded) {
  record_at(kNoon, {reservation(7, "n2", kNoon, kNoon + 30 * kMinute)});
  record_at(kNoon + 20 * kMinute, {node_state("n2", true)});
  record_at(kNoon + 40 * kMinute, {node_state("n2", false)});
  pb::JobRecord in_class = ran_for(10, 1, 10);
  in_class.set_reservation("class");
  pb::JobRecord limited = ran(queued(3, 10, kNoon), kNoon + kHour, 0, pb::RUNNING);
  for (const auto& [code, minutes] : {std::pair(pb::Reason::QOS_LIMIT, 55), {pb::Reason::RESOURCES, 5}}) {
    limited.add_waits()->set_code(code);
    limited.mutable_waits()->rbegin()->set_duration_ms(minutes * kMinute);
  }
  pb::JobRecord crowded_out = queued(2, 10, kNoon + 40 * kMinute);
  crowded_out.add_waits()->set_code(pb::Reason::RESOURCES);
  crowded_out.mutable_waits(0)->set_duration_ms(15 * kMinute);
  crowded_out.set_waits_until_ms(kNoon + 55 * kMinute);
  const pb::JobRecord unexplained = queued(4, 10, kNoon);
  record_at(kNoon + kHour, {put(in_class), put(crowded_out), put(limited), put(unexplained)});
  EXPECT_EQ(parts(), "used=10 idle=10 reserved=60 stranded=40 down=80 no_demand=280");
}

TEST_F(WorkReportTest, TakesWhatPurgedJobsHeldForUnknown) {
  record_at(kNoon + kHour, {put(ran_for(30, 1, 10)), put(ran_for(10, 2, 10))});
  must(must(open_history(location_, sql::Access::write)).execute("DELETE FROM attempts WHERE job_id = 1"));
  EXPECT_THAT(rows(), ElementsAre("physics/u10 used=10 idle=10", "unknown=60", "2"));
}

TEST_F(WorkReportTest, NamesOnlyWhatIsVisibleAndStillAddsUp) {
  record_at(kNoon + kHour, {put(ran_for(30, 1, 10)), put(ran_for(20, 2, 11)), put(ran_for(10, 3, 12))});
  const std::string whole = parts();
  query_.clear_by_user();
  query_.mutable_job_visibility()->set_uid(11);
  EXPECT_THAT(rows(), ElementsAre("physics/ used=50 idle=50", "maths/ used=10 idle=10", "2"));
  query_.clear_job_visibility();
  query_.mutable_usage_visibility()->set_uid(11);
  query_.mutable_usage_visibility()->add_accounts("maths");
  EXPECT_THAT(rows(),
              ElementsAre("physics/ used=20 idle=20", "maths/ used=10 idle=10", "used=30 idle=30", "2", "3"));
  EXPECT_EQ(parts(), whole);
}

TEST_F(WorkReportTest, HasBoundedAnswersAndPercentilesOfRealWaits) {
  std::vector<pb::Change> changes;
  for (std::uint32_t id = 1; id <= 1100; ++id) {
    const std::int64_t start = kNoon + std::int64_t{id} * 1000;
    changes.push_back(submitted_by(100 + id, "many"));
    changes.push_back(put(ran(queued(id, 100 + id, kNoon), start, start + std::int64_t{id} * 1000)));
  }
  record_at(kNoon + kHour, changes);
  const Report found = report();
  EXPECT_EQ(found.rows_size(), 1000);
  EXPECT_EQ(found.others().jobs(), 100);
  ASSERT_EQ(found.wasteful_jobs_size(), 20);
  EXPECT_EQ(found.wasteful_jobs(19).id(), "1081");
  const auto near = [](std::int64_t ms) {
    return testing::AllOf(testing::Ge(ms), testing::Le(ms + ms / 32));
  };
  EXPECT_THAT(found.total().waits().percentile_ms(),
              ElementsAre(near(550'000), near(990'000), near(1'089'000), 1'100'000));
  EXPECT_THAT(work::to_csv({.work = found}, work::CsvTable::jobs),
              HasSubstr("\r\n\"1100\",\"'=job\",\"many\","));
}

TEST_F(WorkReportTest, KeepsItsPeriodWithinHistory) {
  now_ms_ = kNoon + kHour;
  query_.set_from_ms(INT64_MIN);
  query_.set_until_ms(INT64_MAX);
  EXPECT_EQ(parts(), "no_demand=480");
  query_.set_until_ms(kNoon - kHour);
  EXPECT_EQ(parts(), "");
  query_.set_from_ms(kNoon);
  EXPECT_THAT(error_of(reader_->work_report(query_, from_ms(now_ms_))), HasSubstr("must begin before"));
}

// Jobs fall anywhere, so they also run on nodes that are down, and hold more than there is.
TEST_F(WorkReportTest, PartsAddUpToTheWholeInAnyPeriodOfAnyHistory) {
  constexpr std::int64_t kDays = 72 * kHour;
  constexpr std::array kEnds{pb::COMPLETED, pb::COMPLETED, pb::CANCELLED,
                             pb::FAILED,    pb::TIMEOUT,   pb::PREEMPTED};
  std::mt19937_64 random(8);
  const auto below = [&](std::int64_t bound) { return static_cast<std::int64_t>(random() >> 1) % bound; };
  std::vector<pb::JobRecord> jobs;
  for (std::uint32_t id = 1; id <= 150; ++id) {
    const std::int64_t now = kNoon + id * (kDays / 150);
    const pb::JobRecord before = queued(id, 10 + below(3), now - below(kDays / 150));
    const std::int64_t start = now + below(kHour);
    pb::JobRecord& job = jobs.emplace_back(
        ran(before, start, start + below(3 * kHour), id == 140 ? pb::RUNNING : kEnds[below(6)]));
    if (below(5) == 0) job.clear_batch_result();
    if (below(5) == 0) job.set_reservation("class");
    if (below(5) == 0) job.set_suspended_total_ms(below(kMinute));
    if (id % 5 != 0) continue;
    const std::string node = fmt::format("n{}", 1 + below(2));
    record_at(now, {below(2) == 0 ? node_state(node, below(3) == 0)
                                  : reservation(id, node, now, now + below(4 * kHour))});
  }
  std::vector<pb::Change> changes;
  std::ranges::transform(jobs, std::back_inserter(changes), [](const auto& job) { return put(job); });
  record_at(kNoon + kDays + 5 * kHour, changes);

  std::set<std::size_t> parts_seen;
  for (int trial = 0; trial < 45; ++trial) {
    SCOPED_TRACE(trial);
    const std::int64_t from = kNoon + below(kDays / 1000) * 1000;
    const std::int64_t until =
        from + 1000 + below(trial % 2 == 0 ? 7200 : (kNoon + kDays - from) / 1000) * 1000;
    query_.set_from_ms(from);
    query_.set_until_ms(until);
    query_.set_resource(static_cast<pb::WorkQuery::Resource>(trial % 3));
    const Report found = report();
    EXPECT_EQ(found.capacity(), (std::array{8, 2, 2000}[trial % 3]) * (until - from) / 1000);
    EXPECT_EQ(work::sum_of(found.total()), found.capacity() + found.oversubscribed());

    double held = 0;
    for (const pb::JobRecord& job : jobs) {
      const std::int64_t end = (job.has_end_ms() ? job.end_ms() : now_ms_) - job.suspended_total_ms();
      held += static_cast<double>(
          std::max<std::int64_t>(std::min(end, until) - std::max(job.start_ms(), from), 0));
    }
    std::int64_t of_rows = 0;
    for (int part = 0; part < found.total().parts_size(); ++part) {
      EXPECT_GE(found.total().parts(part), 0);
      if (found.total().parts(part) > 0) parts_seen.insert(part);
      if (part > Report::UNKNOWN) continue;
      std::int64_t sum = 0;
      for (const Report::Row& row : found.rows()) sum += row.parts(part);
      EXPECT_EQ(sum, found.total().parts(part));
      of_rows += sum;
    }
    EXPECT_NEAR(of_rows, (std::array{2, 1, 500}[trial % 3]) * held / 1000, 1);
  }
  EXPECT_EQ(parts_seen.size(), work::kPartNames.size());
}

}  // namespace
}  // namespace allot::store
