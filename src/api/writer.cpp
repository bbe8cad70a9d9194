#include "api/writer.h"

#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

namespace allot::api {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{64} * 1024;

bool needs_escaping(std::string_view text) {
  for (const char each : text) {
    const auto byte = static_cast<unsigned char>(each);
    if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') return true;
  }
  return false;
}

}  // namespace

void Writer::open(char bracket) {
  begin_value();
  buffer_ += bracket;
  ++depth_;
  is_first_ = true;
}

void Writer::close(char bracket) {
  --depth_;
  if (!is_first_) break_line();
  buffer_ += bracket;
  is_first_ = false;
}

void Writer::key(std::string_view name) {
  begin_value();
  buffer_ += '"';
  buffer_ += name;
  buffer_ += layout_ == Layout::indented ? std::string_view("\": ") : std::string_view("\":");
  follows_key_ = true;
}

void Writer::text(std::string_view value) {
  begin_value();
  if (needs_escaping(value)) {
    // In ASCII alone, so that no text can drive a terminal.
    buffer_ += nlohmann::json(value).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    return;
  }
  buffer_ += '"';
  buffer_ += value;
  buffer_ += '"';
}

void Writer::integer(std::int64_t value) {
  begin_value();
  std::array<char, 20> digits;
  buffer_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

void Writer::real(double value) {
  begin_value();
  buffer_ += nlohmann::json(std::isfinite(value) ? value : 0.0).dump();
}

void Writer::boolean(bool value) {
  begin_value();
  buffer_ += value ? std::string_view("true") : std::string_view("false");
}

void Writer::fail(Error error) {
  if (!error_) error_ = std::move(error);
}

Result<> Writer::finish() {
  buffer_ += '\n';
  hand_over();
  if (error_) return Failed(*error_);
  return {};
}

void Writer::begin_value() {
  if (std::exchange(follows_key_, false)) return;
  if (buffer_.size() >= kPieceBytes) hand_over();
  if (!std::exchange(is_first_, false)) buffer_ += ',';
  if (depth_ > 0) break_line();
}

void Writer::break_line() {
  if (layout_ == Layout::compact) return;
  buffer_ += '\n';
  buffer_.append(2 * depth_, ' ');
}

void Writer::hand_over() {
  if (!error_) {
    if (Result<> taken = sink_(buffer_); !taken) fail(std::move(taken.error()));
  }
  buffer_.clear();
}

std::string json_text(const std::function<void(Writer&)>& write) {
  std::string whole;
  Writer writer([&](std::string_view piece) -> Result<> {
    whole += piece;
    return {};
  });
  write(writer);
  const bool is_whole = writer.finish().has_value();
  ALLOT_ASSERT(is_whole);
  return whole;
}

}  // namespace allot::api
