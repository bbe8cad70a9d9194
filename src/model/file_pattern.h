#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Slurm's filename patterns, as in --output.
namespace allot::model {

struct FileFacts {
  std::uint32_t job_id = 0;
  std::optional<std::uint32_t> array_id;
  std::optional<std::uint32_t> array_task;
  std::uint32_t attempt = 0;
  std::uint32_t step = 0;  // See model/step.h.
  std::string_view node;   // If it is empty, %N stays as it is.
  std::uint32_t node_index = 0;
  std::uint32_t rank = 0;
  std::string_view user;
  std::string_view job_name;
};

// What is not known stays as written. A relative pattern is taken to be in `directory`.
std::string expand_file_pattern(std::string_view pattern, const FileFacts& facts, std::string_view directory);

}  // namespace allot::model
