#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy.pb.h"

// The vendors of accelerators, a row each, and how their devices are found. See docs/accelerators.md.
//
// The functions that take a `root` look at /dev and /sys below that folder, and give paths without it. They
// open no device and call no driver, so they cannot hang on a broken one.
namespace allot::model {

// What Slurm sets for any GPU, in the order of the flags nvidia_gpu_env, amd_gpu_env, intel_gpu_env and
// opencl_env.
inline constexpr std::array<std::string_view, 4> kUsualGpuVariables{
    "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK", "GPU_DEVICE_ORDINAL"};

using AcceleratorTable = std::vector<pb::Accelerator>;

// The built-in rows as the site has changed them, and then the site's own.
AcceleratorTable accelerator_table(const pb::NodePolicy& policy);

// By name in any letter case, or null.
const pb::Accelerator* find_vendor(const AcceleratorTable& table, std::string_view vendor);

// The row of a device's file, or null. A site's row wins over a built-in one.
const pb::Accelerator* vendor_of(const AcceleratorTable& table, const std::string& file,
                                 const std::string& root);

// One file for each of the vendor's devices that the machine has now, in natural order.
std::vector<std::string> find_devices(const pb::Accelerator& vendor, const std::string& root);

// The other files that belong to that one device, as far as they exist.
std::vector<std::string> companions_of(const pb::Accelerator& vendor, const std::string& file,
                                       const std::string& root);

// The CPUs next to a card or render node, by the kernel's numbers. None for other files.
std::vector<unsigned> cpus_near(const std::string& file, const std::string& root);

// An entry of GresSpec.files is a device's file, or its files with commas between (MultipleFiles), or this:
// the node is to find the device (AutoDetect). An empty vendor is whichever the node has.
std::string detected_device(std::string_view vendor);
std::optional<std::string_view> vendor_to_detect(std::string_view entry);

// Hexadecimal, with or without 0x.
std::optional<std::uint16_t> parse_pci_id(std::string_view text);

}  // namespace allot::model
