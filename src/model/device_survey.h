#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/accelerators.h"

// A machine's accelerators, and the words in which slurm.conf and gres.conf would declare them.
namespace allot::model {

struct SurveyedDevice {
  const pb::Accelerator* vendor = nullptr;
  std::string type;
  std::vector<std::string> files;
  std::string cores;                      // As Cores= has them. Empty if not known.
  std::map<std::string, unsigned> links;  // How many lead to each other device, by its first file.
  std::string remark;
};

// Every device of every row, with its vendor for a type. They point into `table`.
std::vector<SurveyedDevice> survey_devices(const AcceleratorTable& table, const std::string& root);

struct DeviceDeclaration {
  std::string gres;       // ` Gres=...` for the NodeName line. Both are empty if there are no devices.
  std::string gres_conf;  // A line for each.
};

DeviceDeclaration declare_devices(std::string_view node, std::vector<SurveyedDevice> devices);

}  // namespace allot::model
