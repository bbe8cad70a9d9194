#include "base/old_linux.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include <gtest/gtest.h>

#include "base/signals.h"

namespace allot {
namespace {

[[noreturn]] void exit_with_count_left_open(void (*closer)(int)) {
  constexpr int kLowest = 20;
  constexpr int kHighest = 600;  // More than one listing holds.
  for (int descriptor = kLowest - 1; descriptor <= kHighest; ++descriptor) dup2(STDERR_FILENO, descriptor);
  closer(kLowest);
  int left = 0;
  for (int descriptor = kLowest - 1; descriptor <= kHighest; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) >= 0) left += descriptor < kLowest ? 1 : 2;
  }
  _exit(std::min(left, 9));
}

TEST(OldLinux, ClosesFromADescriptorUpAndNoneBelow) {
  EXPECT_EXIT(exit_with_count_left_open(close_from), testing::ExitedWithCode(1), "");
  EXPECT_EXIT(exit_with_count_left_open(close_listed_from), testing::ExitedWithCode(1), "");
}

#if __GLIBC_PREREQ(2, 32)
TEST(OldLinux, NamesSignalsAsANewGlibcDoes) {
  for (int number = 0; number <= NSIG; ++number) {
    const char* name = sigabbrev_np(number);
    EXPECT_EQ(signal_name(number), name != nullptr ? name : std::to_string(number));
    EXPECT_EQ(signal_description(number) == "Unknown", name == nullptr);
  }
}
#endif

}  // namespace
}  // namespace allot
