#include "model/job_list.h"

#include "base/text.h"

namespace allot::model {
namespace {

std::uint64_t ranges_in_piece(std::string_view piece) {
  const std::size_t colon = piece.find(':');
  if (colon == std::string_view::npos) return 1;
  std::string_view range = piece.substr(0, colon);
  range.remove_prefix(range.find_last_of("_[") + 1);
  const std::string_view rest = piece.substr(colon + 1);
  const std::vector<std::string_view> ends = split(range, '-');
  const auto first = parse_number<std::uint32_t>(ends.front());
  const auto last = parse_number<std::uint32_t>(ends.back());
  const auto step = parse_number<std::uint32_t>(rest.substr(0, rest.find_first_not_of("0123456789")));
  return first && last && step && *first <= *last && *step > 1 ? (*last - *first) / *step + 1 : 1;
}

}  // namespace

std::uint64_t count_ranges(std::string_view list) {
  std::uint64_t count = 0;
  for (const std::string_view piece : split(list, ',')) count += ranges_in_piece(piece);
  return count;
}

}  // namespace allot::model
