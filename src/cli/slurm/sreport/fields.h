#pragma once

#include <string>
#include <vector>

#include "cli/slurm/listing/cell.h"
#include "cli/slurm/sreport/sheet.h"

namespace allot::cli::sreport {

// A report's question and its answer.
struct Inquiry {
  const Modes& modes;
  Terms terms;
  std::string cluster;  // This and the rest are the controller's.
  Time now;
  pb::UsageReport report;
};

// What one line of a report is about: one TRES of a row, of a reservation or of the cluster, or an event.
struct Line {
  const Inquiry& inquiry;
  int tres = 0;
  const pb::UsageReport::Row* row = &pb::UsageReport::Row::default_instance();
  const pb::UsageReport::Occurrence* occurrence = nullptr;
  const pb::NodeEvent* event = nullptr;
};

struct Field {
  std::string_view name;
  std::string_view heading;
  int width;
  unsigned kinds;
  listing::Getter<Line, std::string> value;
  bool is_amount = false;
};

// The fields that a format names.
class Layout {
 public:
  static Result<Layout> make(Kind kind, std::string_view format, const Inquiry& inquiry);

  bool shows(std::string_view field) const;
  Sheet empty_sheet() const { return {columns_}; }
  std::vector<std::string> cells(const Line& line) const;

 private:
  std::vector<const Field*> fields_;
  std::vector<Column> columns_;
};

}  // namespace allot::cli::sreport
