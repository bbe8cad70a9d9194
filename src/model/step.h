#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "job.pb.h"

// What follows from a step's number and results, worked out the same way wherever it is shown.
namespace allot::model {

// srun's steps count from 0. The three at the top have Slurm's numbers.
inline constexpr std::uint32_t kFirstTransferStep = 0x8000'0000;
inline constexpr std::uint32_t kInteractiveStep = 0xffff'fffa;
inline constexpr std::uint32_t kBatchStep = 0xffff'fffb;  // In requests. A StepRef has no number for it.
inline constexpr std::uint32_t kExternStep = 0xffff'fffc;

std::string step_name(std::uint32_t step);  // 0, batch, extern or interactive.
std::optional<std::uint32_t> parse_step_name(std::string_view name);

// Adds what one node has measured.
void add_usage(pb::StepUsage& usage, const std::string& node, const pb::StepResult& result);

// As a shell reports it, and so that the worse of two is the greater.
inline std::uint32_t shell_status(std::uint32_t exit_code, std::uint32_t signal) {
  constexpr std::uint32_t kSignalled = 128;
  return signal != 0 ? kSignalled + signal : exit_code;
}

}  // namespace allot::model
