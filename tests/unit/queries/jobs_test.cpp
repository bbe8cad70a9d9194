#include <deque>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "cli/slurm/show/entities.h"
#include "cli/slurm/squeue/columns.h"
#include "cli/slurm/squeue/rows.h"

namespace allot::cli::squeue {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr Time kNow = from_ms(1'800'000'000'000);

class JobsTest : public testing::Test {
 protected:
  pb::JobRecord& add(const std::string& partitions = "main") {
    pb::JobRecord& job = records_.emplace_back();
    job.set_id(records_.size());
    job.set_time_limit_minutes(90);
    submissions_.emplace_back().mutable_request()->set_partitions(partitions);
    jobs_.emplace_back(job, submissions_.back(), context_);
    return job;
  }
  pb::JobRecord& add_array(const std::string& tasks) {
    pb::JobRecord& job = add();
    job.set_array_id(job.id());
    job.set_array_tasks(tasks);
    return job;
  }
  pb::JobRecord& add_running(std::chrono::seconds age) {
    pb::JobRecord& job = add();
    job.set_state(pb::RUNNING);
    job.set_start_ms(to_ms(kNow - age));
    job.mutable_allocation()->add_shares()->set_node("n1");
    return job;
  }
  std::string list(std::string_view format) const {
    const listing::Table table(job_columns());
    std::vector<view::JobView> rows = make_rows(jobs_, settings_);
    table.sort(rows, listing::parse_order(chosen_order(settings_), table.specs()).value());
    std::vector<std::string> lines;
    table.write(listing::parse_codes(format, table.specs()).value(), rows, false,
                [&](std::string_view line) { lines.emplace_back(trim(line)); });
    return join(lines, " ");
  }

  Settings settings_;
  view::JobContext context_{.now = kNow};
  std::deque<pb::JobRecord> records_;
  std::deque<pb::Submission> submissions_;
  std::vector<view::JobView> jobs_;
};

TEST_F(JobsTest, NoCodeOrNameIsDeclaredTwice) {
  for (const auto columns : {job_columns(), step_columns()}) {
    std::set<std::string> seen;
    for (const auto& [spec, value] : columns) {
      EXPECT_TRUE(spec.code == 0 || seen.insert({spec.code}).second) << spec.code;
      for (const auto name : split(spec.name, '|')) EXPECT_TRUE(seen.insert(to_lower(name)).second) << name;
    }
  }
}

TEST_F(JobsTest, DefaultOrderIsPartitionStatePriority) {
  add_running(1s);
  add().set_priority(5);
  add().set_priority(7);
  add();
  add();
  add("debug");
  EXPECT_EQ(list("%i"), "6 3 2 5 4 1");
}

TEST_F(JobsTest, TimesOfARunningAndAWaitingJob) {
  add().set_time_limit_minutes(kUnlimited);
  add_running(61s);
  EXPECT_EQ(list("%M|%L|%l|%R"), "0:00|UNLIMITED|UNLIMITED|(None) 1:01|1:28:59|1:30:00|n1");
}

TEST_F(JobsTest, AnArrayIsFoldedUnlessAskedOtherwise) {
  add_array("1-3").set_array_throttle(2);
  EXPECT_EQ(list("%i|%K"), "1_[1-3%2]|1-3%2");
  settings_.row_per_task = true;
  EXPECT_EQ(list("%i|%K"), "1_1|1 1_2|2 1_3|3");
}

TEST_F(JobsTest, TaskListsAreSteppedAndCutAsInSlurm) {
  add_array("0-20:5");
  add_array("0-50:5");
  EXPECT_EQ(list("%K"), "0-50:5 0,5,10,15,20");
  context_.task_list_bytes = 10;
  EXPECT_EQ(list("%i"), "2_[0-50:5] 1_[0,5,10...]");
}

TEST_F(JobsTest, ARightJustifiedTimeIsNeverCut) {
  add().set_time_limit_minutes(36 * 60);
  EXPECT_EQ(list("%.9l|%9l|%.3R"), "1-12:00:00|1-12:00:0|(No");
}

TEST_F(JobsTest, TasksThatWaitApartRejoinTheirArray) {
  add_array("3-5");
  for (const std::uint32_t task : {1, 2}) {
    pb::JobRecord& job = task == 1 ? add_running(1s) : add();
    job.set_array_id(1);
    job.set_array_task(task);
  }
  records_.back().mutable_reason()->set_code(pb::Reason::HELD_BY_USER);
  pb::Reply reply;
  reply.mutable_job_page()->mutable_jobs()->Add(records_.begin(), records_.end());
  *reply.mutable_job_page()->add_submissions() = submissions_[0];
  view::JobList loaded;
  ASSERT_TRUE(loaded.add_page(reply, {}));
  loaded.gather_waiting_tasks();
  jobs_ = loaded.jobs();
  EXPECT_EQ(list("%i%R"), "1_[2-5](None,JobHeldUser) 1_1n1");
}

TEST_F(JobsTest, ALineForEachChosenPartition) {
  add("main,debug,gpu");
  settings_.row_per_partition = true;
  settings_.partitions = "main,debug";
  EXPECT_EQ(list("%P"), "debug main");
}

TEST_F(JobsTest, FiltersByRunTime) {
  add();
  add_running(30s);
  add_running(90s);
  settings_.running_under = 60s;
  EXPECT_EQ(list("%i"), "2");
  settings_ = {.running_over = 60s};
  EXPECT_EQ(list("%i"), "3");
}

TEST_F(JobsTest, AListThatNamesNothingPossibleMatchesNothing) {
  EXPECT_THAT(make_selection({})->filter.states(),
              ElementsAre(pb::PENDING, pb::RUNNING, pb::SUSPENDED, pb::COMPLETING));
  EXPECT_TRUE(make_selection({.states = "cf"})->matches_nothing);
  EXPECT_TRUE(make_selection({.names = ""})->matches_nothing);
  EXPECT_FALSE(make_selection({.states = "cf,all"})->matches_nothing);
  EXPECT_THAT(make_selection({.states = "soon"}).error().message,
              HasSubstr("Invalid job state specified: soon"));
}

TEST_F(JobsTest, SizesUseHalvesOfAUnit) {
  EXPECT_EQ(view::size_text({512}), "512M");
  EXPECT_EQ(view::size_text({1500}), "1500M");
  EXPECT_EQ(view::size_text({1536}), "1.50G");
  EXPECT_EQ(view::size_text({1 << 20}), "1T");
  EXPECT_EQ(view::tres_text({{"mem", 2048}, {"cpu", 1}, {"gres/gpu", 2}, {"license/x", 1}}, {"gres/gpu"}),
            "cpu=1,mem=2G,gres/gpu=2");
}

TEST_F(JobsTest, PreemptionAndThePlanAreShownWhereThereAreAny) {
  const std::string now = view::timestamp(kNow).text();
  pb::JobRecord& running = add_running(30s);
  add().set_planned_nodes("n[1-2]");
  EXPECT_EQ(list("%Y"), "n[1-2] (null)");
  EXPECT_THAT(show::describe_job(jobs_[1], {}), HasSubstr(" NodeList= SchedNodeList=n[1-2]\n"));
  EXPECT_THAT(show::describe_job(jobs_[0], {}), Not(HasSubstr("Preempt")));
  running.set_preemptible_ms(to_ms(kNow));
  EXPECT_THAT(show::describe_job(jobs_[0], {}),
              HasSubstr("\n   PreemptEligibleTime=" + now + " PreemptTime=None\n"));
  running.mutable_preemption()->set_time_ms(to_ms(kNow));
  EXPECT_THAT(show::describe_job(jobs_[0], {}), HasSubstr(" PreemptTime=" + now));
}

TEST_F(JobsTest, ShowGivesTheCauseOfALaunchFailure) {
  pb::JobRecord& job = add();
  EXPECT_THAT(show::describe_job(jobs_[0], {}), Not(HasSubstr("Explanation")));
  job.mutable_reason()->set_code(pb::Reason::LAUNCH_FAILURE);
  job.mutable_reason()->set_subject("/logs/a\nb: Permission denied");
  EXPECT_THAT(show::describe_job(jobs_[0], {}),
              HasSubstr("Dependency=(null)\n   Explanation=/logs/a\\x0ab: Permission denied\n   Requeue="));
  EXPECT_EQ(std::ranges::count(show::describe_job(jobs_[0], {.one_line = true}), '\n'), 1);
}

}  // namespace
}  // namespace allot::cli::squeue
