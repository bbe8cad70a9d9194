#include <gmock/gmock.h>

#include "base/text.h"
#include "cli/slurm/seff/text.h"
#include "work/report.h"

namespace allot::work {
namespace {

using testing::Contains;
using testing::HasSubstr;

// It has run for an hour of the day that it asked for, on each node with 16 CPUs, 64 GiB and two GPUs.
class JobEfficiency : public testing::Test {
 protected:
  static constexpr std::int64_t kMinuteMs = 60'000;
  static constexpr std::uint64_t kGibInKib = 1 << 20;

  JobEfficiency() {
    submission_.set_user("ada");
    submission_.set_group("staff");
    job_.set_id(815);
    job_.set_state(pb::COMPLETED);
    job_.set_start_ms(0);
    job_.set_end_ms(60 * kMinuteMs);
    job_.set_time_limit_minutes(24 * 60);
    add_node("n1");
    pb::StepResult& script = *job_.mutable_batch_result();
    script.set_user_cpu_us(std::uint64_t{4} * 3600 * 1'000'000);
    script.set_max_rss_kib(4 * kGibInKib);
    watch(*script.mutable_devices(), 120, 30, 30);
  }

  void add_node(const std::string& name) {
    pb::NodeShare& share = *job_.mutable_allocation()->add_shares();
    share.set_node(name);
    share.set_cpus(16);
    share.set_tasks(1);
    share.set_memory_mib(64 << 10);
    share.add_gres()->set_name("gpu");
    share.mutable_gres(0)->set_count(2);
  }

  static void watch(pb::DeviceUsage& devices, int minutes, int busy, int busy_for_job) {
    devices.set_gpu_measured_ms(minutes * kMinuteMs);
    devices.set_gpu_busy_ms(busy * kMinuteMs);
    devices.set_job_gpu_busy_ms(busy_for_job * kMinuteMs);
  }

  // A task on each node.
  pb::StepRecord& add_step(int from_minute, int until_minute, std::uint64_t gib_each) {
    pb::StepRecord& step = steps_.emplace_back();
    step.set_step(job_.steps_made());
    job_.set_steps_made(job_.steps_made() + 1);
    step.set_state(pb::COMPLETED);
    step.set_start_ms(from_minute * kMinuteMs);
    step.set_end_ms(until_minute * kMinuteMs + 20);
    *step.mutable_shares() = job_.allocation().shares();
    pb::StepUsage& usage = *step.mutable_usage();
    usage.set_tasks(step.shares_size());
    usage.mutable_max_rss_kib()->set_total(gib_each * kGibInKib * usage.tasks());
    usage.mutable_max_rss_kib()->mutable_most()->set_value(gib_each * kGibInKib);
    return step;
  }

  Efficiency run() const {
    Efficiency found = efficiency_of(job_, submission_, steps_, 30 * kMinuteMs);
    found.cluster = "lab";
    return found;
  }
  Fit fit() const { return fit_for(run()).value(); }
  std::string options() const { return join(fit().options, " "); }

  pb::JobRecord job_;
  pb::Submission submission_;
  std::vector<pb::StepRecord> steps_;
};

TEST_F(JobEfficiency, IsSlurmsReportAndThenOurs) {
  job_.set_array_id(812);
  job_.set_array_task(3);
  EXPECT_EQ(cli::seff::describe(run()), R"(Job ID: 815
Array Job ID: 812_3
Cluster: lab
User/Group: ada/staff
State: COMPLETED (exit code 0)
Nodes: 1
Cores per node: 16
CPU Utilized: 04:00:00
CPU Efficiency: 25.00% of 16:00:00 core-walltime
Job Wall-clock time: 01:00:00
Memory Utilized: 4.00 GB
Memory Efficiency: 6.25% of 64.00 GB (64.00 GB/node)

GPUs: 2
GPU Utilized: 00:30:00
GPU Efficiency: 25.00% of 02:00:00 GPU-walltime
This would have fitted, with 25% headroom but no more than the job held:
  --cpus-per-task=5 --mem=5G --time=01:15:00 --gpus=1
Memory is sampled, so a burst between samples is missed and may need more.
Fewer GPUs have less memory between them.
Counts are fitted to average use, so a job that works in bursts would take longer.
)");
}

TEST_F(JobEfficiency, IsUnknownWhereAnyPartWasNotMeasured) {
  add_step(0, 60, 1);
  EXPECT_TRUE(run().cpu.used);
  EXPECT_FALSE(run().gpu.used);
  steps_[0].set_state(pb::NODE_FAIL);
  EXPECT_FALSE(run().cpu.used);
  steps_.clear();  // As a purge does.
  EXPECT_THAT(cli::seff::describe(run()),
              HasSubstr("CPU Utilized: unknown\nCPU Efficiency: unknown of 16:00:00"));
  EXPECT_EQ(options(), "--time=01:15:00");
  EXPECT_THAT(to_json(run()), HasSubstr("\"peak_bytes\": null"));
}

TEST_F(JobEfficiency, OfARunningJobIsUnknown) {
  job_.set_state(pb::RUNNING);
  job_.clear_end_ms();
  EXPECT_EQ(run().time.used, 1800);
  EXPECT_FALSE(run().cpu.used);
  EXPECT_FALSE(fit_for(run()));
}

TEST_F(JobEfficiency, AddsTheMemoryOfStepsThatRanTogether) {
  add_node("n2");
  add_step(0, 10, 8);
  add_step(10, 30, 5);
  add_step(20, 40, 6);
  EXPECT_EQ(run().memory.used, (4 + 2 * 11) * 1024.0 * kGibInKib);
  EXPECT_EQ(run().node_memory_kib, (4 + 11) * kGibInKib);
}

TEST_F(JobEfficiency, CountsOnlyWhatEachStepAddsToTheJobsGpus) {
  add_node("n2");
  watch(*add_step(0, 60, 1).mutable_usage()->mutable_devices(), 240, 90, 60);
  EXPECT_EQ(run().gpu.used, 90 * 60);
}

TEST_F(JobEfficiency, NeverShrinksARunThatWasCutShort) {
  for (const pb::JobState state : {pb::TIMEOUT, pb::OUT_OF_MEMORY, pb::PREEMPTED, pb::NODE_FAIL}) {
    job_.set_state(state);
    EXPECT_EQ(options(), "");
    EXPECT_EQ(fit().notes.size(), 1);
  }
  job_.set_state(pb::COMPLETED);
  job_.mutable_step_overrun();
  EXPECT_THAT(fit().notes, Contains(HasSubstr("ran out of memory")));
}

TEST_F(JobEfficiency, FitsOneThreadToOneCpuAndNothingAboveWhatWasHeld) {
  job_.mutable_batch_result()->set_user_cpu_us(std::uint64_t{3620} * 1'000'000);
  job_.mutable_batch_result()->set_max_rss_kib(60 * kGibInKib);
  job_.mutable_batch_result()->mutable_devices()->set_job_gpu_busy_ms(0);
  job_.set_time_limit_minutes(61);
  EXPECT_EQ(options(), "--cpus-per-task=1 --mem=64G --time=01:01:00");
  EXPECT_EQ(fit().gpus, 0);
  job_.mutable_allocation()->mutable_shares(0)->set_tasks(16);
  add_step(0, 60, 0);
  EXPECT_THAT(fit().notes, Contains("Its 16 tasks kept 1.0 CPUs busy, so fewer tasks may do."));
}

TEST_F(JobEfficiency, KeepsTheTasksOfAScriptThatRanNoSrun) {
  job_.mutable_allocation()->mutable_shares(0)->set_tasks(4);
  EXPECT_THAT(options(), HasSubstr("--nodes=1 --ntasks=4 --cpus-per-task=1 --mem=5G"));
  EXPECT_THAT(fit().notes, Contains(HasSubstr("no tasks with srun")));
  add_node("n2");
  EXPECT_EQ(options(), "--time=01:15:00");
  EXPECT_THAT(fit().notes, Contains(HasSubstr("no tasks with srun")));
}

TEST_F(JobEfficiency, TiesMemoryToTheLayoutOrToCpus) {
  add_node("n2");
  add_step(0, 60, 4);
  job_.mutable_allocation()->mutable_shares(0)->set_tasks(2);
  job_.mutable_allocation()->mutable_shares(1)->set_tasks(3);
  EXPECT_EQ(options(),
            "--nodes=2 --ntasks=5 --ntasks-per-node=3 --cpus-per-task=1 --mem=10G --time=01:15:00");
  submission_.mutable_sizing()->set_memory_per_cpu_mib(4096);
  EXPECT_EQ(options(), "--cpus-per-task=1 --mem-per-cpu=5G --time=01:15:00");
}

TEST_F(JobEfficiency, LeavesARunOfFewSamplesItsMemory) {
  job_.set_end_ms(100'000);
  job_.mutable_batch_result()->set_user_cpu_us(100'000'000);
  EXPECT_THAT(options(), HasSubstr("--cpus-per-task=1 --mem=64G"));
  submission_.mutable_sizing()->set_memory_per_cpu_mib(4096);
  EXPECT_THAT(options(), HasSubstr("--cpus-per-task=1 --mem-per-cpu=64G"));
}

TEST_F(JobEfficiency, OfGpusIsUnknownIfNoStepCountedForTheJob) {
  job_.mutable_batch_result()->clear_devices();
  for (int count = 0; count < 20; ++count) {
    pb::DeviceUsage& devices = *add_step(0, 60, 0).mutable_usage()->mutable_devices();
    watch(devices, 120, 30, 0);
    devices.clear_job_gpu_busy_ms();
  }
  EXPECT_FALSE(run().gpu.used);
}

TEST_F(JobEfficiency, CautionsAgainstAShortRun) {
  EXPECT_THAT(fit().notes, testing::Not(Contains(HasSubstr("too short"))));
  job_.set_end_ms(59'000);
  EXPECT_THAT(fit().notes, Contains(HasSubstr("too short")));
}

TEST(Csv, TextNeverBeginsAFormula) {
  const std::pair<std::string, std::string> cases[] = {
      {"relax-2", R"("relax-2")"},
      {"=1+1", R"("'=1+1")"},
      {"+1", R"("'+1")"},
      {"-1", R"("'-1")"},
      {"@SUM(A1)", R"x("'@SUM(A1)")x"},
      {"  =1", R"("  '=1")"},
      {"\t=1", R"("\x09=1")"},
      {"a\r\n=1", R"("a\x0d\x0a=1")"},
      {"a\",=1", R"("a"",'=1")"},
      {"a;\"=1", R"("a;""'=1")"},
      {"\uff1d"
       "1",
       "\"'\uff1d"
       "1\""},
  };
  for (const auto& [text, cell] : cases) EXPECT_EQ(csv_text(text), cell);
}

}  // namespace
}  // namespace allot::work
