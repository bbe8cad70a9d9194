#include "base/name_run.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/limits.h"
#include "base/text.h"

namespace allot {
namespace {

constexpr std::size_t kLongestFoldedNumber = 18;

void append_padded(std::string& text, std::uint64_t number, std::size_t digits) {
  std::array<char, 20> spelled{};
  const std::size_t size = std::to_chars(spelled.begin(), spelled.end(), number).ptr - spelled.begin();
  if (size < digits) text.append(std::min(digits, limits::kHostNameBytes) - size, '0');
  text.append(spelled.data(), size);
}

}  // namespace

NameRun NameRun::of(std::string_view name) {
  const std::size_t start = name.find_last_not_of("0123456789") + 1;
  const std::string_view number = name.substr(start);
  if (number.empty() || number.size() > kLongestFoldedNumber) return {name};
  return {name.substr(0, start), parse_number<std::uint64_t>(number).value_or(0),
          static_cast<std::uint32_t>(number.size())};
}

std::string NameRun::name(std::uint32_t place) const {
  std::string text(prefix);
  if (digits > 0) append_padded(text, first + place, digits);
  return text;
}

bool NameRun::extend(const NameRun& next) {
  if (next.first != first + count || digits == 0 || next.digits == 0 || next.prefix != prefix) return false;
  if (next.digits != digits && std::to_string(next.first).size() < std::max(digits, next.digits))
    return false;
  count += next.count;
  return true;
}

void HostFolder::add(const NameRun& run) {
  if (open_.count > 0) {
    if (open_.extend(run)) return;
    const bool ends_group = open_.digits == 0 || run.digits == 0 || run.prefix != open_.prefix;
    write_open_run(ends_group);
    text_ += ',';
  }
  open_ = run;
}

std::string HostFolder::finish() && {
  if (open_.count > 0) write_open_run(/*ends_group=*/true);
  return std::move(text_);
}

void HostFolder::write_open_run(bool ends_group) {
  if (!is_in_brackets_) {
    text_ += open_.prefix;
    if (open_.digits == 0) return;
    is_in_brackets_ = !ends_group || open_.count > 1;
    if (is_in_brackets_) text_ += '[';
  }
  append_padded(text_, open_.first, open_.digits);
  if (open_.count > 1) append_padded(text_ += '-', open_.first + open_.count - 1, open_.digits);
  if (!ends_group || !is_in_brackets_) return;
  text_ += ']';
  is_in_brackets_ = false;
}

}  // namespace allot
