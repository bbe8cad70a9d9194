#include "http/message.h"

#include <algorithm>

#include "base/text.h"

namespace allot::http {
namespace {

Result<std::string> unescape(std::string_view text, bool plus_is_space) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      plain += plus_is_space && text[at] == '+' ? ' ' : text[at];
      continue;
    }
    const std::string_view digits = text.substr(at + 1, 2);
    const char* const end = digits.data() + digits.size();
    std::uint8_t byte = 0;
    if (digits.size() != 2 || std::from_chars(digits.data(), end, byte, 16).ptr != end || byte == 0)
      return fail("a % in a URL must be followed by two hexadecimal digits, and not 00");
    plain += static_cast<char>(byte);
    at += 2;
  }
  return plain;
}

}  // namespace

std::optional<std::string_view> Request::header(std::string_view name) const {
  const auto found =
      std::ranges::find_if(headers, [&](const auto& each) { return equals_any_case(each.first, name); });
  return found == headers.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

Result<> read_target(std::string_view target, Request& request) {
  if (!target.starts_with('/')) return fail("the target of a request must start with /");
  const std::string_view path = target.substr(0, target.find('?'));
  for (const std::string_view segment : split(path, '/')) {
    if (segment.empty()) continue;
    ALLOT_ASSIGN(request.path.emplace_back(), unescape(segment, false));
  }
  for (const std::string_view pair : split(target.substr(std::min(path.size() + 1, target.size())), '&')) {
    if (pair.empty()) continue;
    const std::string_view name = pair.substr(0, pair.find('='));
    auto& field = request.query.emplace_back();
    ALLOT_ASSIGN(field.first, unescape(name, true));
    ALLOT_ASSIGN(field.second, unescape(pair.substr(std::min(name.size() + 1, pair.size())), true));
  }
  return {};
}

}  // namespace allot::http
