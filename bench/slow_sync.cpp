// For LD_PRELOAD. It makes every fsync and fdatasync take SLOW_SYNC_MS longer, and counts them in the first
// eight bytes of the file SLOW_SYNC_COUNT.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <thread>

namespace {

std::chrono::milliseconds delay;
std::uint64_t* count = nullptr;  // Null where this does nothing.

[[gnu::constructor]] void set_up() {
  const char* milliseconds = std::getenv("SLOW_SYNC_MS");
  const char* path = std::getenv("SLOW_SYNC_COUNT");
  if (milliseconds == nullptr || path == nullptr) return;
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  void* page = mmap(nullptr, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (page == MAP_FAILED) return;
  delay = std::chrono::milliseconds{std::strtol(milliseconds, nullptr, 10)};
  count = static_cast<std::uint64_t*>(page);
}

int sync_slowly(long call, int fd) {
  if (count != nullptr) {
    std::this_thread::sleep_for(delay);
    ++std::atomic_ref(*count);
  }
  return static_cast<int>(syscall(call, fd));
}

}  // namespace

extern "C" {
[[gnu::visibility("default")]] int fsync(int fd) { return sync_slowly(SYS_fsync, fd); }
[[gnu::visibility("default")]] int fdatasync(int fd) { return sync_slowly(SYS_fdatasync, fd); }
}
