// Seeded streams of steps, hooks, components and faults. ModelCluster checks its invariants after each.

#include <random>

#include <gtest/gtest.h>

#include "model/job_facts.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

constexpr std::string_view kStepSite = R"(
DefMemPerCPU=100
SelectTypeParameters=CR_Core_Memory
SlurmdTimeout=120
ReturnToService=2
NodeName=n[1-3] CPUs=4 RealMemory=1000 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
)";
constexpr std::string_view kHooks = "Prolog=/a\nEpilog=/b\nPrologSlurmctld=/c\nEpilogSlurmctld=/d\n";

class RandomSteps : public testing::TestWithParam<unsigned> {
 protected:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

  std::string live_job() {
    std::vector<std::string> ids{"1"};
    const pb::JobPage page = cluster_.queue();
    for (const pb::JobRecord& job : page.jobs()) {
      if (model::is_active(job.state()) || job.completing()) ids.push_back(std::to_string(job.id()));
    }
    return pick(ids);
  }

  std::string next_command() {
    const std::string job = live_job();
    const std::string node = pick({"n1", "n2", "n3"});
    const std::string step = job + "." + pick({"0", "1", "2"});
    switch (random_() % 12) {
      case 0:
        return pick({"submit ", "salloc "}) +
               pick({"nodes=2", "nodes=3 no-kill", "tasks=3", "gpus=1 time=2"}) +
               pick({"", "", " ; cpus=2", " ; nodes=2 ; gpus=1"});
      case 1:
      case 2:
        return "srun " + job +
               pick({"", " exact tasks=1", " overlap no-kill", " time=1", " group=0 : group=1"});
      case 3: return "end " + step + pick({" ", " " + node + " "}) + pick({"0", "1", "lost", "oom"});
      case 4:
        return pick({"cancel ", "requeue ", "suspend ", "resume ", "release ", "exit ", "vanish "}) + job;
      case 5: return pick({"cancel " + step, "exit " + step, "vanish " + step, "relinquish " + job + " 0"});
      case 6: return pick({"disconnect ", "connect ", "connect ", "reboot "}) + node;
      case 7: return pick({"pass 0:45", "restart", "node " + node + " down", "node n[1-3] resume"});
      case 8: return "hooks controller" + pick({"", "", "", "", " fail"});
      case 9: {
        const auto running = cluster_.running_scripts();
        return running.empty() ? "pass 0:01" : fmt::format("finish {}", running[random_() % running.size()]);
      }
      default: return "hooks " + node + (random_() % 16 == 0 ? " fail" : "");
    }
  }

  std::mt19937 random_{GetParam()};
  ModelCluster cluster_{fmt::format("{}{}", GetParam() % 2 == 0 ? kHooks : "", kStepSite)};
};

TEST_P(RandomSteps, LeaveNothingBehind) {
  std::string played;
  for (int steps = 0; steps < 150 && !HasFailure(); ++steps) {
    if (random_() % 10 == 0)
      cluster_.crash_at(random_() % 2 == 0 ? ModelCluster::Crash::before_commit
                                           : ModelCluster::Crash::after_commit);
    const std::string command = next_command();
    played += command + "\n";
    play(cluster_, command);
  }
  cluster_.crash_at(ModelCluster::Crash::none);
  for (const char* node : {"n1", "n2", "n3"}) cluster_.connect(node);
  const pb::JobPage page = cluster_.queue();
  for (const pb::JobRecord& job : page.jobs()) play(cluster_, fmt::format("cancel {}", job.id()));
  for (const char* place : {"n1", "n2", "n3", "controller"}) play(cluster_, fmt::format("hooks {}", place));

  const pb::JobPage left = cluster_.queue();
  for (const pb::JobRecord& job : left.jobs())
    EXPECT_FALSE(model::is_active(job.state()) || job.completing()) << "job " << job.id();
  EXPECT_EQ(cluster_.claims(), 0);
  EXPECT_FALSE(HasFailure()) << played;
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomSteps, testing::Range(0U, 30U));

}  // namespace
}  // namespace allot::core
