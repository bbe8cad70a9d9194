#include "cli/slurm/listing/layout.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "cli/terminal.h"

namespace allot::cli::listing {
namespace {

constexpr std::size_t kNamedWidth = 20;
constexpr std::size_t kLeastFittedWidth = 9;

std::optional<std::size_t> find_code(char code, std::span<const ColumnSpec> columns) {
  const auto found = std::ranges::find(columns, code, &ColumnSpec::code);
  if (code == 0 || found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

std::optional<std::size_t> find_name(std::string_view name, std::span<const ColumnSpec> columns) {
  const auto found = std::ranges::find_if(columns, [&](const ColumnSpec& column) {
    return std::ranges::any_of(split(column.name, '|'),
                               [&](auto known) { return equals_any_case(known, name); });
  });
  if (name.empty() || found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

// Takes `[.][size]` from the front of `text`.
Result<Field> take_size(std::string_view& text) {
  Field field{.right = text.starts_with('.')};
  if (field.right) text.remove_prefix(1);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  field.width = digits.empty() ? 0 : parse_number<std::size_t>(digits).value_or(SIZE_MAX);
  if (field.width > kWidestField) return fail("field size {} is over the limit of {}", digits, kWidestField);
  return field;
}

void add_every_code(Layout& layout, std::span<const ColumnSpec> columns, std::string_view padding) {
  for (const char code : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    const auto column = find_code(code, columns);
    if (!column) continue;
    const std::string suffix = fmt::format("{}{}", code < 'a' ? padding : "", code == 'Z' ? "" : "|");
    layout.fields.push_back({.column = *column, .suffix = suffix});
  }
}

bool is_utf8_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// Whether it is all visible ASCII. A host list may run to a megabyte, so this has no branch to hinder SIMD.
bool is_plain(std::string_view text) {
  constexpr std::size_t kBlock = 32;
  const auto is_odd = [](char byte) { return static_cast<unsigned char>(byte - ' ') > '~' - ' '; };
  unsigned char odd = 0;
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    for (std::size_t at = 0; at < kBlock; ++at) odd |= static_cast<unsigned char>(is_odd(text[at]));
  }
  return odd == 0 && std::ranges::none_of(text, is_odd);
}

}  // namespace

Result<Layout> parse_codes(std::string_view format, std::span<const ColumnSpec> columns,
                           std::string_view padding) {
  const std::vector<std::string_view> pieces = split(format, '%');
  Layout layout{.prefix = std::string(pieces[0])};
  for (const std::string_view piece : std::span(pieces).subspan(1)) {
    if (piece.empty()) continue;
    if (equals_any_case(piece, "all")) {
      add_every_code(layout, columns, padding);
      continue;
    }
    std::string_view rest = piece;
    ALLOT_ASSIGN(Field field, take_size(rest));
    if (field.width == 0 && rest.starts_with('#')) {
      field.fitted = true;
      field.width = kLeastFittedWidth;
      rest.remove_prefix(1);
    }
    if (const auto column = find_code(rest.empty() ? '\0' : rest[0], columns)) {
      field.column = *column;
      field.suffix = rest.substr(1);
      layout.fields.push_back(std::move(field));
    } else {
      layout.unknown.emplace_back(rest.substr(0, 1));
      (layout.fields.empty() ? layout.prefix : layout.fields.back().suffix).append("%").append(piece);
    }
  }
  return layout;
}

Result<Layout> parse_names(std::string_view list, std::span<const ColumnSpec> columns) {
  Layout layout;
  for (const std::string_view piece : split(list, ',')) {
    if (piece.empty()) continue;
    const std::string_view name = piece.substr(0, piece.find(':'));
    const auto column = find_name(trim(name), columns);
    if (!column) {
      layout.unknown.emplace_back(name);
      continue;
    }
    Field field{.width = kNamedWidth};
    if (name.size() < piece.size()) {
      std::string_view rest = piece.substr(name.size() + 1);
      ALLOT_ASSIGN(field, take_size(rest));
      field.suffix = rest;
    }
    field.column = *column;
    layout.fields.push_back(std::move(field));
  }
  return layout;
}

Result<std::vector<SortTerm>> parse_order(std::string_view list, std::span<const ColumnSpec> columns) {
  std::vector<SortTerm> order;
  for (std::string_view piece : split_list(list)) {
    while (!piece.empty()) {
      const bool descending = piece[0] == '-';
      if (piece.size() > 1 && (descending || piece[0] == '+')) piece.remove_prefix(1);
      const auto named = find_name(piece, columns);
      const auto column = named ? named : find_code(piece[0], columns);
      if (!column) return fail("Invalid sort specification: {}", piece[0]);
      order.push_back({*column, descending});
      piece.remove_prefix(named ? piece.size() : 1);
    }
  }
  return order;
}

void append_field(std::string& line, const Field& field, Cell cell) {
  const bool may_cut = field.width > 0 && !(field.right && cell.is_whole());
  std::string value = std::move(cell).text();
  if (!is_plain(value)) value = printable(std::move(value));
  if (may_cut && value.size() > field.width) {
    std::size_t cut = field.width;  // Sizes count bytes, as in Slurm, but no character is cut in two.
    while (cut > 0 && is_utf8_continuation(value[cut])) --cut;
    value.resize(cut);
  }
  const std::size_t spaces = field.width - std::min(field.width, value.size());
  if (field.right) line.append(spaces, ' ');
  line += value;
  if (!field.right) line.append(spaces, ' ');
  line += field.suffix;
}

}  // namespace allot::cli::listing
