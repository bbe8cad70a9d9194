#include <random>
#include <set>

#include <gmock/gmock.h>

#include "unit/placement/yard.h"

namespace allot::sched {
namespace {

using testing::HasSubstr;

const std::string kThreaded = "NodeName=n1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2\n";

Yard::Files gpu_nodes(std::string_view names = "n1") {
  return {
      .slurm_conf = fmt::format("GresTypes=gpu\nNodeName={} Sockets=2 CoresPerSocket=4 Gres=gpu:4", names),
      .gres_conf = "Name=gpu File=/dev/gpu[0-1] Cores=0-3\nName=gpu File=/dev/gpu[2-3] Cores=4-7"};
}

TEST(Memory, ComesWithEachGpuOfAWholeNode) {
  const auto given = [](std::string_view options, const std::string& partition = "") {
    Yard yard({"DefMemPerGPU=1000\nNodeName=g1 CPUs=8 RealMemory=6000 Gres=gpu:4", partition});
    return yard.start(options).shares().at(0).memory_mib();
  };
  EXPECT_EQ(given("--gres=gpu:1"), 1000);
  EXPECT_EQ(given("--gres=gpu:1 --exclusive"), 4000);
  EXPECT_EQ(given("--gres=gpu:1 --exclusive --mem-per-gpu=2000"), 6000);
  EXPECT_EQ(given("--gres=gpu:1 --exclusive", "MaxMemPerNode=2500"), 2500);
}

TEST(Cpus, ComeInTheClustersUnit) {
  const auto first_job = [](const std::string& settings) {
    return Yard({settings + '\n' + kThreaded}).shares("-n1");
  };
  EXPECT_EQ(first_job("SelectTypeParameters=CR_CPU"), "n1 cpus=0");
  EXPECT_EQ(first_job("SelectTypeParameters=CR_Core"), "n1 cpus=0-1");
  EXPECT_EQ(first_job("SelectTypeParameters=CR_Socket"), "n1 cpus=0-7");
  EXPECT_EQ(first_job("SelectType=select/linear"), "n1 cpus=0-15");
  EXPECT_EQ(Yard({kThreaded, "SelectTypeParameters=CR_Socket"}).shares("-n1"), "n1 cpus=0-7");
}

TEST(Cpus, FollowTheTasksLayout) {
  const auto alone = [](std::string_view options) { return Yard({kThreaded}).shares(options); };
  EXPECT_EQ(alone("-n4"), "n1 cpus=0-1,8-9");
  EXPECT_EQ(alone("-c4"), "n1 cpus=0-3");
  EXPECT_EQ(alone("-n2 --ntasks-per-core=1"), "n1 cpus=0-1,8-9");
  EXPECT_EQ(alone("-c2 --hint=nomultithread"), "n1 cpus=0-3");
  EXPECT_EQ(alone("-n2 -c2 --ntasks-per-socket=1"), "n1 cpus=0-1,8-9");
  EXPECT_EQ(alone("-n100 -N1 --overcommit"), "n1 cpus=0-1");
  EXPECT_EQ(Yard({"SelectTypeParameters=CR_Core,CR_CORE_DEFAULT_DIST_BLOCK\n" + kThreaded}).shares("-n4"),
            "n1 cpus=0-3");
  EXPECT_EQ(Yard({"SelectTypeParameters=CR_Core,CR_ONE_TASK_PER_CORE\n" + kThreaded}).shares("-n2"),
            "n1 cpus=0-1,8-9");
}

TEST(Cpus, ThatComeWithACoreAreUsedBeforeMoreAreTaken) {
  const auto tasks_of = [](std::string_view options) {
    const pb::Allocation allocation =
        Yard({"NodeName=n[1-3] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2"}).start(options);
    std::vector<std::uint32_t> tasks;
    for (const pb::NodeShare& share : allocation.shares()) tasks.push_back(share.tasks());
    return tasks;
  };
  EXPECT_THAT(tasks_of("-N2 -n5"), testing::ElementsAre(3, 2));
  EXPECT_THAT(tasks_of("-N3 -n10"), testing::ElementsAre(6, 2, 2));
  EXPECT_THAT(tasks_of("-N3 -n4"), testing::ElementsAre(2, 1, 1));
}

TEST(Cpus, MaxCpusPerSocketCountsAllOfThePartitionsJobs) {
  Yard yard({"NodeName=n1 Sockets=2 CoresPerSocket=4", "MaxCPUsPerSocket=2"});
  EXPECT_THAT(yard.refusal("-c5"), HasSubstr("MaxCPUsPerSocket=2"));
  EXPECT_EQ(yard.shares("-c3"), "n1 cpus=0-1,4");
  EXPECT_EQ(yard.shares("-c2"), "waits");
  EXPECT_EQ(yard.shares("-c1"), "n1 cpus=5");
}

TEST(Cpus, AreSharedOnlyAsFarAsOverSubscribeAllows) {
  Yard forced({"NodeName=n[1-2] CPUs=2", "OverSubscribe=FORCE:2"});
  for (const char* expected : {"n1", "n2", "n1", "n2", "waits"}) EXPECT_EQ(forced.nodes("-c2"), expected);

  Yard offered({"NodeName=n[1-2] CPUs=2", "OverSubscribe=YES:3"});
  EXPECT_EQ(offered.nodes("-c2"), "n1");
  EXPECT_EQ(offered.nodes("-c2 -s --mem=600"), "n2");
  EXPECT_EQ(offered.nodes("-c2"), "waits");
  EXPECT_EQ(offered.nodes("-c2 -s --mem=600"), "waits");
  EXPECT_EQ(offered.nodes("-c2 -s --mem=400"), "n2");
}

TEST(Cpus, AJobThatResumesMovesOffThoseThatWereTaken) {
  Yard yard({"NodeName=n1 Sockets=2 CoresPerSocket=4"});
  pb::Allocation paused = yard.start("-c2");
  yard.give_back(paused, Portion::cpus);
  reseat(paused, yard.inventory(), yard.usage());
  EXPECT_EQ(describe(paused), "n1 cpus=0-1");
  EXPECT_EQ(yard.shares("-c2"), "n1 cpus=0-1");
  reseat(paused, yard.inventory(), yard.usage());
  EXPECT_EQ(describe(paused), "n1 cpus=2-3");
}

TEST(Gpus, ComeWithCoresOfTheirSocket) {
  Yard yard(gpu_nodes());
  EXPECT_EQ(yard.shares("-G1 -c3"), "n1 cpus=0-2 gpu=0");
  EXPECT_EQ(yard.shares("-G1 -c3"), "n1 cpus=4-6 gpu=2");
  EXPECT_EQ(yard.shares("-G1 -c2 --gres-flags=enforce-binding"), "waits");
  EXPECT_EQ(yard.shares("-G1 -c2"), "n1 cpus=3,7 gpu=1");
  EXPECT_THAT(yard.refusal("-G1 -c5 --gres-flags=enforce-binding"), HasSubstr("among the sockets"));
}

TEST(Gpus, MayBeCountedBySocket) {
  EXPECT_EQ(Yard(gpu_nodes()).shares("-n2 -N1 --gpus-per-socket=1 --sockets-per-node=2"),
            "n1 cpus=0,4 gpu=0,2");
  EXPECT_THAT(Yard(gpu_nodes()).refusal("--gpus-per-socket=3 --sockets-per-node=1"),
              HasSubstr("among the sockets"));
}

TEST(Gpus, AreChosenByTheirLinks) {
  Yard yard({.slurm_conf = "GresTypes=gpu\nNodeName=n1 CPUs=4 Gres=gpu:4",
             .gres_conf = "Name=gpu File=/dev/gpu0 Links=-1,0,2,0\nName=gpu File=/dev/gpu1 Links=0,-1,0,4\n"
                          "Name=gpu File=/dev/gpu2 Links=2,0,-1,0\nName=gpu File=/dev/gpu3 Links=0,4,0,-1"});
  EXPECT_EQ(yard.shares("-G2"), "n1 cpus=0 gpu=1,3");
  EXPECT_EQ(yard.shares("-G2"), "n1 cpus=1 gpu=0,2");
}

TEST(Gpus, TasksFollowThem) {
  const pb::Allocation allocation = Yard(gpu_nodes("n[1-2]")).start("-G5 --ntasks-per-gpu=2");
  ASSERT_EQ(allocation.shares_size(), 2);
  for (const pb::NodeShare& share : allocation.shares()) EXPECT_EQ(share.tasks(), 2 * share.gres(0).count());
}

TEST(Tres, MayBeCountedByTask) {
  Yard yard({"GresTypes=scratch\nLicenses=a:4,b:9\nNodeName=n1 CPUs=8 Gres=scratch:10"});
  EXPECT_EQ(yard.shares("-n3 --tres-per-task=gres/scratch=3"), "n1 cpus=0-2 scratch:9");
  EXPECT_EQ(yard.admit("-n3 -L b --tres-per-task=license/b:2")->license_choices.at(0).at(0).count, 7);
  EXPECT_THAT(yard.refusal("-n3 --tres-per-task=license/a=2"),
              HasSubstr("6 of a asked for, and there are 4"));
  EXPECT_EQ(yard.admit("-L a:4|b:4")->license_choices.size(), 2);
  EXPECT_EQ(yard.admit("-L a:5|b:5")->license_choices.size(), 1);
  EXPECT_THAT(yard.refusal("-L a|b,a"), HasSubstr("either by , or by |"));
}

// Checks what running jobs hold, by name, without the books that placement keeps.
void expect_nothing_held_twice(const std::vector<pb::Allocation>& running, std::size_t jobs_per_cpu) {
  std::map<std::pair<std::string, std::uint32_t>, std::size_t> jobs_on_cpu;
  std::set<std::pair<std::string, std::uint32_t>> gpus;
  std::map<std::string, std::uint64_t> memory;
  for (const pb::Allocation& allocation : running) {
    for (const pb::NodeShare& share : allocation.shares()) {
      ASSERT_EQ(cpu_ids(share).size(), share.cpus());
      ASSERT_LE(memory[share.node()] += share.memory_mib(), 1000);
      for (const std::uint32_t cpu : cpu_ids(share)) {
        ASSERT_LT(cpu, 16);
        ASSERT_LE((++jobs_on_cpu[{share.node(), cpu}]), jobs_per_cpu);
      }
      for (const pb::GresShare& gres : share.gres()) {
        ASSERT_EQ(gres.indexes_size(), gres.count());
        for (const std::uint32_t index : gres.indexes())
          ASSERT_TRUE(gpus.emplace(share.node(), index).second);
      }
    }
  }
}

void expect_cpus_near_gpus(const pb::Allocation& allocation) {
  for (const pb::NodeShare& share : allocation.shares()) {
    std::set<std::uint32_t> sockets;
    for (const pb::GresShare& gres : share.gres()) {
      for (const std::uint32_t index : gres.indexes()) sockets.insert(index / 2);
    }
    for (const std::uint32_t cpu : cpu_ids(share))
      EXPECT_TRUE(sockets.empty() || sockets.contains(cpu / 8)) << describe(allocation);
  }
}

TEST(RandomJobs, NeverHoldACpuOrADeviceTwice) {
  for (std::uint32_t seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    const auto any_of = [&](std::initializer_list<const char*> words) {
      return std::data(words)[random() % words.size()];
    };
    const std::size_t jobs_per_cpu = seed % 4 == 3 ? 2 : 1;
    Yard yard(
        {.slurm_conf =
             fmt::format("SelectTypeParameters=CR_{}_Memory\nGresTypes=gpu\n"
                         "NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:a:2,gpu:b:2",
                         std::array{"CPU", "Core", "Socket"}.at(seed % 3)),
         .partition = fmt::format("OverSubscribe=FORCE:{}", jobs_per_cpu),
         .gres_conf =
             "Name=gpu Type=a File=/dev/gpu[0-1] Cores=0-3\nName=gpu Type=b File=/dev/gpu[2-3] Cores=4-7"});
    std::vector<pb::Allocation> running;
    int started = 0;
    for (int step = 0; step < 150 && !HasFailure(); ++step) {
      const std::string options = fmt::format(
          "-n{} -c{} {} {} {}", 1 + random() % 4, 1 + random() % 3,
          any_of({"--gres=none", "--gres=none", "-G1", "-G3", "-Gb:2", "--gres=gpu:2", "--gpus-per-task=1"}),
          any_of({"--mem=200", "--mem-per-cpu=30"}),
          any_of({"-N1", "-N1-2", "--ntasks-per-socket=1", "--hint=nomultithread", "--ntasks-per-core=1",
                  "--spread-job", "--gres-flags=enforce-binding", "--gres-flags=enforce-binding",
                  "--exclusive"}));
      SCOPED_TRACE(fmt::format("seed {}: {}", seed, options));
      const Result<Demand> demand = yard.admit(options);
      pb::Allocation allocation = demand ? yard.start(*demand) : pb::Allocation();
      if (allocation.shares().empty()) {
        ASSERT_TRUE(!demand || !running.empty());
        if (running.empty()) continue;
        std::swap(running[random() % running.size()], running.back());
        yard.end(running.back());
        running.pop_back();
        continue;
      }
      if (demand->binding == pb::Resources::ENFORCE_BINDING) expect_cpus_near_gpus(allocation);
      running.push_back(std::move(allocation));
      expect_nothing_held_twice(running, jobs_per_cpu);
      ++started;
    }
    EXPECT_GT(started, 30);
  }
}

}  // namespace
}  // namespace allot::sched
