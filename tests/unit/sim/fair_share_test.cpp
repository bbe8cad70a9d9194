#include <iostream>
#include <random>

#include "config/load.h"
#include "sched/shares/meter.h"
#include "sim/emulated_cluster.h"
#include "sim/summary.h"
#include "unit/sim/traces.h"

namespace allot::sim {
namespace {

constexpr std::uint32_t kSharedCpus = 128;
const std::map<std::string, int> kSharesOf{{"small", 1}, {"medium", 2}, {"large", 5}};

Setup shared_setup(std::string_view settings) {
  auto loaded = config::load_text(fmt::format(
      "ClusterName=lab\nAccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageEnforce=limits\n"
      "SelectTypeParameters=CR_CPU\nPriorityWeightFairshare=1000000\nSchedulerParameters=bf_max_job_test=4\n"
      "NodeName=n[1-4] CPUs={}\nPartitionName=main Nodes=ALL Default=YES\n{}",
      kSharedCpus / 4, settings));
  if (!loaded) throw std::invalid_argument(loaded.error().message);
  std::string dump = "Cluster - 'elsewhere'\n";
  for (const auto& [account, shares] : kSharesOf) {
    dump += fmt::format(
        "Parent - 'root'\nAccount - '{0}':Fairshare={1}\nParent - '{0}'\n"
        "User - '{0}0':DefaultAccount='{0}'\nUser - '{0}1':DefaultAccount='{0}'\n",
        account, shares);
  }
  Setup setup{.config = std::move(loaded->config)};
  if (const Result<> done = load_accounts(setup, dump); !done)
    throw std::invalid_argument(done.error().message);
  return setup;
}

// Every user always has jobs waiting, of 1 to 16 CPUs and of 10 minutes to 4 hours.
class SaturatedMonth : public testing::TestWithParam<const char*> {
 protected:
  static constexpr Time kStart{std::chrono::days{1}};
  static constexpr Time kEnd = kStart + std::chrono::days{30};
  static constexpr int kWaitingJobsOfAUser = 12;

  struct Job {
    std::string account;
    core::Caller user;
    std::uint32_t cpus = 0;
    Seconds run{};
  };

  SaturatedMonth() {
    pb::Request request;
    *request.mutable_registry_change() = *setup_.accounts;
    EXPECT_FALSE(cluster_.ask(emulated_user(kRoot, "root"), request).has_failure());
    std::uint32_t uid = 1000;
    for (const auto& [account, shares] : kSharesOf) {
      for (const char* number : {"0", "1"})
        to_submit_.insert(to_submit_.end(), kWaitingJobsOfAUser,
                          {account, emulated_user(Uid{++uid}, account + number)});
    }
  }

  void submit(Job job) {
    job.cpus = 1U << (random_() % 5);
    job.run = Seconds{600 + random_() % 13'800};
    pb::Request request;
    request.mutable_submit()->set_script("#!/bin/sh\n");
    pb::JobRequest& asked = *request.mutable_submit()->mutable_request();
    asked.mutable_invocation()->set_work_dir("/");
    asked.mutable_resources()->set_tasks(job.cpus);
    asked.set_time_limit_minutes(240);
    const pb::Reply reply = cluster_.ask(job.user, request);
    ASSERT_TRUE(reply.has_submitted()) << reply.failure().message();
    waiting_.emplace(JobId{reply.submitted().job_id()}, std::move(job));
  }

  Duration launch(JobId id) {
    const Job& job = to_submit_.emplace_back(std::move(waiting_.extract(id).mapped()));
    cpu_seconds_[job.account] +=
        job.cpus * sched::in_seconds(std::min<Duration>(job.run, kEnd - cluster_.now()));
    return job.run;
  }

  sim::Setup setup_ = shared_setup(GetParam());
  EmulatedCluster cluster_{setup_.config, kStart, [this](JobId id) { return launch(id); }};
  std::mt19937 random_{1};
  std::vector<Job> to_submit_;
  std::map<JobId, Job> waiting_;
  std::map<std::string, double> cpu_seconds_;
};

TEST_P(SaturatedMonth, GivesEachAccountItsShareWithinTwoPercent) {
  while (cluster_.now() < kEnd && !HasFailure()) {
    for (Job& job : std::exchange(to_submit_, {})) submit(std::move(job));
    cluster_.settle();
    cluster_.take_changes();
    cluster_.move_to(std::min(cluster_.next_end(), kEnd));
  }
  double total = 0;
  for (const auto& [account, seconds] : cpu_seconds_) total += seconds;
  EXPECT_GT(total, 0.85 * kSharedCpus * sched::in_seconds(kEnd - kStart));
  for (const auto& [account, shares] : kSharesOf) {
    const double part = cpu_seconds_[account] / total;
    std::cout << fmt::format("{} had {:.2f}% for {:.2f}%\n", account, 100 * part, 100 * shares / 8.0);
    EXPECT_NEAR(part / (shares / 8.0), 1, 0.02) << account;
  }
}

INSTANTIATE_TEST_SUITE_P(Algorithms, SaturatedMonth, testing::Values("", "PriorityFlags=NO_FAIR_TREE"));

TEST(AccountReplay, RefusesStrangersAndReportsUsageByAccount) {
  const Trace trace = trace_of(
      "JobID|User|Account|Submit|ElapsedRaw|ReqTRES\n"
      "1|small0||0|3600|cpu=1\n"
      "2|large1|LARGE|0|3600|cpu=3\n"
      "3|small0|large|0|3600|cpu=1\n");
  sim::Setup setup = shared_setup("");
  const Summary summary = summarise(trace, setup, replay(trace, setup));
  EXPECT_EQ(summary.by_account.at("small").usage, 1);
  EXPECT_EQ(summary.by_account.at("large").part_of_usage, 0.75);
  EXPECT_EQ(summary.by_account.at("large").refused, 1);

  setup.accounts.reset();
  EXPECT_EQ(summarise(trace, setup, replay(trace, setup)).overall.ran, 3);
}

}  // namespace
}  // namespace allot::sim
