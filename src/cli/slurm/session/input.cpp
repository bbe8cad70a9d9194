#include "cli/slurm/session/input.h"

#include <array>
#include <cerrno>

#include "base/limits.h"

namespace allot::cli::session {
namespace {

constexpr std::size_t kInputChunk = 64 * 1024;
constexpr std::size_t kInputWindow = limits::kMiB;

// A shell tells a running job nothing when it brings that to the foreground.
constexpr std::chrono::milliseconds kForegroundCheck{250};

}  // namespace

void Input::prepare(Poller& poller) const {
  if (plan_.stream == nullptr || routes_.is_over() || (plan_.slot && !routes_.is_open(*plan_.slot))) return;
  if (routes_.input_in_flight() + kInputChunk > kInputWindow) return;
  if (plan_.stream->is_in_background()) return poller.wake_by(SteadyClock::now() + kForegroundCheck);
  poller.watch(plan_.stream->descriptor(), POLLIN);
}

Result<> Input::advance(const Poller& poller) {
  if (plan_.stream == nullptr || !poller.is_ready(plan_.stream->descriptor(), POLLIN)) return {};
  std::array<char, kInputChunk> chunk;
  const ssize_t count = plan_.stream->read(chunk);
  const int error = count < 0 ? errno : 0;
  if (error == EAGAIN || error == EINTR || (error == EIO && plan_.stream->is_in_background())) return {};
  pb::TaskOrder order;
  if (count > 0) {
    order.set_input(chunk.data(), static_cast<std::size_t>(count));
    routes_.send(plan_.slot, std::move(order));
    return {};
  }
  const Stream* ended = std::exchange(plan_.stream, nullptr);
  order.set_end_of_input(true);
  if (plan_.passes_end) routes_.send(plan_.slot, std::move(order));
  if (error == 0 || error == EBADF) return {};  // nohup leaves an input that is open only for writing.
  errno = error;
  return fail_errno("cannot read " + ended->name());
}

}  // namespace allot::cli::session
