#pragma once

#include <array>
#include <string>

#include "cluster.pb.h"

namespace allot::model {

// REQUEUE or GANG,SUSPEND, as scontrol and sinfo print.
inline std::string preempt_mode_name(pb::PreemptMode mode, bool gang) {
  constexpr std::array<const char*, pb::PreemptMode_ARRAYSIZE> kNames{"OFF", "CANCEL", "REQUEUE", "SUSPEND"};
  if (gang && mode == pb::PREEMPT_OFF) return "GANG";
  return std::string(gang ? "GANG," : "") + kNames.at(mode);
}

}  // namespace allot::model
