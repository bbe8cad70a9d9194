#pragma once

#include <unordered_set>

#include "sim/row.h"
#include "sim/sacct_table.h"

namespace allot::sim {

// Reads the rows of `sacct --parsable2`. Each array task, and each run of a requeued job, is a job.
class SacctReader {
 public:
  // Fails if the table lacks a column that a replay cannot do without.
  static Result<SacctReader> make(SacctTable table, bool as_allocated);

  Result<Row> read(std::string_view line);

  // What a replay loses by the columns that are missing.
  std::vector<std::string> doubts() const;

 private:
  SacctReader(SacctTable table, bool as_allocated) : table_(std::move(table)), as_allocated_(as_allocated) {}

  std::optional<SkippedRow> why_unusable(const SacctCells& cells) const;

  SacctTable table_;
  bool as_allocated_;
  std::unordered_set<std::string> seen_;  // Exports of neighbouring periods share the jobs that span both.
};

}  // namespace allot::sim
