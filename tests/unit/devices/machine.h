#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include <gmock/gmock.h>

#include "base/text.h"
#include "config/load.h"
#include "step/devices.h"

namespace allot {

// A made-up /dev, /sys and /proc, and the one node `n` that is configured on them.
class Machine : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(root_.data()), nullptr);
    root_ = std::filesystem::canonical(root_);
  }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& text = "") const {
    std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text;
  }

  void add_files(std::string_view list) const {
    for (const std::string_view path : split_list(list)) write(std::string(path));
  }

  // The card node `card`, and a render node 128 above it.
  void add_drm_device(unsigned card, const std::string& vendor, const std::string& cpus = "0-7") const {
    const std::string bus = fmt::format("/sys/devices/pci0000:00/0000:{:02x}:00.0", card);
    write(bus + "/vendor", vendor + "\n");
    write(bus + "/local_cpulist", cpus + "\n");
    std::filesystem::create_directories(root_ + "/sys/class/drm");
    for (const std::string& name : {fmt::format("card{}", card), fmt::format("renderD{}", 128 + card)}) {
      const std::string folder = fmt::format("{}{}/drm/{}", root_, bus, name);
      std::filesystem::create_directories(folder);
      std::filesystem::create_directory_symlink("../..", folder + "/device");
      std::filesystem::create_directory_symlink(folder, root_ + "/sys/class/drm/" + name);
      write("/dev/dri/" + name);
    }
  }

  // Returns the warnings.
  std::vector<std::string> configure(const std::string& node_line, const std::string& gres_conf,
                                     const std::string& allot_conf = "") {
    const auto loaded = config::load_text(node_line + "\nPartitionName=p Nodes=ALL", gres_conf, "",
                                          {.allot_conf = allot_conf});
    if (!loaded) throw std::runtime_error(loaded.error().message);
    *around_.mutable_node() = loaded->config.nodes.at(0);
    *around_.mutable_policy() = loaded->config.settings.node_policy;
    return loaded->warnings;
  }

  static pb::NodeShare share_of(const std::vector<std::uint32_t>& indexes, const std::string& name = "gpu") {
    pb::NodeShare share;
    share.set_node("n");
    if (indexes.empty()) return share;
    pb::GresShare& gres = *share.add_gres();
    gres.set_name(name);
    gres.set_count(indexes.size());
    gres.mutable_indexes()->Add(indexes.begin(), indexes.end());
    return share;
  }

  step::DeviceView script_view(const pb::NodeShare& share, bool is_confined) const {
    pb::StepOrder order;
    *order.mutable_surroundings() = around_;
    *order.mutable_launch()->mutable_job_share() = share;
    return step::plan_device_views(order, std::vector<std::uint64_t>(1), is_confined, root_).value().at(0);
  }

  std::vector<std::string> forbidden(const pb::NodeShare& share) const {
    return step::forbidden_devices(around_, share, root_);
  }

  std::string root_ = testing::TempDir() + "machine[1]-XXXXXX";  // The brackets must not act as a wildcard.
  pb::Surroundings around_;
};

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

}  // namespace allot
