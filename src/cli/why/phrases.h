#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "base/time.h"
#include "why.pb.h"

// The small pieces that explanations are made of.
namespace allot::cli::why {

std::string counted(std::uint64_t count, std::string_view noun);  // 1 node, 2 nodes
std::string listed(const std::vector<std::string>& items);        // a, b and c
std::string quoted(std::string_view text);

constexpr std::string_view agree(std::uint64_t count, std::string_view one, std::string_view several) {
  return count == 1 ? one : several;
}

std::string span(Duration length);              // 45 s, 25 min, 1 d 2 h
std::string time_limit(std::uint64_t minutes);  // The same, or "unlimited time".
std::string clock_time(Time time, Time now);    // 14:20, with the date unless it is today's.
std::string future_time(Time time, Time now);   // 14:20 (in 25 min)

// So much of a trackable resource: 4 CPUs, 2G of memory, 1 a100 GPU, no GPU, 10 of scratch.
std::string amount_of(std::string_view resource, std::uint64_t count);

std::string user_name(std::uint32_t uid);
std::string name_of(const pb::Mention& mention);     // job 12, reservation x, another user's job
std::string names_of(const pb::Mentions& mentions);  // jobs 1, 2, 3 and 9 more

// What completes "it waited": for resources, for its begin time, on its owner's hold.
std::string_view cause_of(pb::Reason::Code code);

// Indented lines of one or two cells, with the second cells aligned.
struct Row {
  std::string left;
  std::string right;
};
std::string tabulate(const std::vector<Row>& rows);

}  // namespace allot::cli::why
