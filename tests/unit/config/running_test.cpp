#include "config/one_machine.h"
#include "model/accelerators.h"
#include "site.h"

namespace allot::config {
namespace {

using testing::EndsWith;

TEST_F(Site, WithoutKeysNodesGetNoCgroupsHooksOrBinding) {
  const auto& policy = read("ClusterName=Lab\n" + kSmallCluster).settings.node_policy;
  EXPECT_FALSE(policy.has_cgroups() || policy.has_hooks() || policy.has_health() || policy.binds_tasks());
  EXPECT_EQ(policy.cluster(), "lab");
}

TEST_F(Site, HooksAreFoundBesideSlurmConfAndKeepTheirOrder) {
  const auto& config = read(
      "Prolog=/b\nProlog=prolog.d/*\nEpilog=\nTaskProlog=task\nEpilogSlurmctld=/e\nPrologEpilogTimeout=90\n"
      "EpilogTimeout=5\nPrologFlags=alloc,RunInJob\nSchedulerParameters=nohold_on_prolog_fail\n" +
      kSmallCluster);
  const pb::HookPolicy& hooks = config.settings.node_policy.hooks();
  EXPECT_THAT(hooks.prologs(), ElementsAre("/b", AllOf(HasSubstr("/site\\[1]"), EndsWith("/prolog.d/*"))));
  EXPECT_THAT(hooks.epilogs(), IsEmpty());
  EXPECT_EQ(hooks.task_prolog(), path("task"));
  EXPECT_EQ(hooks.prolog_timeout_seconds(), 90);
  EXPECT_EQ(hooks.epilog_timeout_seconds(), 5);
  EXPECT_TRUE(hooks.run_in_job() && config.settings.node_policy.adopts_logins());
  EXPECT_THAT(config.settings.controller_hooks.epilogs, ElementsAre("/e"));
  EXPECT_FALSE(config.settings.controller_hooks.hold_after_failed_prolog);
  EXPECT_EQ(shown(config, "Prolog[0]"), "/b");
  EXPECT_THAT(shown(config, "Prolog[1]"), EndsWith("prolog.d/*"));
  EXPECT_EQ(shown(config, "Epilog"), "(null)");
  EXPECT_EQ(shown(config, "PrologTimeout"), "90 sec");
  EXPECT_THAT(found(Kind::unsupported), IsEmpty());
}

TEST_F(Site, HealthCheckStatesAreRoundedAloud) {
  const std::tuple<std::string, std::string, bool> cases[] = {{"idle", "IDLE", true},
                                                              {"CYCLE", "ANY,CYCLE", true},
                                                              {"ALLOC,MIXED", "ALLOC,MIXED", true},
                                                              {"ALLOC", "ALLOC,MIXED", false},
                                                              {"START_ONLY", "START_ONLY", true},
                                                              {"REBOOT_ONLY", "START_ONLY", false},
                                                              {"NONDRAINED_IDLE", "IDLE", false}};
  for (const auto& [written, in_force, is_exact] : cases) {
    EXPECT_EQ(shown(read("HealthCheckNodeState=" + written), "HealthCheckNodeState"), in_force);
    EXPECT_EQ(found(Kind::unsupported).empty(), is_exact) << written;
  }
  read("HealthCheckNodeState=START_ONLY,IDLE");
  EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("stand alone")));
}

TEST_F(Site, StepKeysAreRead) {
  const auto& config = read(
      "MpiDefault=PMIx_v4\nKillOnBadExit=1\nWaitTime=7\nInactiveLimit=30\nMaxStepCount=9\nMaxTasksPerNode=3\n"
      "LaunchParameters=use_interactive_step\nBcastParameters=DestDir=/x\nTreeWidth=4\nSrunProlog=/p\n"
      "JobAcctGatherFrequency=task=5,energy=0\nTaskPlugin=affinity\nTaskPluginParam=Verbose,Cores\n" +
      kSmallCluster);
  const model::StepPolicy& steps = config.settings.steps;
  EXPECT_EQ(std::tuple(steps.mpi_default, steps.srun_prolog, steps.bcast_destination),
            std::tuple("pmix", "/p", "/x"));
  EXPECT_EQ(std::tuple(steps.wait_seconds, steps.max_step_count, steps.max_tasks_per_node),
            std::tuple(7, 9, 3));
  EXPECT_TRUE(steps.kill_on_bad_exit && steps.use_interactive_step);
  EXPECT_EQ(steps.client_grace.count(), 30);
  const pb::NodePolicy& policy = config.settings.node_policy;
  EXPECT_EQ(std::tuple(policy.tree_width(), policy.sampling_seconds()), std::tuple(4, 5));
  EXPECT_EQ(policy.default_cpu_binding(), "verbose,cores");
  EXPECT_EQ(shown(config, "WaitTime"), "7 sec");
  EXPECT_THAT(found(Kind::unsupported), IsEmpty());

  EXPECT_EQ(read("MpiDefault=cray_shasta\nInactiveLimit=0").settings.steps.mpi_default, "");
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("MpiDefault=cray_shasta")));
  EXPECT_THAT(found(Kind::mistake), IsEmpty());
}

TEST_F(Site, EnergyIsReadFromTheSourceThatIsNamed) {
  const pb::NodePolicy policy =
      read(
          "AcctGatherEnergyType=acct_gather_energy/rapl\nJobAcctGatherFrequency=energy=10\n"
          "JobAcctGatherParams=DisableGPUAcct")
          .settings.node_policy;
  EXPECT_EQ(std::tuple(policy.energy_source(), policy.energy_seconds(), policy.skips_gpu_use()),
            std::tuple(pb::NodePolicy::RAPL, 10, true));
  EXPECT_THAT(found(Kind::unsupported), IsEmpty());
  EXPECT_FALSE(read("AcctGatherEnergyType=acct_gather_energy/xcc").settings.node_policy.has_energy_source());
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("AcctGatherEnergyType")));
}

TEST_F(Site, CgroupsAreRequiredOnlyForLimits) {
  const auto cgroups = [&](const std::string& keys) { return read(keys).settings.node_policy.cgroups(); };
  write("cgroup.conf",
        "ConstrainRAMSpace=yes\nConstrainCores=yes\nAllowedRAMSpace=97.5\nCgroupPlugin=cgroup/v2");
  EXPECT_FALSE(cgroups("ProctrackType=proctrack/linuxproc").is_used());
  pb::CgroupPolicy policy = cgroups("ProctrackType=proctrack/cgroup");
  EXPECT_TRUE(policy.is_used() && policy.is_optional() && !policy.constrain_memory());

  policy = cgroups("TaskPlugin=task/cgroup");
  EXPECT_TRUE(policy.constrain_memory() && policy.constrain_cores() && !policy.is_optional());
  EXPECT_EQ(std::tuple(policy.allowed_ram_percent(), policy.version()), std::tuple(97.5, 2));
  EXPECT_EQ(shown(read("TaskPlugin=cgroup"), "ConstrainRAMSpace"), "yes");

  EXPECT_FALSE(cgroups("TaskPlugin=cgroup\nSelectTypeParameters=CR_Core").constrain_memory());
  EXPECT_THAT(found(Kind::doubt), Contains(HasSubstr("ConstrainRAMSpace=yes is without effect")));

  write("allot.conf", "RequireCgroups=no");
  EXPECT_TRUE(cgroups("TaskPlugin=task/cgroup").is_optional());
  write("cgroup.conf", "CgroupPlugin=disabled\nConstrainCores=yes");
  EXPECT_FALSE(cgroups("TaskPlugin=task/cgroup").is_used());
  write("cgroup.conf", "MaxRAMPercent=97,5");
  cgroups(kSmallCluster);
  EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("expected a percentage")));
}

TEST_F(Site, NodesInheritTheCommonPrivateFolders) {
  write("job_container.conf",
        "NodeName=a[1-2] Dirs=/scratch/ Shared=true\nAutoBasePath=true\nBasePath=/nvme/%n\n"
        "NodeName=a2,b BasePath=none\n");
  EXPECT_THAT(read(kSmallCluster).settings.node_policy.private_folders(), IsEmpty());
  const auto& entries = read("JobContainerType=job_container/tmpfs\nNodeName=a[1-2]\n" + kSmallCluster)
                            .settings.node_policy.private_folders();
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(std::tuple(entries[0].nodes(), entries[0].base_path()), std::tuple("a[1-2]", "/nvme/%n"));
  EXPECT_THAT(entries[0].folders(), ElementsAre("/scratch"));
  EXPECT_TRUE(entries[0].make_base_path() && entries[0].shares_mounts());
  EXPECT_TRUE(entries[1].nodes() == "b" && !entries[1].has_base_path());
  EXPECT_FALSE(entries[2].has_nodes());
  EXPECT_THAT(entries[2].folders(), ElementsAre("/tmp", "/dev/shm"));
  EXPECT_THAT(found(Kind::doubt), ElementsAre("job_container.conf:4: an earlier line holds for a2",
                                              "job_container.conf:4: slurm.conf does not declare b"));

  write("job_container.conf", "BasePath=/tmp/");
  read("NamespaceType=namespace/tmpfs");
  EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("one of Dirs")));
}

TEST_F(Site, ASiteAddsAndChangesAccelerators) {
  write("allot.conf",
        "Accelerator=amd Variables=HIP_VISIBLE_DEVICES\nAccelerator=Acme Name=npu Devices=/dev/acme*\n");
  const auto table = model::accelerator_table(read(kSmallCluster).settings.node_policy);
  EXPECT_THAT(model::find_vendor(table, "AMD")->variables(), ElementsAre("HIP_VISIBLE_DEVICES"));
  EXPECT_THAT(model::find_vendor(table, "AMD")->shared_files(), ElementsAre("/dev/kfd"));
  EXPECT_EQ(model::vendor_of(table, "/dev/acme3", "")->gres_name(), "npu");

  write("allot.conf",
        "Accelerator=Acme\nAccelerator=B PciVendors=xyz\nVariables=A\nAccelerator=AMD Variables=A=B");
  read(kSmallCluster);
  EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("needs Devices"), HasSubstr("hexadecimal"),
                                                HasSubstr("starts with Accelerator"), HasSubstr("letters")));
}

TEST_F(Site, AutoDetectLeavesWholeGpusOfOneTypeToTheNode) {
  write("gres.conf", "AutoDetect=nvml\nNodeName=b AutoDetect=rsmi\nNodeName=c AutoDetect=off\n");
  const auto& nodes =
      read(
          "NodeName=a,b,c Gres=gpu:2\nNodeName=d Gres=gpu:1g.5gb:7\nNodeName=e Gres=gpu:x:1,gpu:y:1\n"
          "PartitionName=p Nodes=ALL")
          .nodes;
  EXPECT_THAT(nodes.at(0).gres(0).files(), ElementsAre("detect:NVIDIA", "detect:NVIDIA"));
  EXPECT_THAT(nodes.at(1).gres(0).variables(), ElementsAre("ROCR_VISIBLE_DEVICES"));
  EXPECT_THAT(found(Kind::doubt),
              testing::UnorderedElementsAre(HasSubstr("on c, GPUs are only counted"),
                                            AllOf(HasSubstr("on d,e"), HasSubstr("whole GPUs of one type"))));
}

TEST_F(Site, ALocalClusterRunsOnlyProgramsThatAreHereAndNotInService) {
  for (const char* program : {"mine", "real", "hooks.d/1"}) write(program, "");
  write("installed/slurm.conf", "Epilog=" + path("real") + "\nTaskEpilog=" + path("real"));
  write("cgroup.conf", "ConstrainCores=yes");
  write("job_container.conf", "BasePath=/no/such/disk AutoBasePath=true");
  model::Config config = read(
      "Prolog=/no/such\nProlog=hooks.d/*\nTaskEpilog=real\nTaskProlog=mine\nHealthCheckProgram=/no/nhc\n"
      "TaskPlugin=cgroup\nNamespaceType=tmpfs\n");
  const std::string installed = path("installed/slurm.conf");
  EXPECT_THAT(fit_to_one_machine(config, true, std::array{installed.c_str()}),
              ElementsAre(HasSubstr("/no/such: this machine lacks it"), HasSubstr("real: it serves"),
                          HasSubstr("/no/nhc"), HasSubstr("no private folders in /no/such/disk")));
  const pb::NodePolicy& policy = config.settings.node_policy;
  EXPECT_THAT(policy.hooks().prologs(), ElementsAre(EndsWith("hooks.d/*")));
  EXPECT_EQ(policy.hooks().task_prolog(), path("mine"));
  EXPECT_FALSE(policy.hooks().has_task_epilog() || policy.has_health());
  EXPECT_THAT(policy.private_folders(), IsEmpty());
  EXPECT_TRUE(policy.cgroups().is_optional() && policy.trusts_devices());
  EXPECT_EQ(shown(config, "Prolog[0]"), "/no/such (not run here)");
}

}  // namespace
}  // namespace allot::config
