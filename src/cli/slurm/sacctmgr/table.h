#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/text.h"
#include "cli/slurm/sacctmgr/session.h"
#include "model/accounts/keys.h"

// What `format=` chooses from, and how it is printed.
namespace allot::cli::sacctmgr {

template <typename Row>
struct Column {
  std::string_view spellings;  // As model::spells takes them.
  std::string_view heading;
  int width;  // Negative: aligned to the left.
  std::string (*text)(const Row&);
};

template <typename Row>
struct ChosenColumn {
  std::string heading;
  int width = 0;
  std::function<std::string(const Row&)> text;
};

Result<std::vector<ColumnRequest>> read_format(std::string_view format);

struct Cell {
  std::string text;
  int width = 0;
};
void print_heading(Session& session, const std::vector<Cell>& cells);
void print_cells(Session& session, std::vector<Cell> cells);

template <typename Row>
std::optional<ChosenColumn<Row>> find_column(std::span<const Column<Row>> columns, std::string_view name) {
  for (const Column<Row>& column : columns) {
    if (model::spells(column.spellings, name))
      return ChosenColumn<Row>{std::string(column.heading), column.width, column.text};
  }
  return std::nullopt;
}

// `find` gives the column that a name stands for, if any.
template <typename Row>
Result<> print_rows(Session& session, std::string_view format, auto find, std::span<const Row> rows) {
  ALLOT_ASSIGN(const auto requests, read_format(format));
  std::vector<ChosenColumn<Row>> chosen;
  for (const auto& [name, width] : requests) {
    std::optional<ChosenColumn<Row>> column = find(name);
    if (!column) return fail("Unknown field '{}'", name);
    column->width = width.value_or(column->width);
    chosen.push_back(std::move(*column));
  }
  const auto cells_of = [&](auto text_of) {
    std::vector<Cell> cells;
    cells.reserve(chosen.size());
    for (const auto& column : chosen) cells.push_back({text_of(column), column.width});
    return cells;
  };
  print_heading(session, cells_of([](const auto& column) { return column.heading; }));
  for (const Row& row : rows)
    print_cells(session, cells_of([&](const auto& column) { return column.text(row); }));
  return {};
}

template <typename Row>
Result<> print_table(Session& session, std::string_view format, std::span<const Column<Row>> columns,
                     std::span<const Row> rows) {
  return print_rows<Row>(
      session, format, [&](std::string_view name) { return find_column(columns, name); }, rows);
}

// For rows that the controller does not select: each condition lists the texts wanted in a column.
template <typename Row>
Result<> narrow_by_columns(std::vector<Row>& rows, std::span<const Column<Row>> columns,
                           const Listing& listing) {
  for (const pb::Setting& condition : listing.query.where()) {
    const auto column = find_column(columns, condition.key());
    if (!column) return fail("Unknown condition: {}={}", condition.key(), condition.value());
    const auto wanted = split_list(condition.value());
    std::erase_if(rows, [&](const Row& row) {
      return std::ranges::none_of(
          wanted, [&](std::string_view text) { return equals_any_case(text, column->text(row)); });
    });
  }
  return {};
}

}  // namespace allot::cli::sacctmgr
