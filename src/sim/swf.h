#pragma once

#include <unordered_set>

#include "sim/row.h"

namespace allot::sim {

// Reads the Standard Workload Format of the Parallel Workloads Archive.
class SwfReader {
 public:
  // Whether the line is an SWF comment or record.
  static bool recognises(std::string_view line);

  explicit SwfReader(std::optional<std::uint32_t> processors) : processors_(processors) {}

  Result<Row> read(std::string_view line);
  std::optional<std::uint32_t> processors() const { return processors_; }

 private:
  Result<Row> read_comment(std::string_view comment);

  std::optional<std::uint32_t> processors_;
  std::unordered_set<std::int64_t> numbers_;
};

}  // namespace allot::sim
