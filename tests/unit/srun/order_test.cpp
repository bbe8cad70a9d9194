#include "cli/slurm/srun/order.h"

#include <cstdlib>

#include <gmock/gmock.h>

#include "base/text.h"
#include "cli/slurm/job_options/components.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/salloc/options.h"
#include "cli/slurm/session/child.h"
#include "cli/slurm/srun/options.h"

namespace allot::cli::srun {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kTwoByTwo = "SLURM_JOB_ID=7 SLURM_NNODES=2 SLURM_NTASKS=4 SLURM_NTASKS_PER_NODE=2";

// Both are words with one space between. The variables replace all of Slurm's.
Result<Order> order_of(std::string_view variables, std::string_view line) {
  for (const std::string_view entry : job_options::own_environment()) {
    if (entry.starts_with("SLURM") || entry.starts_with("SRUN_"))
      unsetenv(std::string(split(entry, '=')[0]).c_str());
  }
  for (const std::string_view entry : split(variables, ' ')) session::set_variable(std::string(entry));
  const std::vector<std::string_view> words = split(line, ' ');
  const std::vector<std::string> arguments(words.begin(), words.end());
  ALLOT_ASSIGN(const auto components,
               parse_components(option_table().specs(), arguments, job_options::Commands::each));
  ALLOT_ASSIGN(Order order, read_order(components));
  ALLOT_TRY(settle(order, arguments));
  return order;
}

pb::StepRequest step_of(std::string_view variables, std::string_view line) {
  return step_request(order_of(variables, line).value(), 7).parts(0);
}

// Nodes, tasks and tasks on a node, with 0 for what is left to the job.
std::string counts_of(std::string_view line) {
  const pb::Resources wanted = step_of(kTwoByTwo, line).resources();
  return fmt::format("{} {} {}", wanted.min_nodes(), wanted.tasks(), wanted.tasks_per_node());
}

std::string refusal_of(std::string_view variables, std::string_view line) {
  const auto order = order_of(variables, line);
  return order ? "accepted" : order.error().message;
}

TEST(StepOptions, NoSpellingOccursTwiceAndNoVariableIsSbatchs) {
  for (const job_options::Table* table : {&option_table(), &salloc::option_table()}) {
    std::set<std::string> seen;
    for (const OptionSpec& spec : table->specs()) {
      for (const std::string_view name : split(spec.name, '|'))
        EXPECT_TRUE(seen.emplace(name).second) << name;
      EXPECT_TRUE(spec.letter == 0 || seen.emplace(1, spec.letter).second) << spec.letter;
      EXPECT_FALSE(spec.variable.starts_with("SBATCH")) << spec.name;
    }
  }
}

TEST(StepOptions, AnOptionDropsTheCountsThatItMakesMoot) {
  EXPECT_EQ(counts_of("a"), "2 4 2");
  EXPECT_EQ(counts_of("-n1 a"), "1 1 0");
  EXPECT_EQ(counts_of("-n3 a"), "2 3 0");
  EXPECT_EQ(counts_of("-N1 a"), "1 0 2");
  EXPECT_EQ(counts_of("--ntasks-per-node=1 a"), "2 0 1");
  EXPECT_EQ(counts_of("-x n2 a"), "0 0 2");
  EXPECT_EQ(counts_of("-r1 -n2 a"), "0 2 0");
  EXPECT_EQ(counts_of("-N 2 -n 2 --input none a"), "2 2 0");
  EXPECT_THAT(order_of(kTwoByTwo, "-n1 a")->options().warnings, IsEmpty());
}

TEST(StepOptions, AnotherJobsVariablesAreNotUsed) {
  EXPECT_EQ(counts_of("--jobid=8 a"), "1 0 0");
  EXPECT_EQ(counts_of("--jobid=7 a"), "2 4 2");
  const Order order =
      order_of("SLURMD_NODENAME=n1 SLURM_NTASKS=4 SLURM_MEM_PER_NODE=9 SLURM_PARTITION=p", "a").value();
  const pb::JobRequest job = job_request(order)->request();
  EXPECT_EQ(job.resources().ByteSizeLong(), 0);
  EXPECT_EQ(job.partitions(), "p");
}

TEST(StepOptions, AVariableThatTheUserChangedWins) {
  EXPECT_EQ(step_of("SLURM_JOB_ID=7 SLURM_TRES_PER_TASK=cpu=8 SLURM_CPUS_PER_TASK=2", "a")
                .resources()
                .cpus_per_task(),
            2);
  const auto exported = [](std::string_view line) {
    Order order = order_of("SLURM_JOB_ID=7 SLURM_EXPORT_ENV=ALL,A=1,B=1", line).value();
    const std::vector<std::string_view> inherited{"A=2"};
    return job_environment(order.parts[0].options, inherited).value().substr(0, 7);
  };
  EXPECT_THAT(split(exported("a"), '\0'), ElementsAre("A=2", "B=1"));
  EXPECT_THAT(split(exported("--export=ALL,A=3,B=3 a"), '\0'), ElementsAre("A=3", "B=3"));
}

TEST(StepOptions, OnlyATypedCountOfGpusIsSent) {
  EXPECT_FALSE(step_of("SLURM_JOB_ID=7 SLURM_GPUS=4", "a").resources().has_gpus());
  EXPECT_EQ(step_of("SLURM_JOB_ID=7 SLURM_GPUS=4", "-G4 a").resources().gpus(), "4");
  EXPECT_EQ(step_of("", "--exclusive -G1 --cpus-per-gpu=8 a").resources().cpus_per_gpu(), 8);
}

TEST(StepOptions, AStepIsNamedAfterItsProgram) {
  EXPECT_EQ(step_of("SLURM_JOB_ID=7 SLURM_JOB_NAME=job", "/bin/a").name(), "a");
  EXPECT_EQ(step_of("SLURM_JOB_NAME=job", "/bin/a").name(), "job");
}

TEST(StepOptions, WhatMakesAStepExact) {
  for (const std::string_view line : {"--exact a", "--exclusive a", "-c2 a", "--cpus-per-gpu=2 a"})
    EXPECT_TRUE(step_of(kTwoByTwo, line).exact()) << line;
  for (const std::string_view line :
       {"a", "--exclusive=allocation a", "-c2 --whole a", "-c2 --external-launcher a"})
    EXPECT_FALSE(step_of(kTwoByTwo, line).exact()) << line;
  EXPECT_TRUE(
      job_request(order_of("", "--exclusive=allocation a").value())->request().resources().exclusive());
}

TEST(StepOptions, GpuCountsImplyABinding) {
  const auto binding = [](std::string_view variables, std::string_view line) {
    return order_of(variables, line).value().parts[0].binding.gpus();
  };
  EXPECT_EQ(binding("", "-n2 --gpus-per-task=a:2,b:1 a"), "per_task:3");
  EXPECT_EQ(binding("", "-n4 --ntasks-per-gpu=2 a"), "single:2");
  EXPECT_EQ(binding("", "--gpus-per-task=1 --gpu-bind=none a"), "none");
  EXPECT_EQ(binding("", "--gpus-per-task=1 --gpu-bind=verbose a"), "verbose,per_task:1");
  EXPECT_EQ(binding("SLURM_JOB_ID=7 SLURM_NTASKS_PER_GPU=2 SLURM_NTASKS_PER_NODE=4", "a"), "single:2");
  EXPECT_EQ(binding("SLURM_JOB_ID=7 SLURM_GPUS_PER_TASK=1", "--gres=none a"), "");
  EXPECT_EQ(step_of(kTwoByTwo, "--gres=none a").resources().gres(), "none");
}

TEST(StepOptions, AParentStepsReportIsNotAWish) {
  const std::string parent =
      "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_CPU_BIND_VERBOSE=quiet SLURM_CPU_BIND_TYPE=mask_cpu: "
      "SLURM_CPU_BIND_LIST=0x3 SLURM_CPU_BIND=";
  EXPECT_EQ(order_of(parent + "quiet,mask_cpu:0x3", "a")->parts[0].binding.cpus(), "");
  EXPECT_EQ(order_of(parent + "none", "a")->parts[0].binding.cpus(), "none");
}

TEST(StepOptions, Distributions) {
  EXPECT_EQ(step_of("SLURM_DISTRIBUTION=plane SLURM_DIST_PLANESIZE=3", "a").plane_size(), 3);
  EXPECT_TRUE(step_of("", "-m block:cyclic,Pack a").pack());
  EXPECT_EQ(order_of("", "-m *:fcyclic:block a")->parts[0].binding.distribution(), "fcyclic:block");

  const Order order = order_of("", "-m arbitrary -w n2*2,n1,n2 a").value();
  EXPECT_EQ(step_request(order, 7).parts(0).resources().required_nodes(), "n[2,2,1-2]");
  const pb::Resources job = job_request(order)->request().resources();
  EXPECT_EQ(job.required_nodes(), "n[1-2]");
  EXPECT_EQ(job.tasks(), 4);
  EXPECT_EQ(job.min_cpus_per_node(), 3);
}

TEST(StepOptions, ComponentsInheritSomeOptionsAndShareCommands) {
  const Order order = order_of("", "-J j -n1 --mem=5 : -n2 --mem-per-cpu=3 a x : b").value();
  const pb::Submit submit = job_request(order).value();
  ASSERT_EQ(submit.components_size(), 2);
  EXPECT_THAT(order.parts[0].command, ElementsAre("a", "x"));
  EXPECT_THAT(order.parts[2].command, ElementsAre("b"));
  EXPECT_EQ(submit.components(1).name(), "j");
  EXPECT_FALSE(submit.components(0).resources().has_memory_per_node_mib());
  EXPECT_FALSE(submit.components(1).resources().has_tasks());
}

TEST(StepOptions, EachComponentHasItsOwnVariables) {
  const pb::CreateStep step =
      step_request(order_of("SLURM_JOB_ID=7 SLURM_NTASKS=1 SLURM_CPUS_PER_TASK=4 SLURM_NTASKS_HET_GROUP_2=6",
                            "--het-group=0,2 a")
                       .value(),
                   7);
  ASSERT_EQ(step.parts_size(), 2);
  EXPECT_EQ(step.parts(0).resources().cpus_per_task(), 4);
  EXPECT_EQ(step.parts(1).component(), 2);
  EXPECT_EQ(step.parts(1).resources().tasks(), 6);
  EXPECT_FALSE(step.parts(1).resources().has_cpus_per_task());
}

TEST(StepOptions, NothingIsDroppedInSilence) {
  EXPECT_THAT(order_of(kTwoByTwo, "-p x -A y a")->options().warnings,
              ElementsAre(HasSubstr("--account, --partition")));
  EXPECT_THAT(refusal_of("", "--x11 a"), HasSubstr("'--x11' is not supported"));
  EXPECT_THAT(refusal_of("", "-r1 a"), HasSubstr("--relative"));
  EXPECT_THAT(refusal_of("", "--het-group=1 a"), HasSubstr("inside a job"));
  EXPECT_THAT(refusal_of("", "--cpu-bind=x a"), HasSubstr("Invalid --cpu-bind"));
  EXPECT_THAT(refusal_of("SLURM_MPI_TYPE=x", "a"), HasSubstr("SLURM_MPI_TYPE"));
  EXPECT_THAT(refusal_of("", "-m plane a"), HasSubstr("plane=SIZE"));
  EXPECT_THAT(refusal_of("", "-m arbitrary -w n1 -n2 a"), HasSubstr("a node for each"));
  EXPECT_THAT(refusal_of("", "--ignore-signals=KILL a"), HasSubstr("expected INT"));
}

}  // namespace
}  // namespace allot::cli::srun
