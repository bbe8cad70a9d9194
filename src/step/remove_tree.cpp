#include "step/remove_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>

#include "base/file.h"

namespace allot::step {
namespace {

Fd open_subfolder(int parent, const char* name) {
  return Fd(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// Each level of a walk holds a descriptor, so what lies too deep is moved to the top, for another walk.
class TreeRemover {
 public:
  explicit TreeRemover(int top) : top_(top) {}

  Result<> empty_top() {
    for (has_moved_ = true; std::exchange(has_moved_, false);) empty(open_subfolder(top_, "."), 0);
    return outcome_;
  }

 private:
  static constexpr int kDeepest = 64;

  void empty(Fd folder, int depth) {
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(folder ? fdopendir(folder.get()) : nullptr, closedir);
    if (!entries) return note_failure();
    const int parent = folder.release();
    while (const dirent* entry = readdir(entries.get())) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") remove(parent, entry->d_name, depth);
    }
  }

  void remove(int parent, const char* name, int depth) {
    if (unlinkat(parent, name, 0) == 0) return;
    if (errno == EISDIR && unlinkat(parent, name, AT_REMOVEDIR) == 0) return;
    if (errno != ENOTEMPTY && errno != EEXIST) return note_failure();  // A mount point says EBUSY.
    if (depth == kDeepest) return move_to_top(parent, name);
    empty(open_subfolder(parent, name), depth + 1);
    if (unlinkat(parent, name, AT_REMOVEDIR) != 0) note_failure();
  }

  void move_to_top(int parent, const char* name) {
    while (renameat(parent, name, top_, fmt::format("deep.{}", moves_++).c_str()) != 0) {
      if (errno != ENOTEMPTY && errno != EEXIST) return note_failure();
    }
    has_moved_ = true;
  }

  // Names are the user's, and stay out of the message.
  void note_failure() {
    if (errno != ENOENT && outcome_) outcome_ = fail_errno("cannot remove all that is in it");
  }

  int top_;
  std::uint64_t moves_ = 0;
  bool has_moved_ = false;
  Result<> outcome_;
};

}  // namespace

Result<> remove_tree(int parent, const std::string& name) {
  if (unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0 || errno == ENOENT) return {};
  if (errno != ENOTEMPTY && errno != EEXIST) return fail_errno("cannot remove it");
  const Fd top = open_subfolder(parent, name.c_str());
  if (!top) return fail_errno("cannot open it");
  ALLOT_TRY(TreeRemover(top.get()).empty_top());
  if (unlinkat(parent, name.c_str(), AT_REMOVEDIR) != 0) return fail_errno("cannot remove it");
  return {};
}

}  // namespace allot::step
