#include "config/cluster.h"

#include <set>

#include "site.h"

namespace allot::config {
namespace {

TEST(ClusterKeys, EachSpellingIsDeclaredOnce) {
  std::set<std::string> seen;
  for (const auto& key : cluster_keys()) {
    for (const auto name : split(key.names, '|')) EXPECT_TRUE(seen.insert(to_lower(name)).second) << name;
    EXPECT_TRUE(key.stronger.empty() || find_key(cluster_keys(), key.stronger) != nullptr) << key.names;
  }
}

TEST_F(Site, TheValueCanDecideAKeysClass) {
  read(
      "PreemptType=preempt/"
      "None\nPreemptMode=CANCEL\nSchedulerParameters=defer,bf_max_job_user=60,max_script_size=99\n"
      "TaskPlugin=task/none\n" +
      kSmallCluster);
  EXPECT_THAT(found(Kind::unsupported),
              ElementsAre(StartsWith("slurm.conf:2: PreemptMode=CANCEL is not supported: "),
                          StartsWith("slurm.conf:3: SchedulerParameters=bf_max_job_user is")));
  EXPECT_THAT(found(Kind::not_needed),
              ElementsAre(HasSubstr("PreemptType"), HasSubstr("=defer"), HasSubstr("TaskPlugin")));
  EXPECT_THAT(found(Kind::honoured), Contains(HasSubstr("max_script_size")));
}

TEST(Load, UnsupportedAndForeignKeysOnlyWarn) {
  const auto loaded =
      load_text("ResvProlog=/x\nVendorMagic=1\nSelectTypeParameters=CR_Cor\n" + kSmallCluster);
  ASSERT_TRUE(loaded);
  EXPECT_THAT(
      loaded->warnings,
      ElementsAre(
          "slurm.conf:1: ResvProlog is not supported: the program is not run",
          "slurm.conf:2: unknown key VendorMagic is ignored",
          "slurm.conf:3: SelectTypeParameters: unknown item CR_Cor is ignored; did you mean CR_Core?"));
}

TEST_F(Site, TheLastOfARepeatedKeyWinsButTheFirstControllerLeads) {
  const auto& settings =
      read("KillWait=1\nKillWait=2\nSlurmctldHost=h1\nSlurmctldHost=h2(10.0.0.2)\n" + kSmallCluster).settings;
  EXPECT_EQ(settings.kill_wait.count(), 2);
  EXPECT_EQ(settings.controller_host, "h1");
  EXPECT_EQ(settings.controller_address, "");
  EXPECT_THAT(found(Kind::doubt),
              ElementsAre("slurm.conf:1: KillWait is ignored: KillWait at slurm.conf:2 overrules it"));
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(StartsWith("slurm.conf:4: SlurmctldHost=h2")));
}

TEST_F(Site, SelectKeysDecideWhatIsCountedInEitherOrder) {
  const auto counted = [&](const std::string& keys) {
    const auto& settings = read(keys).settings;
    return std::pair(settings.cpu_unit, settings.count_memory);
  };
  using enum model::CpuUnit;
  EXPECT_EQ(counted(""), std::pair(core, true));
  EXPECT_EQ(counted("SelectTypeParameters=CR_Socket"), std::pair(socket, false));
  EXPECT_EQ(counted("SelectType=select/linear"), std::pair(node, false));
  EXPECT_EQ(counted("SelectTypeParameters=CR_Memory\nSelectType=select/linear"), std::pair(node, true));
}

TEST_F(Site, ListsAreRead) {
  const auto& settings = read(
                             "RequeueExit=1-3,9\nPropagateResourceLimitsExcept=memlock\n"
                             "AccountingStorageTRES=GRES/gpu\nNodeName=n1 Gres=fpga:2\nGresTypes=gpu\n")
                             .settings;
  EXPECT_THAT(settings.requeue_exit_codes, ElementsAre(1, 2, 3, 9));
  EXPECT_THAT(settings.unpropagated_limits, ElementsAre("MEMLOCK"));
  EXPECT_THAT(settings.tracked_tres, ElementsAre("gres/gpu"));
  EXPECT_THAT(settings.gres_types, ElementsAre("gpu", "fpga"));
  EXPECT_THAT(read("PropagateResourceLimits=CORE").settings.unpropagated_limits,
              AllOf(Contains("STACK"), Not(Contains("CORE"))));
}

TEST_F(Site, RivalMemoryDefaultsAreNotDroppedInSilence) {
  const auto& memory = read("DefMemPerNode=500\nDefMemPerCPU=100\n" + kSmallCluster).settings.memory;
  EXPECT_EQ(memory.default_per_node_mib(), 500);
  EXPECT_FALSE(memory.has_default_per_cpu_mib());
  EXPECT_THAT(found(Kind::doubt), ElementsAre(StartsWith("slurm.conf:2: DefMemPerCPU is ignored")));
}

TEST_F(Site, ShownSettingsAreThoseInForce) {
  const auto& config = read("KillWait=2\nDefMemPerCPU=100\nMessageTimeout=60\nPreemptMode=CANCEL\n");
  EXPECT_EQ(shown(config, "KillWait"), "2 sec");
  EXPECT_EQ(shown(config, "MinJobAge"), "300 sec");
  EXPECT_EQ(shown(config, "MaxArraySize"), "1001");
  EXPECT_EQ(shown(config, "DefMemPerCPU"), "100");
  EXPECT_EQ(shown(config, "DefMemPerNode"), "absent");
  EXPECT_EQ(shown(config, "MaxMemPerNode"), "UNLIMITED");
  EXPECT_EQ(shown(config, "MessageTimeout"), "60 sec");
  EXPECT_EQ(shown(config, "PreemptMode"), "OFF");
}

TEST_F(Site, PasswordsAreNeverRepeated) {
  write("slurmdbd.conf", "StoragePass=hunter2 hunter2\nStoragePass=a hunter=2\n");
  const auto& config = read(
      "AccountingStoragePass=hunter2\nAccountingStoragePass=hunter22\nJobCompPass=hunter2\n"
      "JobCompLoc=http://u:hunter2@h\nStoragePass=hunter2\n");
  for (const auto& setting : config.shown) EXPECT_THAT(setting.value(), Not(HasSubstr("hunter")));
  for (const Kind kind : {Kind::not_needed, Kind::unsupported, Kind::doubt, Kind::mistake}) {
    EXPECT_THAT(found(kind), Not(Contains(HasSubstr("hunter"))));
  }
}

TEST_F(Site, CompanionsAreSorted) {
  write("cgroup.conf", "ConstrainCores=yes\nConstrainSwapSpace=no\nConstrainDevice=yes\n");
  write("topology.conf", "SwitchName=s Nodes=a[1-99]\nSwitchName=t Nodes=b1\n");
  write("cli_filter.lua", "");
  read(kSmallCluster);
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(StartsWith("cli_filter.lua")));
  EXPECT_THAT(found(Kind::doubt), ElementsAre("cgroup.conf:1: ConstrainCores=yes is without effect: it needs "
                                              "TaskPlugin=task/cgroup in slurm.conf"));
  EXPECT_THAT(found(Kind::not_needed),
              ElementsAre(StartsWith("topology.conf:1: SwitchName"), StartsWith("cgroup.conf:2:")));
  EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("did you mean ConstrainDevices?")));
}

}  // namespace
}  // namespace allot::config
