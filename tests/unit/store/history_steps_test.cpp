#include <set>

#include "unit/store/history_fixture.h"

namespace allot::store {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class StepHistoryTest : public HistoryTest {
 protected:
  static pb::StepRecord step_of(const pb::JobRecord& job, std::uint32_t number, pb::JobState state) {
    pb::StepRecord step;
    step.set_key((job.key() * 10 + job.attempt()) << 32U | number);
    step.set_job_key(job.key());
    step.set_attempt(job.attempt());
    step.set_step(number);
    step.set_state(state);
    step.set_start_ms(kNoon);
    if (state != pb::RUNNING) step.set_end_ms(kNoon + 1000);
    return step;
  }

  static pb::Change put_step(const pb::StepRecord& step) {
    return change_of(pb::Change::STEP, step.key(), step.SerializeAsString());
  }

  static pb::HistoryQuery with_steps() {
    pb::HistoryQuery query;
    query.set_with_steps(true);
    query.set_every_attempt(true);
    return query;
  }

  // Enough steps for several pages.
  void record_steps(const pb::JobRecord& job, std::uint32_t count, std::size_t bytes_each) {
    std::vector<pb::Change> changes{put(job)};
    for (std::uint32_t number = 0; number < count; ++number) {
      pb::StepRecord step = step_of(job, number, pb::COMPLETED);
      step.mutable_request()->set_submit_line(std::string(bytes_each, 'x'));
      changes.push_back(put_step(step));
    }
    record(changes);
  }

  static std::vector<std::string> only_steps(std::vector<std::string> found) {
    std::erase_if(found, [](const std::string& line) { return line.find('.') == std::string::npos; });
    return found;
  }
};

TEST_F(StepHistoryTest, FollowsAStepAndKeepsItAfterItLeavesTheQueue) {
  const pb::JobRecord job = started(waiting(7));
  record({put(job), put_step(step_of(job, model::kExternStep, pb::RUNNING)),
          put_step(step_of(job, 0, pb::RUNNING))});
  EXPECT_THAT(ask(with_steps()), ElementsAre("7 RUNNING", "7.0 RUNNING", "7.extern RUNNING"));

  pb::StepRecord last = step_of(job, 0, pb::FAILED);
  pb::StepResult result;
  result.set_user_cpu_us(30);
  result.set_system_cpu_us(12);
  result.set_max_rss_kib(900);
  model::add_usage(*last.mutable_usage(), "n1", result);
  commit({put_step(last), change_of(pb::Change::STEP, last.key(), std::nullopt)});
  reopen();
  catch_up();
  EXPECT_THAT(ask(with_steps()), ElementsAre("7 RUNNING", "7.0 FAILED", "7.extern RUNNING"));
  EXPECT_THAT(ask({}), ElementsAre("7 RUNNING"));
  EXPECT_EQ(must(database("history.db").integer("SELECT cpu_us + max_rss_kib FROM steps WHERE step = 0")),
            942);
}

TEST_F(StepHistoryTest, LeavesOutHiddenSteps) {
  const pb::JobRecord job = started(waiting(7));
  pb::StepRecord transfer = step_of(job, model::kFirstTransferStep, pb::COMPLETED);
  transfer.set_is_hidden(true);
  record({put(job), put_step(transfer)});
  EXPECT_EQ(must(database("history.db").integer("SELECT count(*) FROM steps")), 0);
}

TEST_F(StepHistoryTest, EachAttemptHasItsOwnSteps) {
  const pb::JobRecord first = ended(started(waiting(7)), pb::REQUEUED);
  pb::JobRecord second = started(waiting(7));
  second.set_attempt(1);
  record({put_step(step_of(first, 0, pb::CANCELLED)), put(first, pb::Change::PAST_ATTEMPT), put(second),
          put_step(step_of(second, 0, pb::RUNNING))});
  EXPECT_THAT(ask(with_steps()), ElementsAre("7 RUNNING", "7.0 RUNNING", "7 REQUEUED", "7.0 CANCELLED"));
}

TEST_F(StepHistoryTest, ManyStepsComeInPagesAndEachOnce) {
  record_steps(started(waiting(1)), 40'000, 0);
  record_steps(started(waiting(2)), 5, kMegabyte / 2);
  record_steps(started(waiting(3)), 2, 0);
  const std::vector<std::string> found = only_steps(ask(with_steps()));
  EXPECT_EQ(found.size(), 40'007);
  EXPECT_EQ(std::set(found.begin(), found.end()).size(), 40'007);
  EXPECT_GE(pages_, 6);
}

TEST_F(StepHistoryTest, AJobThatEndsBetweenPagesCostsNoOtherItsSteps) {
  record_steps(started(waiting(1)), 4, kMegabyte / 2);
  record_steps(started(waiting(2)), 1, 0);
  pb::HistoryQuery query = with_steps();
  query.set_cursor(must(reader_->query(query, from_ms(kNoon))).history_cursor());
  record({put(ended(started(waiting(1)), pb::COMPLETED))});
  EXPECT_THAT(only_steps(ask(query)), ElementsAre("2.0 COMPLETED", "1.0 COMPLETED", "1.1 COMPLETED",
                                                  "1.2 COMPLETED", "1.3 COMPLETED"));
}

TEST_F(StepHistoryTest, LostHistoryGoesOnFromTheStepsInTheQueue) {
  SQLITE_ONLY();
  const pb::JobRecord job = started(waiting(7));
  record({put(job), put_step(step_of(job, 0, pb::RUNNING))});
  age_the_log(true);
  close();
  for (const char* file : {"history.db", "history.db-wal", "history.db-shm"})
    std::filesystem::remove(directory_ + "/" + file);
  reopen();
  catch_up();
  EXPECT_THAT(ask(with_steps()), ElementsAre("7 RUNNING", "7.0 RUNNING"));
}

TEST_F(StepHistoryTest, FindsComponentsTogetherAndApart) {
  for (const std::uint32_t component : {0, 1, 2}) {
    pb::JobRecord job = waiting(12 + component);
    job.set_het_id(12);
    job.set_component(component);
    commit({put(job)});
  }
  record({put(waiting(15))});
  for (const char* jobs : {"12", "12,13,12+1", "12+0,13,12+2,14"})
    EXPECT_THAT(ask_for(jobs), UnorderedElementsAre("12+0 PENDING", "12+1 PENDING", "12+2 PENDING")) << jobs;
  EXPECT_THAT(ask_for("12+1"), ElementsAre("12+1 PENDING"));
  EXPECT_THAT(ask_for("13"), ElementsAre("12+1 PENDING"));
  EXPECT_THAT(ask_for("12+3,13+1,15+0"), IsEmpty());
}

}  // namespace
}  // namespace allot::store
