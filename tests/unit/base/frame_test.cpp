#include "base/frame.h"

#include <gtest/gtest.h>

namespace allot {
namespace {

TEST(Frames, SurviveBeingCutAnywhere) {
  const std::vector<std::string> sent{"one", "", std::string(300, 'x')};
  std::string stream;
  for (const std::string& payload : sent) append_frame(stream, payload);
  FrameDecoder decoder;
  std::vector<std::string> received;
  for (const char byte : stream) {
    decoder.feed({&byte, 1});
    while (const auto frame = decoder.next().value()) received.emplace_back(*frame);
  }
  EXPECT_EQ(received, sent);
}

TEST(Frames, AreRefusedByTheirLengthAlone) {
  FrameDecoder decoder;
  decoder.feed("\x7f\xff\xff\xff");
  EXPECT_EQ(decoder.next().error().fault, Fault::too_large);
}

}  // namespace
}  // namespace allot
