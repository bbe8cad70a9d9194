#include "mpi/pmi/wire.h"

#include <algorithm>

#include "base/text.h"

namespace allot::mpi {
namespace {

constexpr std::size_t kLengthDigits = 6;
using Decoded = Result<std::optional<PmiCommand>>;

Failed request_too_long() { return fail("a request is over {} bytes", kPmiRequestBytes); }

// Takes `KEY=` from the front of `text`.
Result<std::string_view> take_key(std::string_view& text, char separator) {
  const std::size_t end = text.find_first_of(std::string{'=', separator});
  if (end == 0 || end == std::string_view::npos || text[end] != '=') return fail("a field is not KEY=VALUE");
  const std::string_view key = text.substr(0, end);
  text.remove_prefix(end + 1);
  return key;
}

Decoded name_command(PmiCommand command, std::string_view key) {
  const auto field =
      std::ranges::find(command.fields, key, [](const auto& pair) -> std::string_view { return pair.first; });
  if (field == command.fields.end()) return fail("a request has no command");
  command.name = std::move(field->second);
  command.fields.erase(field);
  return command;
}

Decoded decode_line(std::string_view line) {
  PmiCommand command;
  for (line = trim(line); !line.empty(); line = trim(line)) {
    ALLOT_ASSIGN(const std::string_view key, take_key(line, ' '));
    // Nothing escapes a space, so free text comes last.
    const bool is_free_text = key == "message" || (key == "value" && !command["key"].empty());
    const std::string_view value = is_free_text ? line : line.substr(0, line.find(' '));
    line.remove_prefix(value.size());
    command.add(key, value);
  }
  return name_command(std::move(command), "cmd");
}

// A spawn has one field to a line.
Decoded decode_lines(std::string_view lines) {
  PmiCommand command;
  for (std::string_view line : split(lines, '\n')) {
    ALLOT_ASSIGN(const std::string_view key, take_key(line, '\n'));
    command.add(key, line);
  }
  return name_command(std::move(command), "mcmd");
}

Decoded decode_first_version(std::string_view& input) {
  const bool has_many_lines = input.starts_with("mcmd=");
  const std::string_view ending = has_many_lines ? "\nendcmd\n" : "\n";
  const std::size_t end = input.substr(0, kPmiRequestBytes).find(ending);
  if (end == std::string_view::npos) {
    if (input.size() >= kPmiRequestBytes) return request_too_long();
    return std::nullopt;
  }
  const std::string_view text = input.substr(0, end);
  input.remove_prefix(end + ending.size());
  return has_many_lines ? decode_lines(text) : decode_line(text);
}

// Takes a value and the semicolon that ends it.
Result<std::string> take_escaped_value(std::string_view& text) {
  std::string value;
  for (;;) {
    const std::size_t end = text.find(';');
    if (end == std::string_view::npos) return fail("a field does not end with a semicolon");
    value += text.substr(0, end);
    text.remove_prefix(end + 1);
    if (!text.starts_with(';')) return value;
    value += ';';
    text.remove_prefix(1);
  }
}

Decoded decode_fields(std::string_view text) {
  PmiCommand command;
  while (!text.empty()) {
    ALLOT_ASSIGN(const std::string_view key, take_key(text, ';'));
    ALLOT_ASSIGN(const std::string value, take_escaped_value(text));
    command.add(key, value);
  }
  return name_command(std::move(command), "cmd");
}

Decoded decode_second_version(std::string_view& input, bool& is_padded) {
  if (input.size() < kLengthDigits) return std::nullopt;
  const auto length = parse_number<std::size_t>(trim(input.substr(0, kLengthDigits)));
  if (!length) return fail("a request does not begin with its length");
  if (*length > kPmiRequestBytes) return request_too_long();
  if (input.size() < kLengthDigits + *length) return std::nullopt;
  const std::string_view text = input.substr(kLengthDigits, *length);
  input.remove_prefix(kLengthDigits + *length);
  Decoded whole = decode_fields(text);
  if ((whole && !is_padded) || text.size() < kLengthDigits) return whole;
  is_padded = true;
  return decode_fields(text.substr(0, text.size() - kLengthDigits));
}

void append_escaped(std::string& text, std::string_view key, std::string_view value) {
  text.append(key) += '=';
  for (const char letter : value) text.append(letter == ';' ? 2 : 1, letter);
  text += ';';
}

}  // namespace

std::string_view PmiCommand::operator[](std::string_view key) const {
  for (const auto& field : fields) {
    if (field.first == key) return field.second;
  }
  return {};
}

PmiCommand& PmiCommand::add(std::string_view key, std::string_view value) {
  fields.emplace_back(key, value);
  return *this;
}

Decoded decode_pmi(PmiVersion version, std::string_view& input, bool& is_padded) {
  return version == PmiVersion::one ? decode_first_version(input) : decode_second_version(input, is_padded);
}

std::string encode_pmi(PmiVersion version, const PmiCommand& command) {
  std::string text;
  if (version == PmiVersion::two) {
    append_escaped(text, "cmd", command.name);
    for (const auto& [key, value] : command.fields) append_escaped(text, key, value);
    return fmt::format("{:{}}{}", text.size(), kLengthDigits, text);
  }
  text = "cmd=" + command.name;
  for (const auto& [key, value] : command.fields) text += fmt::format(" {}={}", key, value);
  std::ranges::replace(text, '\n', ' ');  // A PMI-2 rank may have put one in a value.
  return text + '\n';
}

}  // namespace allot::mpi
