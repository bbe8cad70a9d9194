#include "site.h"

namespace allot::config {
namespace {

using namespace std::chrono_literals;

TEST_F(Site, PriorityIsMultifactorUnlessBasicIsNamed) {
  const auto& config = read(
      "PriorityWeightAge=10\nPriorityWeightJobSize=20\nPriorityWeightPartition=4294967295\n"
      "PriorityWeightTRES=CPU=1.5,Mem=-2\nPriorityMaxAge=1-0\nPriorityCalcPeriod=1\nPriorityFavorSmall=yes\n"
      "PriorityFlags=accrue_always,NO_NORMAL_TRES,INCR_ONLY\nPriorityWeightQOS=0\nPriorityWeightFairshare="
      "5\n" +
      kSmallCluster);
  const model::PriorityPolicy& policy = config.settings.priority;
  EXPECT_EQ(std::tuple(policy.age_weight, policy.size_weight, policy.partition_weight),
            std::tuple(10U, 20U, UINT32_MAX));
  EXPECT_THAT(policy.tres_weights,
              ElementsAre(testing::FieldsAre("cpu", 1.5), testing::FieldsAre("mem", -2)));
  EXPECT_EQ(policy.period, 1min);
  EXPECT_TRUE(policy.multifactor && policy.favor_small && policy.accrue_always && policy.normalize_partition);
  EXPECT_FALSE(policy.normalize_tres || policy.small_relative_to_time);
  EXPECT_EQ(shown(config, "PriorityMaxAge"), "1-00:00:00");
  EXPECT_EQ(shown(config, "PriorityFlags"), "ACCRUE_ALWAYS,NO_NORMAL_TRES,INCR_ONLY");
  EXPECT_EQ(shown(config, "PriorityWeightFairShare"), "5");
  EXPECT_THAT(found(Kind::unsupported), IsEmpty());
  EXPECT_TRUE(policy.increase_only);
  EXPECT_EQ(policy.fair_share_weight, 5);

  read("PriorityWeightAge=10\nPriorityWeightQOS=7\nPriorityType=priority/basic\n" + kSmallCluster);
  EXPECT_THAT(found(Kind::not_needed), ElementsAre(HasSubstr("Age=10"), HasSubstr("QOS=7")));
}

TEST_F(Site, TheStrongerOfTwoShareFlagsWins) {
  const auto& config = read(
      "PriorityFlags=DEPTH_OBLIVIOUS,NO_FAIR_TREE,MAX_TRES,NO_NORMAL_ALL\nPriorityDecayHalfLife=14-0\n"
      "PriorityUsageResetPeriod=quarterly\nFairShareDampeningFactor=5\n"
      "SchedulerParameters=bf_min_prio_reserve=99999999999\n");
  const model::SharePolicy& shares = config.settings.shares;
  EXPECT_EQ(std::tuple(shares.algorithm, shares.billing, shares.reset, shares.dampening),
            std::tuple(model::ShareAlgorithm::depth_oblivious, model::BillingRule::max,
                       model::UsageReset::quarterly, 5U));
  EXPECT_FALSE(config.settings.priority.normalize_association || config.settings.priority.normalize_qos);
  EXPECT_EQ(config.settings.min_priority_to_plan, UINT32_MAX);
  EXPECT_EQ(shown(config, "PriorityDecayHalfLife"), "14-00:00:00");
  EXPECT_EQ(shown(config, "PriorityUsageResetPeriod"), "QUARTERLY");

  read("FairShareDampeningFactor=5\n");
  EXPECT_THAT(found(Kind::not_needed), ElementsAre(HasSubstr("only with PriorityFlags=NO_FAIR_TREE")));
}

TEST_F(Site, BadSchedulingValuesAreNamed) {
  for (const std::string line :
       {"PriorityWeightTRES=cpus=1", "PriorityWeightTRES=cpu", "PriorityWeightTRES=cpu=nan",
        "PriorityWeightTRES=cpu=1,CPU=2", "PriorityCalcPeriod=0", "PriorityMaxAge=-1", "PriorityWeightAge=-1",
        "PreemptMode=CANCEL,REQUEUE", "PreemptType=tier", "PreemptExemptTime=soon", "ResvOverRun=65534",
        "PriorityUsageResetPeriod=HOURLY", "PriorityDecayHalfLife=week"}) {
    read(fmt::format("{}\n{}", line, kSmallCluster));
    EXPECT_THAT(found(Kind::mistake), ElementsAre(StartsWith(fmt::format("slurm.conf:1: {}: ", line))));
  }
  read("PriorityWeightTRES=gres/gpu:a100=1,license/Sim=1,gres/fpga=1\nGresTypes=gpu\nLicenses=Sim\n" +
       kSmallCluster);
  EXPECT_THAT(found(Kind::doubt),
              ElementsAre(StartsWith("slurm.conf:1: the weight of gres/fpga is ignored")));
}

TEST_F(Site, ThePlanIsBoundedAsInSlurm) {
  const auto& settings =
      read("SchedulerParameters=bf_max_job_test=1,bf_window=43201,max_switch_wait=9,bf_interval=-1\n")
          .settings;
  EXPECT_EQ(settings.plan_depth, 1);
  EXPECT_EQ(settings.plan_window, 24h);
  EXPECT_EQ(settings.max_switch_wait, 9s);
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("bf_window"), HasSubstr("bf_interval")));
  EXPECT_EQ(read("SchedulerParameters=bf_window=90\n").settings.plan_window, 90min);
}

TEST_F(Site, PreemptionNeedsItsType) {
  const std::string keys =
      "PreemptMode=suspend, gang\nPreemptExemptTime=1:30\nPreemptParameters=youngest_first\n"
      "SlurmctldParameters=preempt_send_user_signal\n"
      "NodeName=n1\nPartitionName=p Nodes=n1 PreemptMode=CANCEL GraceTime=5\nPartitionName=q Nodes=n1\n";
  const auto& config = read(keys + "PreemptType=preempt/partition_prio\n");
  const model::PreemptPolicy& policy = config.settings.preemption;
  EXPECT_TRUE(policy.by_partition && policy.youngest_first && policy.send_user_signal);
  EXPECT_EQ(policy.exempt_time, 90s);
  EXPECT_EQ(shown(config, "PreemptMode"), "GANG,SUSPEND");
  EXPECT_EQ(config.partitions.at(0).preempt_mode(), pb::PREEMPT_CANCEL);
  EXPECT_EQ(config.partitions.at(0).grace_seconds(), 5);
  EXPECT_FALSE(config.partitions.at(1).has_preempt_mode());
  EXPECT_THAT(found(Kind::unsupported), IsEmpty());

  EXPECT_FALSE(read(keys + "PreemptType=preempt/qos\n").settings.preemption.by_partition);
  EXPECT_THAT(found(Kind::unsupported), IsEmpty());
  EXPECT_THAT(found(Kind::doubt), ElementsAre(StartsWith("slurm.conf:6: PreemptMode is ignored")));

  const std::string modes = "PreemptMode=within,CANCEL,Priority\n" + kSmallCluster;
  const auto& by_qos = read(modes + "PreemptType=qos\n");
  EXPECT_TRUE(by_qos.settings.preemption.by_qos && by_qos.settings.preemption.within);
  EXPECT_EQ(shown(by_qos, "PreemptType"), "preempt/qos");
  EXPECT_EQ(shown(by_qos, "PreemptMode"), "CANCEL,PRIORITY,WITHIN");
  EXPECT_EQ(shown(read(modes + "PreemptType=partition_prio\n"), "PreemptMode"), "CANCEL,PRIORITY");
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("WITHIN needs")));
}

TEST_F(Site, TheDatabasesFileDecidesWhetherHistoryIsPrivate) {
  const auto hidden = [&](const std::string& keys) {
    const model::PrivateData& data = read(keys + kSmallCluster).settings.private_data;
    return std::pair(data.jobs, data.history);
  };
  const std::string database = "AccountingStorageType=accounting_storage/slurmdbd\n";
  EXPECT_EQ(hidden("PrivateData=usage\n"), std::pair(false, false));
  EXPECT_EQ(hidden(database + "PrivateData=jobs\n"), std::pair(true, true));
  write("slurmdbd.conf", "PrivateData=usage\n");
  EXPECT_EQ(hidden("PrivateData=jobs\n"), std::pair(true, true));
  EXPECT_EQ(hidden(database + "PrivateData=jobs\n"), std::pair(true, false));
  write("slurmdbd.conf", "PrivateData=usage,Jobs\n");
  EXPECT_EQ(hidden(database), std::pair(false, true));
}

}  // namespace
}  // namespace allot::config
