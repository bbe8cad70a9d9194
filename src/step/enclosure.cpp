#include "step/enclosure.h"

namespace allot::step {

Result<std::unique_ptr<Enclosure>> Enclosure::make(const pb::StepOrder& /*order*/) { return nullptr; }

Result<std::vector<std::string>> prepare_cgroups(const pb::NodePolicy& /*policy*/,
                                                 const std::string& /*spool_path*/) {
  return {};
}

std::size_t sweep_enclosure(const pb::StepOrder& /*order*/) { return 0; }

}  // namespace allot::step
