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

// Sorts and lays out rows by a table of columns, which must outlive it.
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

  // Rows that tie keep their order. Each key is worked out once.
  void sort(std::vector<Row>& rows, std::span<const SortTerm> order) const {
    std::vector<Cell> keys;
    keys.reserve(rows.size() * order.size());
    for (const Row& row : rows) {
      for (const SortTerm& term : order) keys.push_back(cell(term.column, row));
    }
    std::vector<std::size_t> places(rows.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, [&](std::size_t a, std::size_t b) {
      for (std::size_t term = 0; term < order.size(); ++term) {
        const auto outcome = keys[a * order.size() + term].compare(keys[b * order.size() + term]);
        if (std::is_neq(outcome)) return std::is_lt(outcome) != order[term].descending;
      }
      return false;
    });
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
    std::string line;
    const auto write_line = [&](const auto& cell_of) {
      line = layout.prefix;
      for (const Field& field : layout.fields) append_field(line, field, cell_of(field.column));
      emit(line += '\n');
    };
    if (with_heading) write_line([&](std::size_t column) { return heading(column); });
    for (const Row& row : rows) write_line([&](std::size_t column) { return cell(column, row); });
  }

 private:
  Cell heading(std::size_t column) const {
    const ColumnSpec& spec = specs_[column];
    return (spec.traits & kWholeHeading) != 0 ? Cell(spec.heading).whole() : spec.heading;
  }

  std::span<const Column<Row>> columns_;
  std::vector<ColumnSpec> specs_;
};

}  // namespace allot::cli::listing
