// However a stream is cut into reads, its frames put together again are a start of that stream.

#include "base/frame.h"
#include "fuzz.h"

namespace {

std::string reframe(std::string_view stream, std::size_t read_size) {
  allot::FrameDecoder decoder;
  std::string framed;
  for (std::size_t at = 0; at < stream.size(); at += read_size) {
    decoder.feed(stream.substr(at, read_size));
    while (true) {
      const auto next = decoder.next();
      if (!next) return framed;
      const std::optional<std::string_view> frame = *next;
      if (!frame) break;
      allot::append_frame(framed, *frame);
    }
  }
  return framed;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view stream = allot::fuzz::as_text(data, size);
  const std::string at_once = reframe(stream, size);
  ALLOT_ASSERT(stream.starts_with(at_once));
  ALLOT_ASSERT(reframe(stream, 1) == at_once && reframe(stream, 7) == at_once);
  return 0;
}
