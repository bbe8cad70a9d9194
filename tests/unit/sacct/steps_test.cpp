#include "model/selector.h"
#include "unit/sacct/fixture.h"

namespace allot::cli::sacct {
namespace {

class SacctStepsTest : public SacctTest {
 protected:
  // It ran for a minute, with a task on each of the job's nodes.
  pb::StepRecord& add_step(const pb::JobRecord& job, std::uint32_t number,
                           pb::JobState state = pb::COMPLETED) {
    pb::StepRecord& step = *reply_.mutable_job_page()->add_steps();
    step.set_job_key(job.key());
    step.set_attempt(job.attempt());
    step.set_step(number);
    step.set_state(state);
    step.set_start_ms(kNow - 8 * kMinute);
    if (state != pb::RUNNING) step.set_end_ms(kNow - 7 * kMinute);
    step.mutable_request()->set_name("solve");
    for (pb::NodeShare share : job.allocation().shares()) {
      share.set_cpus(1);
      share.set_tasks(1);
      share.set_memory_mib(100);
      *step.add_shares() = share;
    }
    return step;
  }

  static void measure(pb::StepRecord& step, const char* node, std::uint32_t rank, std::uint64_t cpu_seconds,
                      std::uint64_t rss_kib, std::uint64_t read_mib) {
    pb::StepResult result;
    result.set_user_cpu_us(cpu_seconds * 1'000'000);
    pb::TaskUsage& task = *result.add_tasks();
    task.set_rank(rank);
    task.set_cpu_us(result.user_cpu_us());
    task.set_max_rss_kib(rss_kib);
    task.set_read_bytes(read_mib << 20U);
    task.set_written_bytes(rank * std::uint64_t{1000});
    model::add_usage(*step.mutable_usage(), node, result);
  }

  void turn_the_page() {
    earlier_pages_.push_back(reply_);
    reply_.mutable_job_page()->clear_steps();
  }

  void add_components() {
    for (const std::uint32_t component : {0, 1}) {
      pb::JobRecord& job = add(12 + component, pb::RUNNING);
      job.set_het_id(12);
      job.set_component(component);
      add_step(job, 0);
    }
  }
};

TEST_F(SacctStepsTest, EachStepHasARowAfterItsJob) {
  const pb::JobRecord& job = add(1, pb::RUNNING);
  add_step(job, 2, pb::CANCELLED).set_cancelled_by(7);
  add_step(job, 10, pb::RUNNING).mutable_request()->set_distribution(pb::StepRequest::PLANE);
  add_step(job, model::kExternStep, pb::RUNNING);
  EXPECT_EQ(show("-nP -o jobid,jobname,state,elapsed,ntasks,layout,nodelist,alloctres"),
            "1|simulation_of_weather|RUNNING|00:09:00|||n[1-2]|billing=4,cpu=4,mem=3G,node=2\n"
            "1.batch|batch|RUNNING|00:09:00|1|Unknown|n1|cpu=2,mem=1.50G,node=1\n"
            "1.extern|extern|RUNNING|00:08:00|2|Unknown|n[1-2]|billing=4,cpu=4,mem=3G,node=2\n"
            "1.2|solve|CANCELLED by 7|00:01:00|2|Block|n[1-2]|cpu=2,mem=200M,node=2\n"
            "1.10|solve|RUNNING|00:08:00|2|Plane|n[1-2]|cpu=2,mem=200M,node=2\n");
  EXPECT_EQ(show("-nP -o jobid -j 1.10,1.extern"), "1.extern\n1.10\n");
  EXPECT_EQ(show("-XnP -o jobid -j 1.10"), "1\n");
}

TEST_F(SacctStepsTest, AJobWithoutAScriptHasNoBatchRow) {
  submission().mutable_request()->set_holder(pb::JobRequest::CLIENT);
  pb::JobRecord& job = add(1, pb::FAILED);
  job.mutable_batch_result()->set_exit_code(4);
  job.set_derived_signal(9);
  add_step(job, 0, pb::CANCELLED).set_signal(9);
  add_step(job, model::kInteractiveStep, pb::FAILED).set_exit_code(4);
  EXPECT_EQ(show("-nP -o jobid,exitcode,derivedexitcode,nnodes,stdout"),
            "1|4:0|0:9|2|\n1.interactive|4:0||1|\n1.0|0:9||2|\n");
}

TEST_F(SacctStepsTest, SaysWhatTheTasksUsedAndWhere) {
  pb::StepRecord& step = add_step(add(1, pb::RUNNING), 0);
  EXPECT_EQ(show("-nP -j 1.0 -o maxrss,maxrssnode,avecpu,tresusageintot"), "|||\n");
  measure(step, "n1", 0, 10, 1001, 3);
  measure(step, "n2", 1, 4, 3000, 1);
  const auto fields = [&](const char* names) { return show(fmt::format("-nP -j 1.0 -o {}", names)); };
  EXPECT_EQ(fields("maxrss,maxrssnode,maxrsstask,averss"), "3000K|n2|1|2000K\n");
  EXPECT_EQ(fields("mincpu,mincpunode,mincputask,avecpu,totalcpu"), "00:00:04|n2|1|00:00:07|00:00:14\n");
  EXPECT_EQ(fields("maxdiskread,maxdiskreadnode,avediskread,maxdiskwritetask"), "3M|n1|2M|1\n");
  EXPECT_EQ(fields("tresusageintot,tresusageoutave"),
            "cpu=00:00:14,energy=0,fs/disk=4M,mem=4001K,pages=0,vmem=0|energy=0,fs/disk=500\n");
  EXPECT_EQ(fields("tresusageinminnode,tresusageinmaxtask,tresusageoutmaxnode"),
            "cpu=n2,energy=n1,fs/disk=n2,mem=n1,pages=n1,vmem=n1|cpu=0,fs/disk=0,mem=1,pages=0,vmem=0|"
            "energy=n1,fs/disk=n2\n");
}

TEST_F(SacctStepsTest, ShowsDevicesWhereTheyWereMeasured) {
  pb::JobRecord& job = add(1, pb::COMPLETED);
  pb::StepRecord& step = add_step(job, 0);
  pb::StepResult result;
  result.set_max_rss_kib(0);
  pb::DeviceUsage& devices = *result.mutable_devices();
  devices.set_gpu_busy_ms(45'000);
  devices.set_gpu_measured_ms(60'000);
  devices.set_gpu_memory_kib(2048);
  devices.set_energy_measured_ms(60'000);
  devices.set_energy_millijoules(1'250'000);
  devices.set_job_energy_millijoules(400'000);
  for (pb::NodeShare& share : *step.mutable_shares()) {
    share.add_gres()->set_name("gpu");
    share.mutable_gres(0)->set_count(1);
    model::add_usage(*step.mutable_usage(), share.node(), result);
  }
  EXPECT_EQ(show("-nP -o consumedenergyraw"), "\n\n2500\n");  // The script was not watched.
  job.mutable_batch_result()->mutable_devices()->set_energy_measured_ms(5 * kMinute);
  EXPECT_EQ(show("-nP -o consumedenergy,consumedenergyraw"), "800|800\n0|0\n2.50K|2500\n");
  job.set_steps_made(2);  // One has been purged.
  EXPECT_EQ(show("-XnP -o consumedenergyraw"), "\n");
  EXPECT_EQ(show("-nP -j 1.0 -o tresusageintot,tresusageinave,tresusageinmin"),
            "cpu=00:00:00,energy=2500,fs/disk=0,gres/gpumem=2M,gres/gpuutil=150,mem=0,pages=0,vmem=0|"
            "cpu=00:00:00,energy=1250,fs/disk=0,gres/gpumem=2M,gres/gpuutil=75,mem=0,pages=0,vmem=0|"
            "cpu=00:00:00,fs/disk=0,mem=0,pages=0,vmem=0\n");
}

TEST_F(SacctStepsTest, AJobsCpuTimeCountsEachStepOnceAcrossPages) {
  pb::JobRecord& job = add(1, pb::COMPLETED);
  job.mutable_batch_result()->set_user_cpu_us(1'000'000);
  measure(add_step(job, 0), "n1", 0, 10, 1, 0);
  measure(add_step(job, 1), "n1", 0, 20, 1, 0);
  turn_the_page();
  measure(add_step(job, 1), "n1", 0, 20, 1, 0);
  measure(add_step(job, 2), "n1", 0, 5, 1, 0);
  EXPECT_EQ(show("-nP -o jobid,totalcpu"),
            "1|00:00:36\n1.batch|00:00:01\n1.0|00:00:10\n1.1|00:00:20\n1.2|00:00:05\n");
  EXPECT_EQ(show("-XnP -o totalcpu"), "00:00:36\n");
}

TEST_F(SacctStepsTest, ALaterAttemptDoesNotInheritSteps) {
  pb::JobRecord& job = add(1, pb::REQUEUED);
  add_step(job, 0);
  turn_the_page();
  job.set_attempt(1);
  EXPECT_EQ(show("-nP -o jobid"), "1\n1.batch\n");
  EXPECT_EQ(show("-DnP -o jobid"), "1\n1.batch\n1.0\n1\n1.batch\n");
}

TEST_F(SacctStepsTest, RunningOutOfMemoryHasSlurmsStatus) {
  pb::JobRecord& job = add(1, pb::OUT_OF_MEMORY);
  job.mutable_batch_result()->set_signal(9);
  job.mutable_batch_result()->mutable_out_of_memory()->set_kills(1);
  add_step(job, 0, pb::OUT_OF_MEMORY).set_signal(9);
  EXPECT_EQ(show("-bnP"), "1|OUT_OF_MEMORY|0:125\n1.batch|OUT_OF_MEMORY|0:125\n1.0|OUT_OF_MEMORY|0:125\n");
}

TEST_F(SacctStepsTest, ComponentsAreShownTogetherOrApart) {
  add_components();
  EXPECT_EQ(show("-nP -o jobid,jobidraw -j 12"),
            "12+0|12\n12+0.batch|12.batch\n12+0.0|12.0\n12+1|13\n12+1.0|13.0\n");
  EXPECT_EQ(show("-nP -o jobid -j 12.0"), "12+0.0\n12+1.0\n");
  EXPECT_EQ(show("-nP -o jobid -j 12+1.0"), "12+1.0\n");
  EXPECT_EQ(show("-XnP -o jobid -j 12 --whole-hetjob=no"), "12+0\n");

  Settings settings = settings_for("-j 13.0,12+1,14").value();
  widen_to_whole_jobs(settings.jobs, reply_.job_page());
  std::vector<std::string> labels;
  std::ranges::transform(settings.jobs, std::back_inserter(labels), model::selector_label);
  EXPECT_EQ(join(labels), "12.0,12,14");
}

}  // namespace
}  // namespace allot::cli::sacct
