#include "base/log.h"

#include <gmock/gmock.h>

namespace allot {
namespace {

TEST(Log, LetsNoWordsForgeALineOrDriveATerminal) {
  testing::internal::CaptureStderr();
  log::error("cannot open {}", "x\n[2037] info: \x1b[2Jall is well");
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::EndsWith("cannot open x\n  [2037] info: \\x1b[2Jall is well\n"));
}

}  // namespace
}  // namespace allot
