#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "cli/slurm/sacct/fields.h"
#include "cli/slurm/sacct/settings.h"

namespace allot::cli::sacct {

// The chosen fields, and how they are laid out. The settings must outlive it.
class Table {
 public:
  // Takes --format, --brief and --long together; failing those SACCT_FORMAT, and failing that the default.
  static Result<Table> choose(const Settings& settings);

  // A format's columns. ALL stands for `fields`, and not for `unlisted`. Both must outlive it.
  static Result<Table> make(const Settings& settings, std::string_view format, std::span<const Field> fields,
                            std::span<const Field> unlisted = {});

  bool sums_steps() const;
  std::string heading() const;
  void append(std::string& text, const Line& line) const;

 private:
  struct Column {
    const Field* field;
    int width;
  };

  explicit Table(const Settings& settings) : settings_(&settings) {}
  Result<> add_column(std::string_view request, std::span<const Field> fields,
                      std::span<const Field> unlisted);
  Grid grid() const { return {settings_->parsable, settings_->delimiter}; }

  const Settings* settings_;
  std::vector<Column> columns_;
};

// What --helpformat prints.
std::string list_fields(std::span<const Field> fields);

}  // namespace allot::cli::sacct
