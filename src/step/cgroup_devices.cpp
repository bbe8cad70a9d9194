#include "step/cgroup_devices.h"

#include <linux/bpf.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>

#include "base/text.h"

namespace allot::step::cgroups {
namespace {

// A cgroup that allows only what it lists takes a denial for a wish to strike out that very line, so a line
// with a wildcard goes on allowing the device.
bool is_still_listed(std::string_view allowed, char type, const DeviceNumber& device) {
  for (const std::string_view line : split(allowed, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() != 3 || !words[0].starts_with(type) || words[2] == "m") continue;
    const auto numbers = split(words[1], ':');
    const auto covers = [](std::string_view text, std::uint32_t number) {
      return text == "*" || parse_number<std::uint32_t>(text) == number;
    };
    if (covers(numbers.front(), device.major_number) && covers(numbers.back(), device.minor_number))
      return true;
  }
  return false;
}

Result<> deny_by_controller(const Cgroup& cgroup, std::span<const DeviceNumber> devices) {
  ALLOT_ASSIGN(const std::string allowed, cgroup.read("devices.list"));
  for (const DeviceNumber& device : devices) {
    const char type = device.is_block ? 'b' : 'c';
    const std::string name = fmt::format("{} {}:{}", type, device.major_number, device.minor_number);
    ALLOT_TRY(cgroup.write("devices.deny", name + " rwm"));
    if (is_still_listed(allowed, type, device) &&
        is_still_listed(cgroup.read("devices.list").value_or(allowed), type, device)) {
      return fail("cannot deny the device {} in {}, because its parent allows it by a wildcard", name,
                  cgroup.path());
    }
  }
  return {};
}

// The kernel runs it at each open and mknod, with a bpf_cgroup_dev_ctx in register 1. It returns 0 to deny.
// Each rule loads the fields anew, so that the verifier's work grows only with the number of rules.
std::vector<bpf_insn> device_filter(std::span<const DeviceNumber> devices) {
  std::vector<bpf_insn> program;
  const auto load = [&](std::int16_t offset) {
    program.push_back({BPF_LDX | BPF_MEM | BPF_W, BPF_REG_2, BPF_REG_1, offset, 0});
  };
  const auto skip_unless = [&](std::uint32_t value, std::int16_t instructions) {
    program.push_back(
        {BPF_JMP | BPF_JNE | BPF_K, BPF_REG_2, 0, instructions, static_cast<std::int32_t>(value)});
  };
  const auto give = [&](std::int32_t verdict) {
    program.push_back({BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, verdict});
    program.push_back({BPF_JMP | BPF_EXIT, 0, 0, 0, 0});
  };
  for (const DeviceNumber& device : devices) {
    load(offsetof(bpf_cgroup_dev_ctx, access_type));  // The access is in the upper half, and the type below.
    program.push_back({BPF_ALU64 | BPF_AND | BPF_K, BPF_REG_2, 0, 0, 0xffff});
    skip_unless(device.is_block ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR, 6);
    load(offsetof(bpf_cgroup_dev_ctx, major));
    skip_unless(device.major_number, 4);
    load(offsetof(bpf_cgroup_dev_ctx, minor));
    skip_unless(device.minor_number, 2);
    give(0);
  }
  give(1);
  return program;
}

Result<> deny_by_filter(const Cgroup& cgroup, std::span<const DeviceNumber> devices) {
  const std::vector<bpf_insn> program = device_filter(devices);
  bpf_attr request;
  std::memset(&request, 0, sizeof request);  // The kernel checks every byte of the union.
  request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
  request.insns = reinterpret_cast<std::uintptr_t>(program.data());
  request.insn_cnt = static_cast<std::uint32_t>(program.size());
  request.license = reinterpret_cast<std::uintptr_t>("");
  const Fd filter(static_cast<int>(syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request)));
  if (!filter) return fail_errno("cannot load a device filter, which takes root and CONFIG_CGROUP_BPF");

  std::memset(&request, 0, sizeof request);
  request.attach_type = BPF_CGROUP_DEVICE;
  request.target_fd = static_cast<std::uint32_t>(cgroup.fd());
  request.attach_bpf_fd = static_cast<std::uint32_t>(filter.get());
  request.attach_flags = BPF_F_ALLOW_MULTI;  // A filter below can then add to it, but not replace it.
  if (syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) != 0) {
    return fail_errno("cannot attach a device filter to " + cgroup.path());
  }
  return {};
}

}  // namespace

std::vector<DeviceNumber> device_numbers(std::span<const std::string> files) {
  std::vector<DeviceNumber> devices;
  for (const std::string& file : files) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0 || !(S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))) continue;
    devices.push_back({S_ISBLK(status.st_mode), major(status.st_rdev), minor(status.st_rdev)});
  }
  return devices;
}

Result<> deny_devices(const Cgroup& cgroup, std::span<const DeviceNumber> devices) {
  if (devices.empty()) return {};
  return cgroup.version() == Version::v1 ? deny_by_controller(cgroup, devices)
                                         : deny_by_filter(cgroup, devices);
}

}  // namespace allot::step::cgroups
