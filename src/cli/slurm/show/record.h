#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/slurm/listing/cell.h"
#include "cli/slurm/show/show.h"
#include "cli/terminal.h"

namespace allot::cli::show {

// A key is left out if it has no value.
using Value = std::optional<listing::Cell>;

inline Value unless_empty(std::string text) { return text.empty() ? Value() : Value(std::move(text)); }
inline Value only_if(bool shown, listing::Cell cell) { return shown ? Value(std::move(cell)) : Value(); }

enum class Place {
  same_line,
  new_line,
  detail_line,  // A new line that needs --details.
  sentence,     // A new line of prose. With --oneliner it is one word, for the tools that split at spaces.
};

template <typename Row>
struct Key {
  Place place;
  std::string_view name;
  listing::Getter<Row, Value> value;
};

// Collects the Key=Value words of one record.
class Record {
 public:
  explicit Record(const Style& style) : style_(style) {}

  template <typename Row, std::size_t kCount>
  Record& add(const Key<Row> (&keys)[kCount], const Row& row) {
    for (const Key<Row>& key : keys) {
      if (key.place != Place::same_line) break_line();
      if (key.place == Place::detail_line && !style_.details) continue;
      Value value = key.value(row);
      if (!value) continue;
      std::string text = std::move(*value).text();
      if (key.place == Place::sentence && style_.one_line) std::ranges::replace(text, ' ', '_');
      add(key.name, std::move(text));
    }
    return *this;
  }

  void add(std::string_view name, std::string value) {
    if (!text_.empty()) text_ += line_ended_ && !style_.one_line ? "\n   " : " ";
    line_ended_ = false;
    text_.append(name).append("=").append(printable(std::move(value)));
  }

  void break_line() { line_ended_ = true; }

  // With the blank line that follows it, unless it is on one line.
  std::string text() const { return text_ + (style_.one_line ? "\n" : "\n\n"); }

 private:
  Style style_;
  std::string text_;
  bool line_ended_ = false;
};

}  // namespace allot::cli::show
