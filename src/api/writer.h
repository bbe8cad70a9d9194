#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace allot::api {

using Sink = std::function<Result<>(std::string_view)>;

// Writes JSON as it goes, and hands it to a sink in pieces of about 64 KiB. After a failure, the sink's or
// one that it is told of, the sink gets nothing more: a short document is sent whole or not at all.
class Writer {
 public:
  enum class Layout : std::uint8_t { compact, indented };

  explicit Writer(Sink sink, Layout layout = Layout::compact) : sink_(std::move(sink)), layout_(layout) {}

  void open(char bracket);
  void close(char bracket);
  void key(std::string_view name);  // One of ours, which needs no escaping.

  void text(std::string_view value);  // What is not UTF-8 becomes U+FFFD.
  void integer(std::int64_t value);
  void real(double value);  // 0 unless it is finite.
  void boolean(bool value);

  void fail(Error error);
  bool has_failed() const { return error_.has_value(); }
  Result<> finish();

 private:
  void begin_value();
  void break_line();
  void hand_over();

  Sink sink_;
  Layout layout_;
  std::string buffer_;
  std::optional<Error> error_;
  std::size_t depth_ = 0;
  bool is_first_ = true;  // Within the innermost bracket.
  bool follows_key_ = false;
};

// For a document that is known to be short.
std::string json_text(const std::function<void(Writer&)>& write);

}  // namespace allot::api
