#include "cli/slurm/session/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include <gtest/gtest.h>

#include "base/limits.h"
#include "cli/slurm/session/roster.h"

namespace allot::cli::session {
namespace {

class SessionOutput : public testing::Test {
 protected:
  static std::array<int, 2> make_pipe() {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    return ends;
  }

  std::string drain() {
    std::string text(limits::kMiB, '\0');
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(reader_.read(text), 0)));
    return text;
  }

  std::array<int, 2> ends_ = make_pipe();
  Stream reader_{Fd(ends_[0]), "reader"};
  Stream writer_{Fd(ends_[1]), "writer"};
  Output output_{12};
};

TEST_F(SessionOutput, EveryLineHasOneLabel) {
  output_.add_labelled(writer_, 3, "a\n\nb");
  output_.add_labelled(writer_, 3, "c");
  output_.add_labelled(writer_, 11, "d");
  output_.end_lines();
  output_.advance();
  EXPECT_EQ(drain(), " 3: a\n 3: \n 3: bc\n11: d\n");
}

TEST_F(SessionOutput, AnEventIsDoneOnlyOnceAllBeforeItIsWritten) {
  output_.add(writer_, std::string(limits::kMiB, 'x'));
  output_.mark({0, 1});
  output_.mark({1, 1});
  std::size_t taken = 0;
  Output::Progress progress = output_.advance();
  EXPECT_TRUE(progress.done.empty());
  for (; progress.done.empty(); progress = output_.advance()) taken += drain().size();
  EXPECT_EQ(taken + drain().size(), limits::kMiB);
  EXPECT_EQ(progress.done.size(), 2);
  EXPECT_EQ(fcntl(ends_[1], F_GETFL) & O_NONBLOCK, 0);
}

TEST(SessionRoster, TasksAreNamedInRuns) {
  EXPECT_EQ(describe_tasks({3}), "task 3");
  EXPECT_EQ(describe_tasks({5, 0, 2, 1, 7, 8}), "tasks 0-2,5,7-8");
}

}  // namespace
}  // namespace allot::cli::session
