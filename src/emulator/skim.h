#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/ids.h"
#include "emulator/fleet.h"
#include "model/step.h"

namespace allot::emulator {

// The little of a Launch that matters to a node that runs nothing.
struct SkimmedLaunch {
  StepId id{.step = model::kBatchStep};
  std::string_view node;
  std::string_view boot_id;
  Epoch epoch{};
  std::uint64_t job_id = 0;
  std::optional<std::string_view> script;
  bool same_script = false;
};

// False if the bytes are no message. What it fills in points into them.
bool skim_launch(std::string_view bytes, SkimmedLaunch& launch);

}  // namespace allot::emulator
