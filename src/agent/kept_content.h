#pragma once

#include <optional>
#include <string>

#include "agent.pb.h"

namespace allot::agent {

// The script and the environment that a connection last carried, which a launch may name in place of bytes.
class KeptContent {
 public:
  // For every launch, whether or not it will be obeyed. False if it names what was never sent.
  bool complete(pb::Launch& launch) {
    if ((launch.same_script() && !script_) || (launch.same_environment() && !environment_)) return false;
    if (launch.same_script()) {
      launch.set_script(*script_);
    } else if (launch.has_script()) {
      script_ = launch.script();
    }
    if (launch.same_environment()) {
      launch.set_environment(*environment_);
    } else if (launch.has_environment()) {
      environment_ = launch.environment();
    }
    launch.clear_same_script();
    launch.clear_same_environment();
    return true;
  }

 private:
  std::optional<std::string> script_;
  std::optional<std::string> environment_;
};

}  // namespace allot::agent
