// Seeded streams of jobs under preempt/qos, while the lists and the modes change beneath them.

#include <random>

#include <gtest/gtest.h>

#include "base/text.h"
#include "model/job_facts.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

constexpr const char* kPreemptingCluster = R"(
PreemptType=preempt/qos
PreemptMode=CANCEL
DefMemPerCPU=100
SelectTypeParameters=CR_Core_Memory
MinJobAge=0
NodeName=n[1-3] CPUs=4 RealMemory=1000
PartitionName=all Nodes=ALL Default=YES
PartitionName=high Nodes=n[2-3] PriorityTier=2
)";

class QosContest {
 public:
  explicit QosContest(unsigned seed) : random_(seed) {
    for (std::size_t qos = 0; qos < kQosCount; ++qos) {
      tell(fmt::format("sacctmgr add qos q{}", qos));
      revise(qos);
    }
  }

  void step() {
    const std::size_t dice = below(10);
    if (dice < 6) {
      submit();
    } else if (dice < 7) {
      revise(below(kQosCount));
    } else {
      play(cluster_, pick({"pass 0:20", "pass 2", "restart"}));
    }
    check_victims();
  }

  // No suspended or requeued job is left behind, and none preempts another for ever.
  void run_out() {
    const auto is_busy = [&] {
      const pb::JobPage page = cluster_.queue();
      return std::ranges::any_of(page.jobs(), model::is_active, &pb::JobRecord::state);
    };
    for (int rounds = 0; rounds < 100 && is_busy(); ++rounds) {
      play(cluster_, "pass 5");
      check_victims();
    }
    EXPECT_FALSE(is_busy()) << play(cluster_, "queue");
  }

  std::size_t preemptions() const { return seen_.size(); }

 private:
  static constexpr std::size_t kQosCount = 4;

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }
  void tell(const std::string& line) { EXPECT_EQ(play(cluster_, line), "") << line; }

  // A QOS preempts only those before it, so there is no loop.
  void revise(std::size_t qos) {
    victims_[qos].clear();
    std::vector<std::string> names;
    for (std::size_t other = 0; other < qos; ++other) {
      if (below(3) == 0) continue;
      victims_[qos].insert(other);
      names.push_back(fmt::format("q{}", other));
    }
    const std::string mode = pick({"cancel", "requeue", "suspend", "suspend"});
    const std::string grace = pick({"0", "30"});
    const std::string exemption = pick({"0", "0", "1:00"});
    play(cluster_, fmt::format("sacctmgr modify qos q{} set Preempt={} PreemptMode={} GraceTime={} "
                               "PreemptExemptTime={} Priority={}",
                               qos, join(names), mode, grace, exemption, below(3)));
  }

  void submit() {
    const std::size_t qos = below(kQosCount);
    std::string words =
        fmt::format("qos=q{} ", qos) + pick({"cpus=1", "cpus=3", "tasks=6", "nodes=2", "mem=900"});
    words += pick({" time=2", " time=9"});
    words += pick({"", "", " partition=high", " partition=all,high"});
    const pb::Reply reply = cluster_.ask(submit_request(cluster_, words));
    ASSERT_TRUE(reply.has_submitted()) << reply.failure().message();
    qos_of_[std::to_string(reply.submitted().job_id())] = qos;
  }

  void check_victims() {
    const pb::JobPage page = cluster_.queue();
    for (const pb::JobRecord& job : page.jobs()) {
      const pb::Preemption& preemption = job.preemption();
      if (!job.has_preemption() || !seen_.emplace(job.id(), preemption.time_ms(), preemption.by_job()).second)
        continue;
      EXPECT_TRUE(victims_[qos_of_.at(preemption.by_job())].contains(qos_of_.at(std::to_string(job.id()))))
          << "job " << preemption.by_job() << " preempted job " << job.id();
    }
  }

  std::mt19937 random_;
  ModelCluster cluster_{kPreemptingCluster};
  std::array<std::set<std::size_t>, kQosCount> victims_;
  std::map<std::string, std::size_t> qos_of_;
  std::set<std::tuple<std::uint32_t, std::int64_t, std::string>> seen_;
};

TEST(RandomPreemption, TakesOnlyListedQosAndStrandsNoJob) {
  const char* wanted = std::getenv("ALLOT_TEST_SEEDS");
  const unsigned seeds = wanted == nullptr ? 12 : std::stoul(wanted);
  std::size_t preemptions = 0;
  for (unsigned seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    QosContest contest(seed);
    for (int step = 0; step < 50 && !HasFailure(); ++step) contest.step();
    contest.run_out();
    preemptions += contest.preemptions();
  }
  EXPECT_GT(preemptions, seeds);
}

}  // namespace
}  // namespace allot::core
