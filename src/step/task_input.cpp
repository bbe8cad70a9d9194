#include "step/task_input.h"

#include <unistd.h>

#include <algorithm>

#include "base/limits.h"

namespace allot::step {
namespace {

// A terminal that nobody has open any more refuses writes as if it were only full.
bool has_hung_up(const Fd& file) {
  pollfd watched{file.get(), 0, 0};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace

void TaskInput::add_task(std::uint32_t rank, Fd pipe) {
  set_nonblocking(pipe);
  sinks_.push_back({rank, std::move(pipe)});
}

void TaskInput::remove_task(std::uint32_t rank) {
  std::erase_if(sinks_, [&](const Sink& sink) { return sink.rank == rank; });
}

void TaskInput::push(Sender sender, std::string bytes) {
  // Observers that have left must not fill the room, since the client is not listened to while it is full.
  const bool is_unwelcome = sender != Sender::client && kept_bytes_ >= limits::kKeptInputBytes / 2;
  if (has_ended_ || bytes.empty() || is_unwelcome) return credit_(sender, bytes.size());
  kept_bytes_ += bytes.size();
  pieces_.push_back({sender, std::move(bytes)});
}

bool TaskInput::is_full() const {
  return kept_bytes_ + pieces_.size() * sizeof(Piece) >= limits::kKeptInputBytes;
}

void TaskInput::watch(Poller& poller) {
  if (!has_begun_) return;
  for (Sink& sink : sinks_) feed(sink);
  std::erase_if(sinks_, [](const Sink& sink) { return !sink.pipe; });
  drop_taken();
  for (const Sink& sink : sinks_) {
    if (!sink.is_blocked) continue;
    poller.on_writable(sink.pipe.get(), [this, rank = sink.rank] {
      const auto ready = std::ranges::find(sinks_, rank, &Sink::rank);
      if (ready != sinks_.end()) ready->is_blocked = false;
    });
  }
}

void TaskInput::feed(Sink& sink) const {
  while (!sink.is_blocked && sink.piece < pieces_.size()) {
    const std::string_view rest = std::string_view(pieces_[sink.piece].bytes).substr(sink.offset);
    const ssize_t count = write(sink.pipe.get(), rest.data(), rest.size());
    if (count < 0 && (errno != EAGAIN || has_hung_up(sink.pipe))) return sink.pipe.reset();
    sink.is_blocked = std::cmp_less(count, rest.size());
    sink.offset = sink.is_blocked ? sink.offset + static_cast<std::size_t>(std::max<ssize_t>(count, 0)) : 0;
    if (!sink.is_blocked) ++sink.piece;
  }
  if (has_ended_ && sink.piece == pieces_.size()) sink.pipe.reset();
}

void TaskInput::drop_taken() {
  std::size_t taken = pieces_.size();
  for (const Sink& sink : sinks_) taken = std::min(taken, sink.piece);
  for (Sink& sink : sinks_) sink.piece -= taken;
  for (; taken > 0; --taken, pieces_.pop_front()) {
    kept_bytes_ -= pieces_.front().bytes.size();
    credit_(pieces_.front().sender, pieces_.front().bytes.size());
  }
}

}  // namespace allot::step
