// Usage against the attempts that history has, whatever befalls the jobs and the controller.

#include <random>

#include <gmock/gmock.h>

#include "cli/slurm/sacctmgr/language/dump_reader.h"
#include "model/job_facts.h"
#include "model/recorded.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

constexpr const char* kBilledCluster = R"(
ClusterName=lab
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations
PriorityDecayHalfLife=0
PriorityUsageResetPeriod=YEARLY
PriorityWeightFairshare=1000
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
DefMemPerCPU=128
SelectTypeParameters=CR_Core_Memory
SlurmdTimeout=60
ReturnToService=2
NodeName=n[1-3] CPUs=4 RealMemory=2000
PartitionName=all Nodes=ALL Default=YES
PartitionName=dear Nodes=ALL PriorityTier=2 TRESBillingWeights=CPU=1.5,Mem=1G
)";

constexpr const char* kBilledAccounts = R"(
QOS - 'double':UsageFactor=2
Cluster - 'lab':QOS='normal,double':DefaultQOS='normal'
Parent - 'root'
Account - 'a':Fairshare=1
Account - 'b':Fairshare=3
Parent - 'a'
User - 'user1':DefaultAccount='a'
User - 'user2':DefaultAccount='a'
Parent - 'b'
User - 'user3':DefaultAccount='b'
)";

class BilledCluster : public ModelCluster {
 public:
  explicit BilledCluster(std::string_view more = "")
      : ModelCluster(std::string(kBilledCluster).append(more)) {
    pb::Request request;
    *request.mutable_registry_change() = cli::sacctmgr::read_dump(kBilledAccounts).value();
    EXPECT_EQ(ask(request).failure().message(), "");
  }

  void play_all(std::initializer_list<std::string_view> lines) {
    for (const std::string_view line : lines) EXPECT_EQ(play(*this, line), "") << line;
  }

  // By user, or else by account.
  std::map<std::string, double> usage(Uid asker = kRoot) {
    pb::Request request;
    request.mutable_share_query()->set_all_users(true);
    const pb::Reply reply = ask(request, asker);
    std::map<std::string, double> by_name;
    for (const pb::ShareRow& row : reply.share_page().rows())
      by_name[row.has_user() ? row.user() : *row.accounts().rbegin()] += row.raw_usage();
    return by_name;
  }

  // How long all attempts ran, as sacct and sreport have it.
  double recorded_seconds() {
    Duration total{};
    for (const auto& [name, attempt] : attempts()) {
      if (attempt.has_start_ms()) total += model::end_of_usage(attempt, kNever) - from_ms(attempt.start_ms());
    }
    return std::chrono::duration<double>(total).count();
  }
};

TEST(Charging, PricesAJobAgainWhenItLosesANode) {
  BilledCluster cluster;
  cluster.play_all({"as 1 submit partition=dear nodes=2 mem=1024 qos=double no-kill", "pass 0:10",
                    "reboot n2", "pass 0:10", "finish 1"});
  EXPECT_EQ(cluster.usage()["a"], 2 * (5 * 10 + 2.5 * 10));
}

TEST(Charging, EndsWhenASilentNodeSaysTheJobDid) {
  for (const int seconds : {20, 100}) {  // Before the node is given up, and after.
    BilledCluster cluster;
    cluster.play_all({"as 1 submit nodelist=n1", "disconnect n1"});
    cluster.pass(std::chrono::seconds{seconds});
    cluster.play_all({"finish 1", "pass 10", "restart", "connect n1"});
    EXPECT_EQ(play(cluster, "queue"), "1 CD\n");
    EXPECT_EQ(cluster.usage()["user1"], seconds);
  }
}

TEST(Charging, LeavesOutJumpsOfTheClock) {
  BilledCluster cluster;
  cluster.play_all({"as 1 submit cpus=2", "pass 0:10"});
  cluster.set_clock(std::chrono::hours{3});
  cluster.play_all({"pass 0:10", "restart", "pass 0:10", "finish 1"});
  EXPECT_EQ(cluster.usage()["user1"], 60);
}

TEST(Charging, AgreesWithHistoryWhenTheClockIsSetBackPastTheStart) {
  BilledCluster cluster;
  cluster.play_all({"as 1 submit", "pass 0:10"});
  cluster.set_clock(-std::chrono::hours{3});
  cluster.play_all({"pass 0:10", "finish 1"});
  EXPECT_EQ(cluster.usage()["user1"], 20);
  EXPECT_EQ(cluster.recorded_seconds(), 20);
}

TEST(Charging, AgreesWithHistoryWhenASuspendedJobEndsUnheard) {
  BilledCluster cluster;
  cluster.play_all({"as 1 submit nodelist=n1", "pass 0:20", "suspend 1", "disconnect n1", "pass 0:05",
                    "finish 1", "pass 0:15", "connect n1"});
  EXPECT_EQ(cluster.usage()["user1"], 20);
  EXPECT_EQ(cluster.recorded_seconds(), 20);
}

TEST(Charging, AgreesWithHistoryWhenAJobIsSuspendedAfterItEndedUnheard) {
  BilledCluster cluster;
  cluster.play_all({"as 1 submit nodelist=n1", "disconnect n1", "pass 0:05", "finish 1", "pass 0:05",
                    "suspend 1", "pass 0:20", "resume 1", "pass 0:05", "connect n1"});
  EXPECT_EQ(cluster.usage()["user1"], 10);
  EXPECT_EQ(cluster.recorded_seconds(), 10);
}

TEST(Charging, AgreesWithHistoryWhenTheClockIsSetBeforeALateResult) {
  BilledCluster cluster;
  cluster.play_all({"as 1 submit nodelist=n1", "disconnect n1", "pass 1:10"});
  cluster.set_clock(std::chrono::hours{3});
  cluster.play_all({"pass 0:10", "finish 1", "connect n1"});
  EXPECT_EQ(cluster.usage()["user1"], 80);
  EXPECT_EQ(cluster.recorded_seconds(), 80);
}

TEST(Charging, EndsForEveryComponentWhenTheScriptDid) {
  BilledCluster cluster;
  cluster.play_all({"as 1 submit nodelist=n1 ; nodelist=n2", "disconnect n1", "pass 0:10", "finish 1",
                    "pass 0:30", "connect n1"});
  EXPECT_EQ(cluster.usage()["user1"], 20);
  EXPECT_EQ(cluster.recorded_seconds(), 20);
}

TEST(Charging, IsExplainedAtTheLevelThatDecides) {
  for (const bool is_private : {false, true}) {
    BilledCluster cluster(is_private ? "PrivateData=usage" : "");
    cluster.play_all({"as 1 submit tasks=3", "as 3 submit tasks=1", "pass 10", "finish 1", "finish 2",
                      "as 3 submit tasks=12", "as 2 submit", "as 3 submit", "pass 0:01", "restart"});
    const std::string told = play(cluster, "as 2 why 4");
    EXPECT_THAT(told, testing::HasSubstr("against 0.75 for job 5. It falls behind within account root:"));
    EXPECT_THAT(
        told, testing::ContainsRegex(is_private ? "their side +is hidden by PrivateData"
                                                : "this side, account a, +has 20% of the shares and 74.6%"));
    EXPECT_EQ(cluster.usage(Uid{2}).size(), is_private ? 1 : 6);
  }
}

// A record's run time is not exact for a job that ends unheard and is suspended too, so a run has either
// suspensions or silent nodes.
class RandomCharges : public testing::TestWithParam<unsigned> {
 protected:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

  void submit() {
    const auto user = static_cast<std::uint32_t>(1 + random_() % 3);
    pb::Request request = submit_request(
        cluster_, pick({"cpus=1", "cpus=3", "tasks=6", "exclusive"}) + " " + pick({"time=1", "time=5", ""}) +
                      " " + pick({"", "", "partition=dear"}) + " " + pick({"", "qos=double"}));
    request.set_key(std::to_string(owners_.size()));
    cluster_.ask(request, Uid{user});
    const pb::Reply reply = cluster_.ask(request, Uid{user});
    ASSERT_TRUE(reply.has_submitted()) << reply.failure().message();
    owners_[reply.submitted().job_id()] = "user" + std::to_string(user);
  }

  void step() {
    using enum ModelCluster::Crash;
    if (random_() % 6 == 0) cluster_.crash_at(random_() % 2 == 0 ? before_commit : after_commit);
    const std::string job = std::to_string(owners_.size() - random_() % ((owners_.size() + 1) / 2));
    const std::string node = pick({"n1", "n2", "n3"});
    const auto running = cluster_.running_scripts();
    const auto dice = random_() % 10;
    if (dice < 2) return submit();
    if (dice < 3 && !running.empty()) return cluster_.finish(running[random_() % running.size()], 0);
    if (dice < 6) return cluster_.pass(Duration{random_() % 50'000});
    if (dice < 8) {
      play(cluster_, GetParam() % 2 == 0 ? pick({"suspend " + job, "resume " + job})
                                         : pick({"disconnect " + node, "connect " + node, "reboot " + node}));
    } else {
      play(cluster_, pick({"restart", "restart", "requeue " + job, "requeue " + job, "cancel " + job}));
    }
  }

  std::mt19937 random_{GetParam()};
  BilledCluster cluster_;
  std::map<std::uint32_t, std::string> owners_;
};

TEST_P(RandomCharges, CountEverySecondOfEveryAttemptOnce) {
  submit();
  for (int steps = 0; steps < 150 && !HasFailure(); ++steps) step();
  cluster_.crash_at(ModelCluster::Crash::none);
  for (const char* node : {"n1", "n2", "n3"}) cluster_.connect(node);
  for (const auto& [job, owner] : owners_) play(cluster_, "cancel " + std::to_string(job));
  cluster_.play_all({"pass 60", "restart"});

  std::map<std::string, double> expected;
  for (const auto& [name, attempt] : cluster_.attempts()) {
    if (!attempt.has_start_ms()) continue;
    ASSERT_TRUE(attempt.has_end_ms());
    auto tres = model::allocated_tres(attempt.allocation());
    const auto cpus = double(tres["cpu"]);
    const double billing = attempt.partition() == "dear" ? 1.5 * cpus + double(tres["mem"]) / 1024 : cpus;
    const double seconds =
        double(attempt.end_ms() - attempt.start_ms() - attempt.suspended_total_ms()) / 1000;
    for (const std::string& payer : {owners_.at(attempt.id()), std::string("root")})
      expected[payer] += seconds * billing * attempt.usage_factor();
  }
  EXPECT_GT(expected["root"], 0);
  std::map<std::string, double> charged = cluster_.usage();
  for (const auto& [payer, seconds] : expected) EXPECT_NEAR(charged[payer], seconds, 1e-6) << payer;
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCharges, testing::Range(0U, 30U));

}  // namespace
}  // namespace allot::core
