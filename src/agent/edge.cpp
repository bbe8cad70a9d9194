#include "agent/edge.h"

#include <utility>

namespace allot::agent {
namespace {

constexpr int kMostSilentBeats = 4;

class Edge final : public net::Connection {
 public:
  Edge(net::EventLoop& loop, std::unique_ptr<net::Connection> inner, Duration beat)
      : inner_(std::move(inner)), beat_(beat), timer_(loop) {}

  void start(Handlers handlers) override {
    on_close_ = std::move(handlers.on_close);
    inner_->start({.on_frame =
                       [on_frame = std::move(handlers.on_frame)](std::string_view frame) {
                         if (!frame.empty()) on_frame(frame);
                       },
                   .on_close = std::bind_front(&Edge::close, this),
                   .on_bytes =
                       [this, on_bytes = std::move(handlers.on_bytes)](std::size_t count) {
                         silent_beats_ = 0;
                         if (on_bytes) on_bytes(count);
                       },
                   .on_drained = std::move(handlers.on_drained)});
    timer_.start(beat_, [this] { beat(); });
  }

  void send(std::string_view frame) override {
    if (inner_) inner_->send(frame);
  }

  void finish() override {
    timer_.cancel();  // Finishing has its own deadline.
    if (inner_) inner_->finish();
  }

  void pause() override {
    is_paused_ = true;
    if (inner_) inner_->pause();
  }

  void resume() override {
    is_paused_ = false;
    if (inner_) inner_->resume();
  }

  std::size_t queued_bytes() const override { return inner_ ? inner_->queued_bytes() : 0; }
  std::shared_ptr<const net::PublicKey> peer_key() const override {
    return inner_ ? inner_->peer_key() : nullptr;
  }

 private:
  // Beats are counted, not seconds, so that an agent that was itself stopped does not blame the other.
  void beat() {
    if (!is_paused_ && ++silent_beats_ > kMostSilentBeats)
      return close({Fault::other, "it has fallen silent"});
    if (inner_->queued_bytes() == 0) inner_->send({});
    timer_.start(beat_, [this] { beat(); });
  }

  void close(const Error& cause) {
    timer_.cancel();
    inner_.reset();
    std::exchange(on_close_, nullptr)(cause);
  }

  std::unique_ptr<net::Connection> inner_;  // Null once closed.
  Duration beat_;
  net::Timer timer_;
  std::function<void(const Error&)> on_close_;
  int silent_beats_ = 0;
  bool is_paused_ = false;
};

}  // namespace

std::unique_ptr<net::Connection> make_edge(net::EventLoop& loop, std::unique_ptr<net::Connection> connection,
                                           Duration beat) {
  return std::make_unique<Edge>(loop, std::move(connection), beat);
}

}  // namespace allot::agent
