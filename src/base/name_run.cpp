#include "base/name_run.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace allot {
namespace {

constexpr std::size_t kLongestFoldedNumber = 18;

// Text that is written from its end, as numbers most easily are. It has room for two, and some punctuation.
class Backwards {
 public:
  void put(char letter) { *--start_ = letter; }
  void put(std::uint64_t number, std::size_t digits) {
    const char* const padded = start_ - std::min(digits, kLongestFoldedNumber);
    char* place = start_;  // The member would be read again after each write.
    for (; number > 0 || place > padded; number /= 10) *--place = static_cast<char>('0' + number % 10);
    start_ = place;
  }
  std::string_view text() const { return {start_, room_.end()}; }

 private:
  std::array<char, 48> room_{};
  char* start_ = room_.end();
};

bool are_same(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.data() == b.data() || a == b);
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
  Backwards number;
  if (digits > 0) number.put(first + place, digits);
  return std::string(prefix).append(number.text());
}

bool NameRun::extend(const NameRun& next) {
  if (next.first != first + count || digits == 0 || next.digits == 0 || !are_same(next.prefix, prefix))
    return false;
  if (next.digits != digits && std::to_string(next.first).size() < std::max(digits, next.digits))
    return false;
  count += next.count;
  return true;
}

void HostFolder::add(const NameRun& run) {
  if (open_.count > 0) {
    if (open_.extend(run)) return;
    const bool ends_group = open_.digits == 0 || run.digits == 0 || !are_same(run.prefix, open_.prefix);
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
  Backwards range;
  if (ends_group && std::exchange(is_in_brackets_, false)) range.put(']');
  if (open_.count > 1) {
    range.put(open_.first + open_.count - 1, open_.digits);
    range.put('-');
  }
  range.put(open_.first, open_.digits);
  text_ += range.text();
}

}  // namespace allot
