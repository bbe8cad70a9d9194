#pragma once

#include <cstdint>
#include <string>

#include "job.pb.h"

namespace allot::model {

inline pb::Reason make_reason(pb::Reason::Code code, const std::string& subject = {},
                              std::uint64_t wanted = 0, std::uint64_t available = 0) {
  pb::Reason reason;
  reason.set_code(code);
  if (!subject.empty()) reason.set_subject(subject);
  if (wanted != 0) reason.set_wanted(wanted);
  if (available != 0) reason.set_available(available);
  return reason;
}

}  // namespace allot::model
