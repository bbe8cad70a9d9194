#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace allot::sim {

// The cells of one row that bear on a replay. One is empty if its column is missing or its value unknown.
struct SacctCells {
  std::string id;
  std::string raw_id;
  std::string user;
  std::string uid;
  std::string account;
  std::string qos;
  std::string partition;
  std::string state;
  std::string submit;
  std::string eligible;
  std::string start;
  std::string end;
  std::string elapsed;
  std::string elapsed_seconds;
  std::string time_limit;
  std::string time_limit_minutes;
  std::string requested_tres;
  std::string allocated_tres;
  std::string requested_cpus;
  std::string allocated_cpus;
  std::string requested_nodes;
  std::string allocated_nodes;
  std::string requested_memory;
  std::string constraints;
};

// The layout of sacct's parsable output, as its header gives it. Columns come in any order and letter case,
// and a spreadsheet may have changed the delimiter and added quotes.
class SacctTable {
 public:
  using Cell = std::string SacctCells::*;

  static std::optional<SacctTable> from_header(std::string_view line);

  bool has(Cell cell) const;

  // Nothing for a row of empty cells, or for the header over again.
  Result<std::optional<SacctCells>> read(std::string_view line) const;

 private:
  std::vector<std::string> cut(std::string_view line) const;

  std::string delimiter_;
  bool has_quotes_ = false;
  std::vector<std::string> names_;
  std::vector<Cell> cells_;             // For each column; null if it is not used.
  std::vector<std::size_t> free_text_;  // The columns that may hold the delimiter.
};

}  // namespace allot::sim
