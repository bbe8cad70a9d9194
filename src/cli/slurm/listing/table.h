#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "cli/slurm/listing/cell.h"
#include "cli/slurm/listing/layout.h"

namespace allot::cli::listing {

template <typename Row>
struct Column {
  ColumnSpec spec;
  Getter<Row> value;
};

// Sorts and lays out rows by a table of columns, which must outlive it. If rows have a member is_like(),
// what a row has in common with the one before it is not worked out again.
template <typename Row>
class Table {
 public:
  explicit Table(std::span<const Column<Row>> columns) : columns_(columns) {
    specs_.reserve(columns.size());
    for (const Column<Row>& column : columns) specs_.push_back(column.spec);
  }

  std::span<const ColumnSpec> specs() const { return specs_; }
  Cell cell(std::size_t column, const Row& row) const { return columns_[column].value(row); }

  // The traits of all the columns that some fields or sort terms name.
  unsigned traits(const auto& uses) const {
    unsigned all = 0;
    for (const auto& use : uses) all |= specs_[use.column].traits;
    return all;
  }

  // Whether all the columns that some fields or sort terms name have a trait.
  bool all_have(unsigned trait, const auto& uses) const {
    return std::ranges::all_of(uses,
                               [&](const auto& use) { return (specs_[use.column].traits & trait) != 0; });
  }

  // Rows that tie keep their order. Each key is worked out once.
  void sort(std::vector<Row>& rows, std::span<const SortTerm> order) const {
    std::vector<Keys> terms;
    for (const SortTerm& term : order) {
      if (Keys keys = keys_of(rows, term); keys.cells.size() > 1) terms.push_back(std::move(keys));
    }
    if (terms.empty()) return;
    const auto comes_first = [&](std::size_t a, std::size_t b) {
      for (const auto& [cells, of_row, descending] : terms) {
        if (of_row[a] == of_row[b]) continue;
        const auto outcome = cells[of_row[a]].compare(cells[of_row[b]]);
        if (std::is_neq(outcome)) return std::is_lt(outcome) != descending;
      }
      return false;
    };
    std::vector<std::size_t> places(rows.size());
    std::iota(places.begin(), places.end(), 0);
    if (std::ranges::is_sorted(places, comes_first)) return;
    std::ranges::stable_sort(places, comes_first);
    std::vector<Row> sorted;
    sorted.reserve(rows.size());
    for (const std::size_t place : places) sorted.push_back(std::move(rows[place]));
    rows = std::move(sorted);
  }

  // Calls `emit` with each line, its newline included.
  void write(Layout layout, const std::vector<Row>& rows, bool with_heading, const auto& emit) const {
    for (Field& field : layout.fields) {
      if (!field.fitted) continue;
      for (const Row& row : rows) field.width = std::max(field.width, cell(field.column, row).text().size());
    }
    std::string line = layout.prefix;
    if (with_heading) {
      for (const Field& field : layout.fields) append_field(line, field, heading(field.column));
      emit(line += '\n');
    }
    std::vector<std::size_t> sizes(layout.fields.size());  // Of each field, in `line`.
    std::string piece;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const bool is_amended = is_like_the_last(rows, at);
      if (!is_amended) line.resize(layout.prefix.size());
      std::size_t start = layout.prefix.size();
      for (std::size_t place = 0; place < sizes.size(); start += sizes[place++]) {
        const Field& field = layout.fields[place];
        if (!is_amended) {
          append_field(line, field, cell(field.column, rows[at]));
          sizes[place] = line.size() - start;
        } else if (is_of_each_row(field.column)) {
          piece.clear();
          append_field(piece, field, cell(field.column, rows[at]));
          line.replace(start, std::exchange(sizes[place], piece.size()), piece);
        }
      }
      emit(is_amended ? line : line += '\n');
    }
  }

 private:
  // One sort term's values. Neighbours that tie share a cell.
  struct Keys {
    std::vector<Cell> cells;
    std::vector<std::uint32_t> of_row;
    bool descending = false;
  };

  Keys keys_of(const std::vector<Row>& rows, const SortTerm& term) const {
    Keys keys{.descending = term.descending};
    keys.of_row.reserve(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (is_of_each_row(term.column) || !is_like_the_last(rows, at)) {
        Cell key = cell(term.column, rows[at]);
        if (at == 0 || std::is_neq(key.compare(keys.cells.back()))) keys.cells.push_back(std::move(key));
      }
      keys.of_row.push_back(static_cast<std::uint32_t>(keys.cells.size() - 1));
    }
    return keys;
  }

  bool is_of_each_row(std::size_t column) const { return (specs_[column].traits & kOfEachRow) != 0; }

  static bool is_like_the_last(const std::vector<Row>& rows, std::size_t at) {
    if constexpr (requires { rows[at].is_like(rows[at]); }) {
      return at > 0 && rows[at].is_like(rows[at - 1]);
    } else {
      return false;
    }
  }

  Cell heading(std::size_t column) const {
    const ColumnSpec& spec = specs_[column];
    return (spec.traits & kWholeHeading) != 0 ? Cell(spec.heading).whole() : spec.heading;
  }

  std::span<const Column<Row>> columns_;
  std::vector<ColumnSpec> specs_;
};

}  // namespace allot::cli::listing
