#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cli/slurm/listing/cell.h"

// The languages of -o, -O and --sort, which squeue and sinfo share.
namespace allot::cli::listing {

inline constexpr std::size_t kWidestField = 65535;

// A trait: a right-justified field that is too narrow prints this column's heading whole.
inline constexpr unsigned kWholeHeading = 1U << 31U;

// A trait: its value may differ between two rows of which one is_like() the other.
inline constexpr unsigned kOfEachRow = 1U << 30U;

struct ColumnSpec {
  char code;              // For -o and --sort; 0 if it has none.
  std::string_view name;  // For -O, in any letter case. `|` separates several.
  std::string_view heading;
  unsigned traits = 0;  // Bits. The low ones are the command's own.
};

struct Field {
  std::size_t column = 0;  // In the table.
  std::size_t width = 0;   // 0 neither pads nor cuts.
  bool fitted = false;     // `#`: the width grows to that of the longest value.
  bool right = false;
  std::string suffix;
};

struct Layout {
  std::string prefix;
  std::vector<Field> fields;
  std::vector<std::string> unknown;  // Codes and names that are no column's. Slurm reports them and goes on.
};

// `%.18i %j` or `%all`, in which `padding` follows each column that has an upper-case code.
Result<Layout> parse_codes(std::string_view format, std::span<const ColumnSpec> columns,
                           std::string_view padding = {});

// `JobID:.18,Name:|`.
Result<Layout> parse_names(std::string_view list, std::span<const ColumnSpec> columns);

struct SortTerm {
  std::size_t column;
  bool descending;
  bool operator==(const SortTerm&) const = default;
};

// `P,t,-p`. A column's name may stand for its code.
Result<std::vector<SortTerm>> parse_order(std::string_view list, std::span<const ColumnSpec> columns);

// Appends the value, made printable and padded or cut to the field's width, and then the field's suffix.
void append_field(std::string& line, const Field& field, Cell cell);

}  // namespace allot::cli::listing
