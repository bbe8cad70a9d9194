// A request's target never decodes to a NUL, to an empty segment, or to more than it was.

#include "fuzz.h"
#include "http/message.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string_view target = fuzz::as_text(data, size);
  http::Request request;
  if (target.find('\0') != target.npos || !http::read_target(target, request)) return 0;
  std::string decoded;
  for (const std::string& segment : request.path) {
    ALLOT_ASSERT(!segment.empty());
    decoded += segment;
  }
  for (const auto& [name, value] : request.query) decoded += name + value;
  ALLOT_ASSERT(decoded.size() < size && decoded.find('\0') == decoded.npos);
  return 0;
}
