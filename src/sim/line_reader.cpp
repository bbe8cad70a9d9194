#include "sim/line_reader.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace allot::sim {
namespace {

constexpr std::size_t kLongestLine = limits::kMiB;
constexpr unsigned kChunkBytes = 64 * 1024;

}  // namespace

LineReader::LineReader(gzFile file, std::string name) : file_(file, gzclose), name_(std::move(name)) {}

Result<LineReader> LineReader::open(const std::string& path) {
  gzFile file = path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe");
  if (file == nullptr) return fail_errno(path);
  LineReader reader(file, path == "-" ? "standard input" : path);
  ALLOT_TRY(reader.read_more());
  if (reader.buffer_.find('\0') < 100) {
    return fail("{} is neither UTF-8 text nor gzip; if it is UTF-16, save it as UTF-8", reader.name_);
  }
  return reader;
}

Result<> LineReader::read_more() {
  buffer_.erase(0, std::exchange(taken_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + kChunkBytes);
  const int got = gzread(file_.get(), &buffer_[kept], kChunkBytes);
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) return fail_errno(name_);
  if (error != Z_OK)
    return fail("{}: the gzip data is {}", name_, error == Z_BUF_ERROR ? "cut short" : "damaged");
  buffer_.resize(kept + static_cast<std::size_t>(got));
  is_exhausted_ = got == 0;
  return {};
}

Result<std::optional<std::string_view>> LineReader::next() {
  while (true) {
    const std::string_view rest = std::string_view(buffer_).substr(taken_);
    const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
    std::string_view line(rest.begin(), std::ranges::find_if(rest, ends_line));
    if (line.size() > kLongestLine) {
      return fail("{}:{}: the line is over the limit of {} bytes", name_, line_number_ + 1, kLongestLine);
    }
    if (line.size() + 1 >= rest.size() && !is_exhausted_) {  // A line feed may yet follow a carriage return.
      ALLOT_TRY(read_more());
      continue;
    }
    if (rest.empty()) return std::nullopt;
    taken_ += std::min(rest.size(), line.size() + (rest.substr(line.size()).starts_with("\r\n") ? 2 : 1));
    ++line_number_;
    line = without_byte_order_mark(line);
    return line;
  }
}

}  // namespace allot::sim
