#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Tables as the accounting commands print them: in columns of fixed widths, or between delimiters.
// A negative width sets a column to the left, and 0 neither pads nor cuts it.
namespace allot::cli {

inline constexpr int kWidestColumn = 65'535;

enum class Parsable { no, closed, open };  // Closed: the delimiter also ends each line.

// What becomes of a value wider than its column.
enum class Overflow { plus_sign, cut, spill };

struct Heading {
  std::string_view text;
  int width = 0;
};

struct Grid {
  Parsable parsable = Parsable::no;
  std::string_view delimiter = "|";

  // With a rule under it, unless it is parsable.
  std::string heading(std::span<const Heading> headings) const;

  // The value is made printable. The last cell ends the line.
  void append_cell(std::string& text, std::string value, int width, Overflow overflow, bool is_last) const;
};

// `name` or `name%-20`.
struct ColumnRequest {
  std::string_view name;
  std::optional<int> width;
};

// Nothing if the width is not a number within kWidestColumn.
std::optional<ColumnRequest> read_column(std::string_view request);

// What --helpformat prints.
std::string list_across(std::span<const std::string_view> names, std::size_t width);

}  // namespace allot::cli
