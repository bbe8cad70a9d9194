#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

struct gzFile_s;

namespace allot::sim {

// The lines of a text file that may be gzipped, whichever way they end, without a byte order mark.
class LineReader {
 public:
  static Result<LineReader> open(const std::string& path);  // `-` is standard input.

  // The line is valid until the next call. Nothing, once the file has ended.
  Result<std::optional<std::string_view>> next();

  const std::string& name() const { return name_; }
  std::size_t line_number() const { return line_number_; }

 private:
  LineReader(gzFile_s* file, std::string name);
  Result<> read_more();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string name_;
  std::string buffer_;
  std::size_t taken_ = 0;
  std::size_t line_number_ = 0;
  bool is_exhausted_ = false;
};

}  // namespace allot::sim
