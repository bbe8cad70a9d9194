#pragma once

#include <string_view>
#include <variant>

#include "sim/trace.h"

// What the reader of a format makes of one line. A bad row is an Error.
namespace allot::sim {

struct JobRow {
  TraceJob job;  // Without `user` and `request`.
  std::string user;
  pb::JobRequest request;
};

struct SkippedRow {
  std::string_view cause;  // A literal.
};

struct NoRow {};  // A header, a comment, or nothing at all.

using Row = std::variant<NoRow, SkippedRow, JobRow>;

inline constexpr std::string_view kUnknownUser = "unknown";

}  // namespace allot::sim
