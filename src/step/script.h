#pragma once

#include <optional>
#include <string>
#include <vector>

#include "step/setup.h"

// What the batch step's children do.
namespace allot::step {

// The script at `path`, made ready before the fork. What it is given must outlast it.
class ScriptStart {
 public:
  ScriptStart(const pb::StepOrder& order, const Place& place, const std::string& path);

  // In the child: becomes the user, sets up the job's surroundings and executes the script. Returns only on
  // failure: an exit status if that is the script's own.
  Result<int> run(SetupReport& report);

 private:
  const pb::StepOrder& order_;
  const Place& place_;
  const std::string& path_;
  std::vector<char*> arguments_;
  std::optional<DraftEnvironment> draft_;  // None if it must start from the login environment.
};

// Becomes the user, and adds allot-step's words to the job's error file.
Result<int> write_notice(const pb::Launch& launch, const std::string& notice);

}  // namespace allot::step
