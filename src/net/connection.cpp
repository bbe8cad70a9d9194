// Frames over a Transport.

#include "net/connection.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/frame.h"
#include "base/limits.h"
#include "net/transport.h"

namespace allot::net {
namespace {

constexpr std::size_t kSendQueueBytes = 256 * limits::kMiB;
// Then others get their turn. What is read must be acted on, so it costs far more than what is written.
constexpr std::size_t kBytesReadPerTurn = std::size_t{64} << 10;
constexpr std::size_t kBytesWrittenPerTurn = std::size_t{512} << 10;
constexpr std::size_t kFrameHeaderBytes = 4;
constexpr std::chrono::seconds kFinishPatience{10};  // For a peer that takes nothing more.

// Outlives its Connection until the handler that destroyed that has returned.
class FrameStream : public std::enable_shared_from_this<FrameStream> {
 public:
  FrameStream(EventLoop& loop, std::unique_ptr<Transport> transport)
      : loop_(loop), transport_(std::move(transport)), finish_deadline_(loop) {}

  void start(Connection::Handlers handlers) {
    handlers_ = std::move(handlers);
    loop_.post(step(&FrameStream::receive));
  }

  void send(std::string_view frame) {
    if (!transport_ || finishing_ || write_failure_) return;
    if (queued_bytes() + frame.size() > kSendQueueBytes) {
      stop_writing(
          fail("the peer is not reading: over {} MiB await it", kSendQueueBytes / limits::kMiB).value());
      loop_.post(step(&FrameStream::close_for_write_failure));
      return;
    }
    if (queued_.empty()) queued_.reserve(last_batch_bytes_);
    append_frame(queued_, frame);
    flush_soon();
  }

  void finish() {
    if (!transport_ || std::exchange(finishing_, true)) return;
    extend_finish_deadline();
    flush_soon();
    resume();
  }

  // Only reading finds the end of a stream that is closing.
  void pause() { paused_ = !finishing_ && !write_failure_; }

  void resume() {
    paused_ = false;
    if (std::exchange(parked_, false)) loop_.post(step(&FrameStream::receive));
  }

  std::shared_ptr<const PublicKey> peer_key() const { return transport_ ? transport_->peer_key() : nullptr; }

  std::size_t queued_bytes() const { return writing_.size() - written_ + queued_.size(); }

  void drop() {
    transport_.reset();
    finish_deadline_.cancel();
  }

 private:
  // A callback that does nothing once the stream is closed.
  Callback step(void (FrameStream::*method)()) {
    return [weak = weak_from_this(), method] {
      if (const auto self = weak.lock(); self && self->transport_) (*self.*method)();
    };
  }

  void close(const Error& cause) {
    drop();
    if (handlers_.on_close) handlers_.on_close(cause);
  }

  void receive() {
    std::array<char, kBytesReadPerTurn> chunk;
    for (std::size_t total = 0; total < kBytesReadPerTurn;) {
      parked_ = paused_;
      if (parked_) return;
      const auto progress = transport_->read(chunk);
      if (!progress) return close(progress.error());
      if (progress->bytes == 0) return transport_->await(progress->awaits, step(&FrameStream::receive));
      total += progress->bytes;
      if (!finishing_) deliver({chunk.data(), progress->bytes});
      if (!transport_) return;
      if (!progress->has_more) return transport_->await(Direction::read, step(&FrameStream::receive));
    }
    loop_.post(step(&FrameStream::receive));
  }

  void deliver(std::string_view bytes) {
    if (handlers_.on_bytes) handlers_.on_bytes(bytes.size());
    decoder_.feed(bytes);
    undelivered_ += bytes.size();
    while (transport_ && !finishing_) {
      const auto frame = decoder_.next();
      if (!frame) return close(frame.error());
      if (!*frame) return free_input_room();
      undelivered_ -= kFrameHeaderBytes + (*frame)->size();
      handlers_.on_frame(**frame);
    }
  }

  // An idle connection holds no buffer, and a busy one not the room that a large frame took.
  void free_input_room() {
    if (undelivered_ > 0) return decoder_.feed({});
    std::exchange(decoder_, {});
  }

  void flush_soon() {
    if (!std::exchange(flushing_, true)) loop_.post(step(&FrameStream::flush));
  }

  void flush() {
    for (std::size_t total = 0; queued_bytes() > 0;) {
      if (total >= kBytesWrittenPerTurn) return loop_.post(step(&FrameStream::flush));
      if (writing_.empty()) writing_.swap(queued_);
      const auto progress = transport_->write(std::string_view(writing_).substr(written_));
      if (!progress) {
        stop_writing(progress.error());
        // The peer's last frames may say why it left, so reading gets some time to find them.
        return finish_deadline_.start(std::chrono::seconds{1}, step(&FrameStream::close_for_write_failure));
      }
      if (progress->bytes == 0) return transport_->await(progress->awaits, step(&FrameStream::flush));
      total += progress->bytes;
      written_ += progress->bytes;
      if (written_ == writing_.size()) forget_written();
      if (finishing_) extend_finish_deadline();
    }
    flushing_ = false;
    if (finishing_) {
      if (!transport_->end_output()) close_as_finished();
    } else if (handlers_.on_drained) {
      handlers_.on_drained();
    }
  }

  void forget_written() {
    last_batch_bytes_ = std::min(writing_.size(), kBytesWrittenPerTurn);
    std::string().swap(writing_);
    written_ = 0;
  }

  void stop_writing(Error cause) {
    write_failure_ = std::move(cause);
    forget_written();
    std::string().swap(queued_);
    resume();
  }

  void extend_finish_deadline() {
    finish_deadline_.start(kFinishPatience, step(&FrameStream::close_as_finished));
  }
  void close_as_finished() { close({Fault::other, "the connection was finished"}); }
  void close_for_write_failure() { close(write_failure_.value_or(Error{})); }

  EventLoop& loop_;
  std::unique_ptr<Transport> transport_;  // Null once closed.
  Timer finish_deadline_;
  Connection::Handlers handlers_;
  FrameDecoder decoder_;
  std::size_t undelivered_ = 0;  // The bytes in the decoder.
  std::string writing_;          // Stays as it is until all is written, as TLS requires of a retry.
  std::size_t written_ = 0;
  std::string queued_;
  std::size_t last_batch_bytes_ = 0;  // The next is likely to be as large.
  std::optional<Error> write_failure_;
  bool flushing_ = false;
  bool finishing_ = false;
  bool paused_ = false;
  bool parked_ = false;  // No call of receive() is due.
};

class StreamHandle final : public Connection {
 public:
  explicit StreamHandle(std::shared_ptr<FrameStream> stream) : stream_(std::move(stream)) {}
  ~StreamHandle() override { stream_->drop(); }

  void start(Handlers handlers) override { stream_->start(std::move(handlers)); }
  void send(std::string_view frame) override { stream_->send(frame); }
  void finish() override { stream_->finish(); }
  void pause() override { stream_->pause(); }
  void resume() override { stream_->resume(); }
  std::size_t queued_bytes() const override { return stream_->queued_bytes(); }
  std::shared_ptr<const PublicKey> peer_key() const override { return stream_->peer_key(); }

 private:
  std::shared_ptr<FrameStream> stream_;
};

}  // namespace

std::unique_ptr<Connection> make_connection(EventLoop& loop, std::unique_ptr<Transport> transport) {
  return std::make_unique<StreamHandle>(std::make_shared<FrameStream>(loop, std::move(transport)));
}

}  // namespace allot::net
