#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/findings.h"

// The syntax that slurm.conf and its companions share: lines of Key=Value, with comments and continuations.
namespace allot::config {

struct Pair {
  std::string key;
  std::string value;  // Without its quotes.
  Place place;
};

// Never empty. `Include FILE` is the one pair kInclude=FILE.
using Line = std::vector<Pair>;
inline constexpr std::string_view kInclude = "Include";

// Reports what is malformed, and returns the pairs that come before it on the line.
std::vector<Line> parse_lines(std::string_view text, Place file, Findings& findings);

}  // namespace allot::config
