#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "cli/slurm/show/entities.h"
#include "cli/slurm/squeue/columns.h"
#include "cli/slurm/squeue/rows.h"

namespace allot::cli::squeue {
namespace {

using testing::HasSubstr;
using testing::Not;

class StepsTest : public testing::Test {
 protected:
  static constexpr std::int64_t kNowMs = 1'800'000'000'000;

  // It has run for 100 s on n1 and n2.
  pb::JobRecord& add_job(pb::JobRequest::Holder holder = pb::JobRequest::SCRIPT) {
    pb::JobRecord& job = *page_.add_jobs();
    job.set_id(page_.jobs_size());
    job.set_key(job.id());
    job.set_submission_key(job.id());
    job.set_state(pb::RUNNING);
    job.set_start_ms(kNowMs - 100'000);
    for (const char* node : {"n1", "n2"}) {
      pb::NodeShare& share = *job.mutable_allocation()->add_shares();
      share.set_node(node);
      share.set_cpus(4);
    }
    pb::Submission& submission = *page_.add_submissions();
    submission.set_key(job.id());
    submission.mutable_request()->set_holder(holder);
    return job;
  }

  // It has run for 30 s, with two tasks on n2.
  pb::StepRecord& add_step(const pb::JobRecord& job, std::uint32_t number) {
    pb::StepRecord& step = *page_.add_steps();
    step.set_job_key(job.key());
    step.set_step(number);
    step.set_state(pb::RUNNING);
    step.set_start_ms(kNowMs - 30'000);
    step.mutable_request()->set_name("solve");
    pb::NodeShare& share = *step.add_shares();
    share.set_node("n2");
    share.set_cpus(3);
    share.set_tasks(2);
    share.set_memory_mib(512);
    return step;
  }

  void add_components() {
    for (const std::uint32_t component : {0, 1}) {
      pb::JobRecord& job = add_job();
      job.set_het_id(1);
      job.set_het_size(2);
      job.set_component(component);
      add_step(job, 0);
    }
  }

  view::JobList& loaded() {
    pb::Reply reply;
    reply.set_now_ms(kNowMs);
    *reply.mutable_job_page() = page_;
    EXPECT_TRUE(list_.emplace().add_page(reply, {}));
    return *list_;
  }

  // `steps` is the value of -s.
  std::string list(std::string_view names, const std::optional<std::string>& steps = std::nullopt) {
    const Settings settings{.steps = steps};
    const listing::Table table(steps ? step_columns() : job_columns());
    auto rows =
        make_rows(steps ? loaded().steps(make_selection(settings).value().steps) : loaded().jobs(), settings);
    table.sort(rows, listing::parse_order("i", table.specs()).value());
    std::string format;
    for (const std::string_view name : split_list(names)) format += fmt::format("{}:|,", name);
    std::vector<std::string> lines;
    table.write(listing::parse_names(format, table.specs()).value(), rows, false,
                [&](std::string_view line) { lines.emplace_back(line.substr(0, line.size() - 2)); });
    return join(lines, " ");
  }

  std::string show_job(std::size_t place) {
    return show::describe_job(loaded().jobs().at(place), {.details = true});
  }

  pb::JobPage page_;
  std::optional<view::JobList> list_;
};

TEST_F(StepsTest, AreListedByNumberAndThenByName) {
  const pb::JobRecord& job = add_job();
  for (const std::uint32_t number : {2U, 10U, model::kExternStep}) add_step(job, number);
  add_step(add_job(pb::JobRequest::CLIENT), 0);
  EXPECT_EQ(list("StepID,StepName,Nodes,NumTasks,NumCPUs,TimeUsed", ""),
            "1.2|solve|n2|2|3|0:30 1.10|solve|n2|2|3|0:30 1.batch|batch|n1|1|4|1:40 "
            "1.extern|extern|n[1-2]|2|8|0:30 2.0|solve|n2|2|3|0:30");
  EXPECT_EQ(list("StepID", "1.10,1.batch,2.batch,2.7"), "1.10 1.batch");
}

TEST_F(StepsTest, ASuspensionCountsOnlyAgainstStepsThatItStopped) {
  pb::JobRecord& job = add_job();
  job.set_suspended_total_ms(20'000);
  job.set_state(pb::SUSPENDED);
  job.set_suspend_changed_ms(kNowMs - 5000);
  add_step(job, 0).set_job_run_ms(50'000);  // The first suspension was over by then.
  add_step(job, 1).set_job_run_ms(70'000);
  EXPECT_EQ(list("StepID,StepState,TimeUsed", ""),
            "1.0|SUSPENDED|0:25 1.1|SUSPENDED|0:05 1.batch|SUSPENDED|1:15");
}

TEST_F(StepsTest, ComponentsAreNamedAfterTheFirstWhichAloneHasTheScript) {
  add_components();
  add_job();
  EXPECT_EQ(list("JobArrayID,JobID,HetJobID,HetJobOffset,HetJobIDSet"),
            "1+0|1|1|0|1-2 1+1|2|1|1|1-2 3|3|N/A|N/A|N/A");
  EXPECT_EQ(list("StepID", ""), "1+0.0 1+0.batch 1+1.0 3.batch");
  EXPECT_EQ(list("StepID", "1.0"), "1+0.0 1+1.0");
  EXPECT_EQ(list("StepID", "1+1.0"), "1+1.0");
  EXPECT_THAT(show_job(1),
              testing::StartsWith("JobId=2 HetJobId=1 HetJobOffset=1 JobName=\n   HetJobIdSet=1-2\n"));
}

TEST_F(StepsTest, AJobInItsPrologRunsWithoutABatchStep) {
  add_job().set_stage(pb::JobRecord::NODE_PROLOG);
  EXPECT_EQ(list("State,Reason,ReasonList,NodeList"), "RUNNING|Prolog|(Prolog)|n[1-2]");
  EXPECT_EQ(list("StepID", ""), "");
}

TEST_F(StepsTest, ACompletingJobShowsTheNodesThatItStillHolds) {
  pb::JobRecord& job = add_job();
  job.set_state(pb::CANCELLED);
  job.set_completing(true);
  job.add_released_shares(0);
  job.mutable_reason()->set_code(pb::Reason::CLEANING);
  job.mutable_reason()->set_subject("the epilog on n2");
  EXPECT_EQ(list("State,NumNodes,ReasonList"), "COMPLETING|1|n2");
  EXPECT_THAT(show_job(0),
              HasSubstr("Reason=Cleaning Dependency=(null)\n   Explanation=it awaits the epilog on n2\n"));
  job.set_completing(false);
  EXPECT_EQ(list("NumNodes,NodeList"), "2|n[1-2]");
}

TEST_F(StepsTest, AJobWithoutAScriptHasNoStreams) {
  pb::JobRecord& job = add_job(pb::JobRequest::CLIENT);
  job.set_state(pb::OUT_OF_MEMORY);
  job.set_derived_exit_code(5);
  EXPECT_THAT(show_job(0), HasSubstr("BatchFlag=0 Reboot=0 ExitCode=0:125\n   DerivedExitCode=5:0\n"));
  EXPECT_THAT(show_job(0), Not(HasSubstr("StdOut")));
}

TEST_F(StepsTest, AStepIsShownAsARecord) {
  pb::StepRequest& request = *add_step(add_job(pb::JobRequest::CLIENT), 3).mutable_request();
  request.set_time_limit_minutes(5);
  request.set_distribution(pb::StepRequest::CYCLIC);
  request.set_submit_host("login");
  request.set_submit_pid(77);
  request.mutable_resources()->set_gpus_per_task("1");
  EXPECT_THAT(show::describe_step(loaded().steps({}).at(0), {}), testing::EndsWith(R"( TimeLimit=00:05:00
   State=RUNNING Partition= NodeList=n2
   Nodes=1 CPUs=3 Tasks=2 Name=solve Network=(null)
   TRES=cpu=3,mem=512M,node=1
   ResvPorts=(null)
   CPUFreqReq=Default Dist=Cyclic
   SrunHost:Pid=login:77
   TresPerTask=gres/gpu:1

)"));
}

}  // namespace
}  // namespace allot::cli::squeue
