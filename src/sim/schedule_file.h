#pragma once

#include <span>
#include <string>

#include "base/file.h"
#include "sim/replay.h"

namespace allot::sim {

// The CSV of --schedule: a row for each job under each setup, in the trace's own ids and time.
class ScheduleFile {
 public:
  enum class Columns {
    basic,  // job,submit,start,end,cpus
    all,
  };

  static Result<ScheduleFile> create(const std::string& path, Columns columns);

  Result<> add(const Trace& trace, const Setup& setup, std::span<const Outcome> outcomes);

 private:
  ScheduleFile(Fd file, std::string path, Columns columns)
      : file_(std::move(file)), path_(std::move(path)), columns_(columns) {}

  Result<> write(std::string_view text);

  Fd file_;
  std::string path_;
  Columns columns_;
};

// A cell that a spreadsheet shows as text, and never runs as a formula.
std::string csv_text(std::string_view text);

}  // namespace allot::sim
