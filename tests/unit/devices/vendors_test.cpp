// From a made-up machine, through the lines that describe it, to what a job is given.

#include "agent/machine_lines.h"
#include "base/hostlist.h"
#include "machine.h"
#include "model/accelerators.h"

namespace allot {
namespace {

constexpr const char* kNoNvml = "/no/such/library.so";

// Two sockets of two cores, whose second threads are numbered after all the first.
const agent::MachineShape kShape{
    "n", 2, 4, {{0, 0}, {1, 1}, {2, 2}, {3, 3}, {4, 0}, {5, 1}, {6, 2}, {7, 3}}, 8000};

class Described : public Machine {
 protected:
  // Configures the node by the machine's own description, which must draw no warning.
  std::string describe(const char* nvml = kNoNvml) {
    std::string lines = agent::machine_lines(kShape, root_, nvml);
    const std::size_t end = lines.find('\n');
    EXPECT_THAT(configure(lines.substr(0, end), lines.substr(end)), IsEmpty()) << lines;
    return lines;
  }
};

struct Vendor {
  std::string name;
  std::string variables;
  std::string pci_id;  // Or:
  std::string first;   // The files of each of two devices.
  std::string second;
  std::string shared;

  friend void PrintTo(const Vendor& vendor, std::ostream* out) { *out << vendor.name; }
};

const std::string kFirstDrm = "/dev/dri/card1,/dev/dri/renderD129";
const std::string kSecondDrm = "/dev/dri/card2,/dev/dri/renderD130";

const Vendor kVendors[] = {
    {"NVIDIA", "CUDA_VISIBLE_DEVICES", "", "/dev/nvidia2", "/dev/nvidia10", "/dev/nvidiactl,/dev/nvidia-uvm"},
    {"AMD", "ROCR_VISIBLE_DEVICES", "0x1002", kFirstDrm, kSecondDrm, "/dev/kfd"},
    {"Intel", "ZE_AFFINITY_MASK", "0x8086", kFirstDrm, kSecondDrm, ""},
    {"Ascend", "ASCEND_RT_VISIBLE_DEVICES", "", "/dev/davinci0", "/dev/davinci1",
     "/dev/davinci_manager,/dev/devmm_svm,/dev/hisi_hdc"},
    {"Hygon", "HIP_VISIBLE_DEVICES", "0x1d94", kFirstDrm, kSecondDrm, "/dev/kfd,/dev/mkfd"},
    {"Cambricon", "MLU_VISIBLE_DEVICES", "", "/dev/cambricon_dev0,/dev/cambricon_ipcm0",
     "/dev/cambricon_dev1,/dev/cambricon_ipcm1", "/dev/cambricon_ctl"},
    {"Iluvatar", "CUDA_VISIBLE_DEVICES", "", "/dev/iluvatar0", "/dev/iluvatar1", "/dev/itrctl"},
    {"Kunlunxin", "XPU_VISIBLE_DEVICES", "", "/dev/xpu0", "/dev/xpu1", "/dev/xpuctrl"},
    {"MetaX", "MACA_VISIBLE_DEVICES,CUDA_VISIBLE_DEVICES", "0x9999", kFirstDrm, kSecondDrm, "/dev/mxcd"},
    {"MooreThreads", "MUSA_VISIBLE_DEVICES", "", "/dev/mtgpu.0", "/dev/mtgpu.1", ""},
};

class EachVendor : public Described, public testing::WithParamInterface<Vendor> {
 protected:
  void SetUp() override {
    Described::SetUp();
    const Vendor& vendor = GetParam();
    add_drm_device(0, "0x1a03");  // A server's own display adapter.
    add_files(fmt::format("{},{},{}", vendor.first, vendor.second, vendor.shared));
    if (vendor.pci_id.empty()) return;
    add_drm_device(1, vendor.pci_id);
    add_drm_device(2, vendor.pci_id);
  }

  void expect_second_device_selected() {
    const Vendor& vendor = GetParam();
    for (const std::string_view name : split_list(vendor.variables)) {
      EXPECT_THAT(script_view(share_of({1}), false).variables, Contains(fmt::format("{}=1", name)));
      EXPECT_THAT(script_view(share_of({1}), true).variables, Contains(fmt::format("{}=0", name)));
    }
    EXPECT_THAT(forbidden(share_of({1})), testing::UnorderedElementsAreArray(split_list(vendor.first)));
    const std::string all = fmt::format("{},{},{}", vendor.first, vendor.second, vendor.shared);
    EXPECT_THAT(forbidden(share_of({})), testing::UnorderedElementsAreArray(split_list(all)));
  }
};

TEST_P(EachVendor, IsDescribedSelectedAndConfined) {
  EXPECT_THAT(describe(), HasSubstr(fmt::format(" Gres=gpu:{}:2\n", to_lower(GetParam().name))));
  expect_second_device_selected();
}

TEST_P(EachVendor, IsDetectedAndGetsOnlyItsOwnVariables) {
  EXPECT_THAT(configure("NodeName=n Gres=gpu:2", "AutoDetect=full"), IsEmpty());
  expect_second_device_selected();
  const std::size_t slurms_own = 2;
  EXPECT_EQ(script_view(share_of({1}), false).variables.size(),
            split_list(GetParam().variables).size() + slurms_own);
}

INSTANTIATE_TEST_SUITE_P(, EachVendor, testing::ValuesIn(kVendors), testing::PrintToStringParamName());

TEST(Vendors, EveryRowIsTested) { EXPECT_EQ(model::accelerator_table({}).size(), std::size(kVendors)); }

TEST_F(Described, AMachineWithoutDevicesIsOneLine) {
  EXPECT_EQ(
      describe(),
      "NodeName=n CPUs=8 Boards=1 SocketsPerBoard=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=8000\n");
}

TEST_F(Described, ThisMachinesLineIsAccepted) {
  const std::string lines = agent::machine_lines(agent::measure_shape().value(), root_, kNoNvml);
  EXPECT_THAT(configure(lines, ""), IsEmpty());
}

TEST_F(Described, VendorsOnOneNodeAreNumberedApart) {
  add_drm_device(0, "0x1002", "2-3,6-7");
  add_files("/dev/nvidia0,/dev/nvidia1,/dev/kfd,/dev/nvidiactl");
  const std::string lines = describe();
  EXPECT_THAT(lines, HasSubstr("Type=amd File=/dev/dri/renderD128 Cores=2-3 Flags=amd_gpu_env\n"));
  EXPECT_THAT(lines, HasSubstr("NVIDIA GPUs are not known: /no/such/library.so"));
  EXPECT_THAT(script_view(share_of({0, 2}), false).variables,
              IsSupersetOf({"ROCR_VISIBLE_DEVICES=0", "CUDA_VISIBLE_DEVICES=1", "SLURM_JOB_GPUS=0,2"}));
  EXPECT_THAT(forbidden(share_of({0})), ElementsAre("/dev/nvidia0", "/dev/nvidia1", "/dev/nvidiactl"));
}

TEST_F(Described, NvmlGivesTypesCoresLinksPartsAndUse) {
  add_files("/dev/nvidia0,/dev/nvidia1,/dev/nvidia2");
  const std::vector<std::string> capabilities =
      expand_hostlist("/dev/nvidia-caps/nvidia-cap[2,66-67,75-76]").value();
  add_files(join(capabilities));
  write("/proc/driver/nvidia-caps/mig-minors",
        "config 1\nmonitor 2\ngpu2/gi7/access 66\ngpu2/gi7/ci0/access 67\ngpu2/gi8/access "
        "75\ngpu2/gi8/ci0/access 76\n");
  for (const int minor : {0, 1, 2}) {
    write(fmt::format("/proc/driver/nvidia/gpus/0000:{}0:00.0/information", minor),
          fmt::format("Model: \t\t A100\nGPU UUID: \t GPU-u{0}\nDevice Minor: \t {0}\n", minor));
  }
  const std::string lines = describe(STAND_IN_NVML);
  EXPECT_THAT(
      split(lines, '\n'),
      ElementsAre(HasSubstr("Gres=gpu:nvidia_a100-sxm4-40gb:2,gpu:1g.5gb:2"), "# For gres.conf:",
                  "NodeName=n Name=gpu Type=nvidia_a100-sxm4-40gb File=/dev/nvidia1 Cores=0-1 Links=-1,2,0,0 "
                  "Flags=nvidia_gpu_env  # 1024 of 40960 MiB in use, 35% busy",
                  HasSubstr("File=/dev/nvidia0 Cores=2-3 Links=2,-1,0,0"),
                  "NodeName=n Name=gpu Type=1g.5gb MultipleFiles=/dev/nvidia2,/dev/nvidia-caps/nvidia-cap66,"
                  "/dev/nvidia-caps/nvidia-cap67 Flags=nvidia_gpu_env",
                  HasSubstr("nvidia-cap76"), ""));
  EXPECT_THAT(script_view(share_of({3}), true).variables, Contains("CUDA_VISIBLE_DEVICES=MIG-GPU-u2/8/0"));
  EXPECT_THAT(script_view(share_of({0}), false).variables, Contains("CUDA_VISIBLE_DEVICES=GPU-u1"));
  EXPECT_THAT(forbidden(share_of({3})),
              ElementsAre(capabilities[0], capabilities[1], capabilities[2], "/dev/nvidia0", "/dev/nvidia1"));
}

TEST_F(Described, ALibraryWithoutNvmlsFunctionsLeavesWhatDevShows) {
  add_files("/dev/nvidia0");
  EXPECT_THAT(describe("libm.so.6"), testing::AllOf(HasSubstr("gpu:nvidia:1"), HasSubstr("does not start")));
}

}  // namespace
}  // namespace allot
