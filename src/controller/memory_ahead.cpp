#include "controller/memory_ahead.h"

#include <jemalloc/jemalloc.h>
#include <sys/mman.h>

#include <condition_variable>
#include <mutex>

#include "base/limits.h"

// Null in a build with another allocator.
#pragma weak mallctl
#pragma weak mallocx
#pragma weak dallocx

namespace allot::controller {
namespace {

constexpr std::size_t kBytesAhead = 64 * limits::kMiB;
constexpr std::chrono::milliseconds kShortRecovery{200};
constexpr std::chrono::milliseconds kBetweenLooks{10};
constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, from Linux 5.14. Older headers lack it.

// The arena hands a freed block out again before any new memory, and populating changes no byte. So the block
// is freed first, and its owner never waits for it.
void keep_ahead(const std::stop_token& stop, unsigned arena) {
  const int flags = MALLOCX_ARENA(arena) | MALLOCX_TCACHE_NONE | MALLOCX_ALIGN(2 * limits::kMiB);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  for (auto pause = kShortRecovery; !timer.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = kBetweenLooks) {
    void* const block = mallocx(kBytesAhead, flags);
    if (block == nullptr) return;
    dallocx(block, flags);
    if (madvise(block, kBytesAhead, kPopulateWrite) != 0) return;
  }
}

}  // namespace

MemoryAhead::MemoryAhead() {
  unsigned arena = 0;
  std::size_t size = sizeof arena;
  if (mallctl != nullptr && mallctl("thread.arena", &arena, &size, nullptr, 0) == 0)
    thread_ = std::jthread(keep_ahead, arena);
}

}  // namespace allot::controller
