#include "step/remove_tree.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include <gtest/gtest.h>

#include "base/replace_file.h"
#include "scratch.h"
#include "step/system.h"

namespace allot::step {
namespace {

class RemoveTree : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(make_folders(scratch_.path("job/tmp/inner"), S_IRWXU));
    ASSERT_TRUE(make_folders(scratch_.path("other"), S_IRWXU));
    ASSERT_TRUE(replace_file(scratch_.path("other/precious"), "kept", S_IRUSR));
  }

  Result<> remove() const { return remove_tree(AT_FDCWD, scratch_.path("job")); }

  Scratch scratch_;
};

TEST_F(RemoveTree, FollowsNoLink) {
  ASSERT_EQ(symlink(scratch_.path("other").c_str(), scratch_.path("job/tmp/link").c_str()), 0);
  EXPECT_TRUE(remove());
  EXPECT_FALSE(scratch_.has("job"));
  EXPECT_EQ(scratch_.text("other/precious"), "kept");
}

TEST_F(RemoveTree, ReachesDeeperThanAnyPath) {
  Fd folder(open(scratch_.path("job/tmp").c_str(), O_PATH));
  for (int depth = 0; depth < PATH_MAX / 4; ++depth) {
    ASSERT_EQ(mkdirat(folder.get(), "level", S_IRWXU), 0);
    folder.reset(openat(folder.get(), "level", O_PATH));
  }
  EXPECT_TRUE(remove());
  EXPECT_FALSE(scratch_.has("job"));
}

TEST_F(RemoveTree, EntersNoMount) {
  if (geteuid() != 0) GTEST_SKIP() << "it needs root, to mount";
  const auto mount_and_remove = [&] {
    const bool mounted = unshare(CLONE_NEWNS) == 0 &&
                         mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                         mount(scratch_.path("other").c_str(), scratch_.path("job/tmp/inner").c_str(),
                               nullptr, MS_BIND, nullptr) == 0;
    _exit(mounted && !remove() ? 0 : 1);
  };
  EXPECT_EXIT(mount_and_remove(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(scratch_.text("other/precious"), "kept");
}

}  // namespace
}  // namespace allot::step
