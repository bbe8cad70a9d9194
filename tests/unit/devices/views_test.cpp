#include "agent/device_watch.h"
#include "machine.h"

namespace allot {
namespace {

// Four GPUs, the first two beside socket 0 and the others beside socket 1.
class FourGpus : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    configure("NodeName=n Sockets=2 CoresPerSocket=2 Gres=gpu:4",
              "Name=gpu File=/dev/tty[0-1] Cores=0-1\nName=gpu File=/dev/tty[2-3] Cores=2-3");
  }

  Result<std::vector<step::DeviceView>> plan(const std::vector<std::uint32_t>& gpus,
                                             const std::string& binding,
                                             const std::vector<std::uint64_t>& sockets,
                                             bool is_confined = false) {
    *order_.mutable_surroundings() = around_;
    *order_.mutable_launch()->mutable_job_share() = share_of({0, 1, 2, 3});
    *order_.mutable_launch()->mutable_step_share() = share_of(gpus);
    for (std::uint32_t task = 0; task < sockets.size(); ++task)
      order_.mutable_launch()->mutable_step_share()->add_ranks(10 + task);
    order_.mutable_tasks()->mutable_spec()->mutable_binding()->set_gpus(binding);
    return step::plan_device_views(order_, sockets, is_confined, root_);
  }

  // Each task's CUDA_VISIBLE_DEVICES, or the error.
  std::string seen(const std::vector<std::uint32_t>& gpus, const std::string& binding,
                   const std::vector<std::uint64_t>& sockets, bool is_confined = false) {
    const auto views = plan(gpus, binding, sockets, is_confined);
    if (!views) return views.error().message;
    std::vector<std::string> values;
    for (const step::DeviceView& view : *views) values.emplace_back(split(view.variables.at(0), '=').at(1));
    return join(values, " ");
  }

  pb::StepOrder order_;
};

TEST_F(FourGpus, IdsAreValidInEachTasksOwnView) {
  EXPECT_EQ(seen({1, 2, 3}, "per_task:1", {0, 0, 0}), "1 2 3");
  EXPECT_EQ(seen({1, 2, 3}, "per_task:1", {0, 0, 0}, true), "0 1 2");
  EXPECT_EQ(seen({1, 2, 3}, "none", {0, 0}), "1,2,3 1,2,3");
  EXPECT_EQ(seen({1, 2, 3}, "none", {0, 0}, true), "0,1,2 0,1,2");
  EXPECT_THAT(plan({1, 3}, "per_task:1", {0}, true)->at(0).variables,
              IsSupersetOf({"SLURM_STEP_GPUS=1,3", "SLURM_GPUS_ON_NODE=2", "ROCR_VISIBLE_DEVICES=0"}));
}

TEST_F(FourGpus, TasksGetTheGpusBesideThemWhileThoseLast) {
  EXPECT_EQ(seen({0, 1, 2, 3}, "closest", {2, 1, 3, 0}), "2,3 0,1 0,1,2,3 0,1,2,3");
  EXPECT_EQ(seen({0, 1, 2, 3}, "per_task:1", {2, 1, 2, 2}), "2 0 3 1");
  EXPECT_EQ(seen({0, 1, 2, 3}, "per_task:2", {2, 1, 1}), "2,3 0,1 0,1");
  EXPECT_EQ(seen({0, 2}, "single:2", {1, 2, 1, 1}), "0 2 0 2");
  EXPECT_EQ(seen({0, 1}, "single:2", {0, 0, 0, 0, 0}), "0 0 1 1 0");
  EXPECT_THAT(seen({0}, "per_task:2", {0}), HasSubstr("2 GPUs a task, but the step has 1"));
}

TEST_F(FourGpus, MapsAndMasksNameOnlyTheStepsGpus) {
  EXPECT_EQ(seen({2, 3}, "map_gpu:3*2,2", {0, 0, 0, 0}), "3 3 2 3");
  EXPECT_EQ(seen({2, 3}, "map_gpu:1,0", {0, 0}, true), "1 0");
  EXPECT_EQ(seen({1, 2, 3}, "mask_gpu:0x7,8", {0, 0}), "1,2 3");
  EXPECT_EQ(seen({2, 3}, "map_gpu:0", {0}), "--gpu-bind names GPU 0, but the step has only 2,3 on this node");
  EXPECT_THAT(plan({2, 3}, "verbose,map_gpu:1", {0}, true)->at(0).remark,
              StartsWith("gpu-bind: n, task 10: global_list=3; local_list=1"));
}

TEST_F(FourGpus, AStepWithoutGpusInheritsNoneOfTheJobs) {
  const step::DeviceView view = plan({}, "per_task:1", {0})->at(0);
  EXPECT_THAT(view.variables, IsEmpty());
  EXPECT_THAT(view.unset, IsSupersetOf({"CUDA_VISIBLE_DEVICES", "SLURM_STEP_GPUS", "SLURM_GPUS_ON_NODE"}));

  configure("NodeName=n", "");
  EXPECT_THAT(plan({}, "", {0})->at(0).unset, Not(Contains("CUDA_VISIBLE_DEVICES")))
      << "it is the user's own";
  order_.mutable_tasks()->mutable_spec()->set_environment(std::string("SLURM_GPUS_ON_NODE=1\0", 21));
  EXPECT_THAT(plan({}, "", {0})->at(0).unset, IsSupersetOf({"CUDA_VISIBLE_DEVICES", "XPU_VISIBLE_DEVICES"}));
}

TEST_F(Machine, FlagsOverruleTheVendorWhichOtherwiseAddsToSlurmsVariables) {
  configure("NodeName=n Gres=gpu:1", "Name=gpu File=/dev/davinci0");
  EXPECT_THAT(script_view(share_of({0}), false).variables,
              IsSupersetOf({"ASCEND_RT_VISIBLE_DEVICES=0", "CUDA_VISIBLE_DEVICES=0"}));
  configure("NodeName=n Gres=gpu:1", "Name=gpu File=/dev/davinci0 Flags=no_gpu_env");
  EXPECT_THAT(script_view(share_of({0}), false).variables,
              ElementsAre("SLURM_GPUS_ON_NODE=1", "SLURM_JOB_GPUS=0"));
}

TEST_F(Machine, ACardIsKnownThroughALinkAndBringsItsRenderNode) {
  add_drm_device(0, "0x1d94");
  add_drm_device(1, "0x1d94");  // Which gres.conf leaves out.
  std::filesystem::create_symlink("card0", root_ + "/dev/dri/first");
  configure("NodeName=n Gres=gpu:1", "Name=gpu File=/dev/dri/first");
  const step::DeviceView view = script_view(share_of({0}), true);
  EXPECT_THAT(view.variables, Contains("HIP_VISIBLE_DEVICES=0"));
  EXPECT_THAT(view.unset, ElementsAre("ROCR_VISIBLE_DEVICES"));
  EXPECT_THAT(forbidden(share_of({0})), ElementsAre("/dev/dri/card1", "/dev/dri/renderD129"));
}

TEST_F(Machine, ASitesOwnRowServesAResourceOfAnyName) {
  add_files("/dev/acme0,/dev/acme1,/dev/acme_dma0,/dev/acme_dma1,/dev/acmectl");
  configure("NodeName=n Gres=npu:2", "Name=npu File=/dev/acme[0-1]",
            "Accelerator=Acme Devices=/dev/acme[0-9]* Companions=/dev/acme_dma%n SharedFiles=/dev/acmectl "
            "Variables=ACME");
  EXPECT_THAT(script_view(share_of({1}, "npu"), false).variables, ElementsAre("ACME=1"));
  EXPECT_THAT(script_view(share_of({}), false).unset, ElementsAre("ACME"));
  EXPECT_THAT(forbidden(share_of({1}, "npu")), ElementsAre("/dev/acme0", "/dev/acme_dma0"));
}

TEST_F(Machine, AMissingDeviceIsNamedUnlessItIsTrustedAndWasNeverSeen) {
  agent::DeviceWatch watch(root_);
  const auto missing = [&] { return watch.missing(around_.node(), around_.policy()); };
  configure("NodeName=n Gres=gpu:3,bw:9", "Name=gpu File=/dev/nvidia[0-2]");
  add_files("/dev/nvidia0");
  EXPECT_THAT(missing(), ElementsAre("gres/gpu is missing /dev/nvidia[1-2]"));
  around_.mutable_policy()->set_trusts_devices(true);
  EXPECT_THAT(missing(), IsEmpty());
  std::filesystem::remove(root_ + "/dev/nvidia0");
  EXPECT_THAT(missing(), ElementsAre("gres/gpu is missing /dev/nvidia0"));
  add_files("/dev/nvidia0");
  EXPECT_THAT(missing(), IsEmpty());
}

TEST_F(FourGpus, TooFewDetectedDevicesAreNotDealtByGuess) {
  agent::DeviceWatch watch(root_);
  const auto missing = [&] { return watch.missing(around_.node(), around_.policy()); };
  configure("NodeName=n Gres=gpu:2", "AutoDetect=nvml");
  add_files("/dev/nvidia1");
  EXPECT_THAT(missing(), ElementsAre("AutoDetect finds 1 of 2 NVIDIA GPUs"));
  add_files("/dev/nvidia0");
  EXPECT_THAT(missing(), IsEmpty());
  std::filesystem::remove(root_ + "/dev/nvidia0");
  EXPECT_THAT(missing(), ElementsAre("gres/gpu is missing /dev/nvidia0"));
  EXPECT_EQ(seen({0}, "", {0}), "AutoDetect finds 1 of 2 NVIDIA GPUs");
  EXPECT_THAT(forbidden(share_of({0})), ElementsAre("/dev/nvidia1"));
}

}  // namespace
}  // namespace allot
