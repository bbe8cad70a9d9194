#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace allot::cli::listing {

// One value of a listing, which both prints and sorts. A number is spelled out only if it is printed.
class Cell {
 public:
  using Spelling = std::string (*)(std::int64_t);

  static constexpr std::int64_t kLast = INT64_MAX;

  Cell(std::string text) : text_(std::move(text)) {}
  Cell(std::string_view text) : text_(text) {}
  Cell(const char* text) : text_(text) {}
  template <std::integral Number>
  Cell(Number number) : Cell(static_cast<std::int64_t>(number), decimal) {}
  Cell(std::int64_t number, Spelling spelling) : rank_(number), spelling_(spelling) {}

  // Sorts by `rank` before its text.
  static Cell ranked(std::int64_t rank, std::string text);

  // Sorts in natural order, and last if empty.
  static Cell hosts(std::string list);

  // The same value, whose text sorts in natural order.
  Cell natural() && {
    natural_ = true;
    return std::move(*this);
  }

  // The same value, which a right-justified field that is too narrow prints whole.
  Cell whole() && {
    whole_ = true;
    return std::move(*this);
  }
  bool is_whole() const { return whole_; }

  std::string text() && { return spelling_ != nullptr ? spelling_(rank_) : std::move(text_); }
  std::weak_ordering compare(const Cell& other) const;

 private:
  static std::string decimal(std::int64_t number) { return std::to_string(number); }

  std::string text_;
  std::int64_t rank_ = 0;
  Spelling spelling_ = nullptr;
  bool natural_ = false;
  bool whole_ = false;
};

// What a table says of a value: a fixed text, a function of the row, or a lambda that captures nothing and
// returns whatever converts to Value.
template <typename Row, typename Value = Cell>
class Getter {
 public:
  constexpr Getter(const char* text) : text_(text) {}
  constexpr Getter(Value (*function)(const Row&)) : function_(function) {}
  template <typename Lambda>
    requires std::is_empty_v<Lambda>
  constexpr Getter(Lambda /*lambda*/) : function_([](const Row& row) -> Value { return Lambda{}(row); }) {}

  Value operator()(const Row& row) const { return text_ != nullptr ? Value(text_) : function_(row); }

 private:
  const char* text_ = nullptr;
  Value (*function_)(const Row&) = nullptr;
};

}  // namespace allot::cli::listing
