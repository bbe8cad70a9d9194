#include "step/task_output.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>

#include "step/setup_report.h"

namespace allot::step {
namespace {

constexpr std::size_t kUsualPipeBytes = 64 * std::size_t{1024};
constexpr std::size_t kLargestPipeBytes = limits::kMiB;  // The most that Linux gives a user by default.

// Left to itself, malloc gives each acknowledged window back to the kernel, and faults it in again.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(limits::kMiB));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(4 * limits::kMiB));
}

}  // namespace

void TaskOutput::add(Fd pipe, const Source& source) {
  set_nonblocking(pipe);
  streams_.push_back({.pipe = std::move(pipe), .source = source});
}

void TaskOutput::say(std::string_view message) { publish({.is_error = true}, error_line(message)); }

void TaskOutput::publish(const Source& source, std::string data) {
  if (data.empty()) return;
  pb::TaskEvent event;
  pb::TaskEvent::Output& output = *event.mutable_output();
  if (source.rank && !source.is_steps_own) output.set_rank(*source.rank);
  if (source.is_error) output.set_is_error(true);
  output.set_data(std::move(data));
  audience_.publish(std::move(event));
}

void TaskOutput::watch(Poller& poller) {
  streams_.remove_if([](const Stream& stream) { return !stream.pipe; });
  if (audience_.output_room() == 0) return;
  for (auto stream = streams_.begin(); stream != streams_.end(); ++stream) {
    poller.on_readable(stream->pipe.get(), [this, stream] {
      if (read_once(*stream) > 0) streams_.splice(streams_.end(), streams_, stream);
    });
  }
}

std::size_t TaskOutput::read_once(Stream& stream) {
  const std::span<char> buffer = read_buffer();
  const std::size_t room = std::min(audience_.output_room(), buffer.size());
  if (room == 0 || !stream.pipe) return 0;
  const ssize_t count = read(stream.pipe.get(), buffer.data(), room);
  if (count <= 0) {
    if (count == 0 || errno != EAGAIN) close(stream);  // A terminal ends with EIO.
    return 0;
  }
  const std::string_view fresh(buffer.data(), static_cast<std::size_t>(count));
  // Only for a busy stream, since pipes take the kernel's memory.
  if (fresh.size() >= kUsualPipeBytes / 2 && !std::exchange(stream.is_enlarged, true)) {
    fcntl(stream.pipe.get(), F_SETPIPE_SZ, static_cast<int>(buffer.size()));
    keep_freed_memory();
  }
  publish(stream.source, stream.source.in_whole_lines ? stream.lines.cut(fresh) : std::string(fresh));
  return fresh.size();
}

void TaskOutput::close(Stream& stream) {
  publish(stream.source, stream.lines.rest());
  stream.pipe.reset();
}

void TaskOutput::catch_up(std::uint32_t rank) {
  for (Stream& stream : streams_) {
    if (stream.source.rank != rank) continue;
    while (read_once(stream) > 0) continue;
  }
}

bool TaskOutput::drain() {
  for (Stream& stream : streams_) {
    while (stream.pipe) {
      if (audience_.output_room() == 0) return false;
      const std::size_t count = read_once(stream);
      stream.drained_bytes += count;
      const auto capacity = [&] { return fcntl(stream.pipe.get(), F_GETPIPE_SZ); };
      // More than the pipe could hold comes from a process outside the step.
      const bool is_endless =
          stream.drained_bytes > kLargestPipeBytes && std::cmp_greater(stream.drained_bytes, capacity());
      if (count == 0 || is_endless) close(stream);
    }
  }
  return true;
}

}  // namespace allot::step
