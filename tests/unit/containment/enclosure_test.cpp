// On the kernel's own cgroups, below those that the test was started in. containment-guest.sh runs this on
// the other version too.

#include "step/enclosure.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <functional>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/limits.h"
#include "step/cgroup_home.h"
#include "unit/step/scratch.h"

namespace allot::step {
namespace {

constexpr int kPatienceMs = 60'000;

void fill_memory(std::size_t mebibytes) {
  const std::size_t bytes = mebibytes * limits::kMiB;
  std::memset(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, bytes);
}

// As a shell gives it.
int status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool comes_true(const std::function<bool()>& condition) {
  for (int waited = 0; waited < kPatienceMs && !condition(); ++waited) usleep(1000);
  return condition();
}

class Enclosures : public testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "skipped: cgroups need root";
    policy().set_is_used(true);
    policy().set_constrain_memory(true);
    policy().set_constrain_swap(true);
    policy().set_constrain_cores(true);
    policy().set_constrain_devices(true);
    if (const auto ready = prepare(); !ready) GTEST_SKIP() << "skipped: " << ready.error().message;
  }

  void TearDown() override { EXPECT_THAT(job_cgroups(), testing::IsEmpty()); }

  pb::CgroupPolicy& policy() { return *surroundings_.mutable_policy()->mutable_cgroups(); }

  Result<> prepare() {
    ALLOT_ASSIGN(const auto homes, prepare_cgroups(surroundings_.policy(), spool_.path("")));
    surroundings_.mutable_cgroup_homes()->Assign(homes.begin(), homes.end());
    return {};
  }

  pb::StepOrder order(std::uint32_t step, std::uint64_t step_mib = 0, std::uint64_t job_mib = 100) const {
    pb::StepOrder order;
    *order.mutable_surroundings() = surroundings_;
    pb::Launch& launch = *order.mutable_launch();
    launch.mutable_ref()->set_job_key(1);
    launch.mutable_ref()->set_step(step);
    launch.mutable_job_share()->set_memory_mib(job_mib);
    launch.mutable_step_share()->set_memory_mib(step_mib);
    return order;
  }

  static std::unique_ptr<Enclosure> enclose(const pb::StepOrder& order) {
    auto made = Enclosure::make(order);
    EXPECT_TRUE(made) << made.error().message;
    return std::move(made).value();
  }

  static pid_t run_in(const Enclosure& enclosure, const std::function<void()>& body) {
    const pid_t child = enclosure.fork_inside();
    if (child != 0) return child;
    if (!enclosure.admit(0)) _exit(1);
    body();
    _exit(0);
  }

  std::vector<std::string> job_cgroups() const {
    std::vector<std::string> found;
    for (const std::string& text : surroundings_.cgroup_homes()) {
      const cgroups::Home home = *cgroups::parse_home(text);
      for (const auto& entry : std::filesystem::directory_iterator(home.path)) {
        if (entry.path().filename().string().starts_with(home.tag + "-")) found.push_back(entry.path());
      }
    }
    return found;
  }

  // As if its allot-step had been killed.
  static void abandon(const pb::StepOrder& order, const std::function<void(const Enclosure&)>& first) {
    const pid_t step = fork();
    if (step == 0) {
      const auto enclosure = enclose(order);
      first(*enclosure);
      _exit(0);
    }
    ASSERT_EQ(status_of(step), 0);
  }

  Scratch spool_;
  pb::Surroundings surroundings_;
};

TEST_F(Enclosures, AStepMeetsItsOwnLimit) {
  const auto greedy = enclose(order(0, 40));
  const auto other = enclose(order(1, 40));
  EXPECT_EQ(status_of(run_in(*greedy, [] { fill_memory(20); })), 0);
  EXPECT_FALSE(greedy->overrun());
  pollfd alarm{greedy->memory_alarm(), POLLIN, 0};
  EXPECT_EQ(poll(&alarm, 1, 0), 0);

  const pid_t child = run_in(*greedy, [] { fill_memory(60); });
  std::optional<pb::MemoryOverrun> overrun;
  while (!overrun && poll(&alarm, 1, kPatienceMs) == 1) overrun = greedy->overrun();
  EXPECT_EQ(status_of(child), 128 + SIGKILL);
  ASSERT_TRUE(overrun);
  EXPECT_EQ(overrun->limit_kib(), 40 * 1024);
  EXPECT_NEAR(overrun->peak_kib(), 40 * 1024, 4096);
  EXPECT_EQ(overrun->kills(), 1);
  EXPECT_FALSE(other->overrun());
}

TEST_F(Enclosures, TheJobsLimitIsChargedToTheStepThatLosesAProcess) {
  const auto large = enclose(order(0, 90));
  const auto small = enclose(order(1, 90));
  const pid_t victim = run_in(*large, [] {
    fill_memory(70);
    kill(getpid(), SIGSTOP);
  });
  waitpid(victim, nullptr, WUNTRACED);
  EXPECT_EQ(status_of(run_in(*small, [] { fill_memory(40); })), 0);
  kill(victim, SIGCONT);
  EXPECT_EQ(status_of(victim), 128 + SIGKILL);
  EXPECT_EQ(large->overrun().value().limit_kib(), 100 * 1024);
  EXPECT_FALSE(small->overrun());
}

TEST_F(Enclosures, SwapStretchesAsFarAsAllowed) {
  struct sysinfo machine{};
  if (sysinfo(&machine) != 0 || machine.freeswap == 0) GTEST_SKIP() << "skipped: this machine has no swap";
  policy().set_allowed_swap_percent(100);
  const auto enclosure = enclose(order(0, 40));
  EXPECT_EQ(status_of(run_in(*enclosure, [] { fill_memory(55); })), 0);
  EXPECT_EQ(status_of(run_in(*enclosure, [] { fill_memory(90); })), 128 + SIGKILL);
}

TEST_F(Enclosures, NothingOutrunsAKill) {
  const auto enclosure = enclose(order(0));
  // Each process starts another and exits, so a pid is stale by the time that it has been read.
  const pid_t first = run_in(*enclosure, [] {
    for (int generation = 0; generation < 20'000; ++generation) {
      if (fork() != 0) return;
    }
    pause();
  });
  EXPECT_EQ(status_of(first), 0);
  const pid_t stranger = fork();
  if (stranger == 0) _exit(pause());
  ASSERT_TRUE(enclosure->admit(stranger));
  EXPECT_THAT(enclosure->members(), testing::Contains(stranger));
  enclosure->kill_members();
  EXPECT_EQ(status_of(stranger), 128 + SIGKILL);
  EXPECT_TRUE(comes_true([&] { return enclosure->members().empty(); }));
}

TEST_F(Enclosures, StepsOfAJobComeAndGoAtOnce) {
  std::vector<pid_t> workers;
  for (std::uint32_t worker = 0; worker < 3; ++worker) {
    if (workers.emplace_back(fork()) != 0) continue;
    for (int round = 0; round < 30; ++round) {
      if (worker == 0 && !prepare()) _exit(2);
      if (const auto made = Enclosure::make(order(worker)); !made || status_of(run_in(**made, [] {})) != 0) {
        ADD_FAILURE() << (made ? "a process was not admitted" : made.error().message);
        _exit(1);
      }
    }
    _exit(0);
  }
  for (const pid_t worker : workers) EXPECT_EQ(status_of(worker), 0);
}

TEST_F(Enclosures, ASweepKillsWhatADeadStepLeft) {
  abandon(order(0), [](const Enclosure& enclosure) {
    const pid_t stray = run_in(enclosure, [] {
      closefrom(0);
      setsid();
      kill(getpid(), SIGSTOP);
    });
    waitpid(stray, nullptr, WUNTRACED);
  });
  ASSERT_TRUE(prepare());
  EXPECT_THAT(job_cgroups(), testing::Not(testing::IsEmpty()));
  pb::StepOrder sweep = order(0);
  *sweep.mutable_sweep()->mutable_ref() = order(0).launch().ref();
  EXPECT_EQ(sweep_enclosure(sweep), 1);
  EXPECT_EQ(sweep_enclosure(sweep), 0);
}

TEST_F(Enclosures, AnAgentRemovesEmptyCgroupsOnlyOfDeadSteps) {
  const auto idle = enclose(order(0));
  pb::StepOrder dead = order(0);
  dead.mutable_launch()->mutable_ref()->set_job_key(2);
  const std::vector<std::string> before = job_cgroups();
  abandon(dead, [](const Enclosure&) {});
  ASSERT_TRUE(prepare());
  EXPECT_THAT(job_cgroups(), testing::UnorderedElementsAreArray(before));
  EXPECT_EQ(status_of(run_in(*idle, [] {})), 0);
}

TEST_F(Enclosures, AFailureSaysWhatToDo) {
  const pid_t child = fork();
  if (child == 0) {
    const auto ready = setuid(1) == 0 ? prepare() : Result<>();
    _exit(!ready &&
          ready.error().message.find("Permission denied: run the agent as root") != std::string::npos);
  }
  EXPECT_EQ(status_of(child), 1);
  policy().set_mount_point("/nowhere");
  EXPECT_THAT(prepare().error().message, testing::HasSubstr("is mounted under /nowhere"));
}

}  // namespace
}  // namespace allot::step
