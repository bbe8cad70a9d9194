#include "cli/follow/growing_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/file.h"

namespace allot::cli::follow {
namespace {

constexpr std::size_t kTailBytes = 64;

}  // namespace

Result<GrowingFile::Finding> GrowingFile::look(const std::function<void(std::string_view)>& take) {
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return Finding::absent;
    return fail_errno("cannot read " + path_);
  }
  // To open a pipe or a device would disturb whoever it is meant for.
  if (!S_ISREG(status.st_mode)) return fail("{} is not a plain file", path_);
  const Fd file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!file || fstat(file.get(), &status) != 0) return fail_errno("cannot read " + path_);

  const bool is_rewritten = !still_has_tail(file.get());
  if (is_rewritten) {
    offset_ = 0;
    tail_.clear();
  }
  std::array<char, 65'536> buffer;    // NOLINT(*-member-init)
  while (offset_ < status.st_size) {  // No further, or a job that writes fast would keep it here.
    const ssize_t count = TEMP_FAILURE_RETRY(pread(file.get(), buffer.data(), buffer.size(), offset_));
    if (count < 0) return fail_errno("cannot read " + path_);
    if (count == 0) break;
    const std::string_view piece(buffer.data(), static_cast<std::size_t>(count));
    take(piece);
    offset_ += count;
    tail_ += piece.substr(piece.size() - std::min(piece.size(), kTailBytes));
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailBytes));
  }
  return is_rewritten ? Finding::rewritten : Finding::read;
}

bool GrowingFile::still_has_tail(int descriptor) const {
  std::string found(tail_.size(), '\0');
  const ssize_t count =
      TEMP_FAILURE_RETRY(pread(descriptor, found.data(), found.size(), offset_ - std::ssize(tail_)));
  return count == std::ssize(tail_) && found == tail_;
}

std::optional<Time> GrowingFile::last_written() const {
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) return std::nullopt;
  return from_ms((status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000));
}

}  // namespace allot::cli::follow
