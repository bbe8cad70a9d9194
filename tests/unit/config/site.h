#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include <gmock/gmock.h>

#include "config/check.h"
#include "config/load.h"

namespace allot::config {

// A folder of configuration files that lasts for one test.
class Site : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
  }

  // Checks this slurm.conf among the files written so far.
  const model::Config& read(const std::string& slurm_conf) {
    write("slurm.conf", slurm_conf);
    report_ = check(folder_ + "/slurm.conf").value();
    return report_.config;
  }

  // What the last read() found of one kind, with the folder left out of every path.
  std::vector<std::string> found(Kind kind) const {
    std::vector<std::string> lines;
    for (const Finding& finding : report_.findings) {
      if (finding.kind != kind) continue;
      std::string& line = lines.emplace_back(describe(finding));
      for (std::size_t at = 0; (at = line.find(folder_)) != std::string::npos;)
        line.erase(at, folder_.size() + 1);
    }
    return lines;
  }

 private:
  std::string folder_ = testing::TempDir() + "site[1]-XXXXXX";  // The brackets must not act as a wildcard.
  Report report_;
};

inline const std::string kSmallCluster = "NodeName=n1\nPartitionName=p Nodes=n1\n";

inline std::string shown(const model::Config& config, std::string_view key) {
  const auto setting = std::ranges::find(config.shown, key, &pb::Setting::key);
  return setting == config.shown.end() ? "absent" : setting->value();
}

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

}  // namespace allot::config
