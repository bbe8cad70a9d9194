// Seeded streams of requests and faults. ModelCluster checks its invariants after each.

#include <random>

#include <gtest/gtest.h>

#include "model/job_facts.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

constexpr const char* kMixedCluster = R"(
DefMemPerCPU=100
SelectTypeParameters=CR_Core_Memory
SlurmdTimeout=60
ReturnToService=2
MinJobAge=0
Licenses=solver:3
NodeName=n[1-2] CPUs=4 RealMemory=1000
NodeName=n3 CPUs=8 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=2000 Gres=gpu:a:2,gpu:b:1
PartitionName=all Nodes=ALL Default=YES
PartitionName=two Nodes=n[2-3]
)";

class RandomRun : public testing::TestWithParam<unsigned> {
 protected:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
  std::string some_job() { return std::to_string(1 + random_() % (acknowledged_.size() * 2 + 1)); }

  // Sent twice with one key, as a client does when no reply comes. The second reply is the one it hears.
  void submit() {
    pb::Request request = submit_request(
        cluster_,
        pick({"cpus=1", "cpus=3", "tasks=6", "nodes=2", "exclusive", "gpus=2", "gres=gpu:b:1", "mem=900"}) +
            " " + pick({"time=1", "time=5", "", "licenses=solver:2", "partition=two,all", "begin=90"}) + " " +
            pick({"", "", "array=1-3%2", "dependency=singleton", "dependency=afterany:" + some_job()}));
    request.set_key(std::to_string(acknowledged_.size()));
    cluster_.ask(request);
    const pb::Reply reply = cluster_.ask(request);
    ASSERT_TRUE(reply.has_submitted()) << reply.failure().message();
    ASSERT_TRUE(acknowledged_.insert(reply.submitted().job_id()).second) << "an id was given twice";
  }

  void step() {
    const auto running = cluster_.running_scripts();
    const auto dice = random_() % 10;
    if (random_() % 8 == 0)
      cluster_.crash_at(random_() % 2 == 0 ? ModelCluster::Crash::before_commit
                                           : ModelCluster::Crash::after_commit);
    if (dice < 3) return submit();
    if (dice < 5 && !running.empty())
      return cluster_.finish(running[random_() % running.size()], random_() % 2);
    if (dice < 8) {
      play(cluster_, pick({"cancel ", "requeue ", "suspend ", "resume ", "hold ", "release "}) + some_job());
      return;
    }
    const std::string node = pick({"n1", "n2", "n3"});
    play(cluster_, pick({"disconnect " + node, "connect " + node, "connect " + node, "reboot " + node,
                         "pass 0:45", "restart"}));
  }

  // Lets everything run that can, and returns how many jobs are left.
  std::size_t drain() {
    std::size_t unfinished = 0;
    const pb::JobPage page = cluster_.queue();
    for (const pb::JobRecord& job : page.jobs()) {
      if (!model::is_active(job.state()) && !job.completing()) continue;
      ++unfinished;
      if (job.hold() != pb::NOT_HELD) play(cluster_, "release " + model::job_label(job));
    }
    for (const std::uint32_t job : cluster_.running_scripts()) cluster_.finish(job, 0);
    cluster_.pass(std::chrono::seconds{10});
    return unfinished;
  }

  std::mt19937 random_{GetParam()};
  ModelCluster cluster_{kMixedCluster};
  std::set<std::uint32_t> acknowledged_;
};

TEST_P(RandomRun, LosesNoJobAndStrandsNone) {
  for (int steps = 0; steps < 120 && !HasFailure(); ++steps) step();
  cluster_.crash_at(ModelCluster::Crash::none);
  for (const char* node : {"n1", "n2", "n3"}) cluster_.connect(node);
  for (int rounds = 0; rounds < 200 && drain() > 0;) ++rounds;
  EXPECT_EQ(drain(), 0) << play(cluster_, "queue");

  std::set<std::uint32_t> submitted;
  const pb::JobPage page = cluster_.queue();
  for (const pb::JobRecord& job : page.jobs())
    submitted.insert(job.has_array_id() ? job.array_id() : job.id());
  EXPECT_EQ(submitted, acknowledged_);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomRun, testing::Range(0U, 40U));

}  // namespace
}  // namespace allot::core
