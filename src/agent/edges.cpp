// Each side of a connection sends an empty frame at every beat, and kEnd once for each edge. When the caller
// has both sent and had that, it may start another edge with kBegin.

#include "agent/edges.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/limits.h"

namespace allot::agent {
namespace {

// No message starts so, since no field has the number 0.
constexpr std::string_view kBegin = "\1";
constexpr std::string_view kEnd = "\2";

constexpr int kMostSilentBeats = 4;
constexpr int kBeatsKept =
    6;  // By the caller. The other waits twice as long, so as not to close under a new edge.
constexpr std::size_t kMostKeptBytes = limits::kMiB;  // Each way, while no route answers for them.

}  // namespace

// One connection. Its edge owns it, or else `kept_` does.
class Edges::Wire : public std::enable_shared_from_this<Wire> {
 public:
  Wire(Edges& edges, std::unique_ptr<net::Connection> connection, std::string peer,
       std::function<void(Edge)> on_edge)
      : edges_(edges),
        connection_(std::move(connection)),
        peer_(std::move(peer)),
        on_edge_(std::move(on_edge)),
        timer_(edges.loop_) {
    connection_->start({.on_frame = [this](std::string_view frame) { shared_from_this()->take_frame(frame); },
                        .on_close = [this](const Error& cause) { shared_from_this()->drop(cause.message); },
                        .on_bytes = [this](std::size_t count) { shared_from_this()->take_bytes(count); },
                        .on_drained = [this] { shared_from_this()->take_drain(); }});
    await_beat();
    edges_.wires_.insert(this);
  }
  ~Wire() { edges_.wires_.erase(this); }

  void drop(const std::string& cause);

  bool is_free() const { return has_sent_end_ && has_had_end_; }
  Edge lend();

  void send(std::string_view frame) {
    if (!has_sent_end_) connection_->send(frame);
  }

  void set_paused(bool is_paused) {
    is_paused_ = is_paused && !has_sent_end_;
    is_paused_ ? connection_->pause() : connection_->resume();
  }

  void send_end() {
    send(kEnd);
    has_sent_end_ = true;
    set_paused(false);
  }

  const net::Connection& connection() const { return *connection_; }

  // The edge is over on this side. The caller must hold a reference.
  void take_back() {
    lease_ = nullptr;
    send_end();
    if (edges_.kept_.size() < edges_.most_kept_ && connection_->queued_bytes() <= kMostKeptBytes) {
      edges_.kept_.emplace(peer_, shared_from_this());
    }
  }

 private:
  void take_frame(std::string_view frame);
  void take_bytes(std::size_t count);
  void take_drain();
  void await_beat();
  void beat();
  void stop_keeping();

  Edges& edges_;
  std::unique_ptr<net::Connection> connection_;
  std::string peer_;
  std::function<void(Edge)> on_edge_;
  net::Timer timer_;
  Lease* lease_ = nullptr;
  bool has_sent_end_ = false;
  bool has_had_end_ = false;
  bool is_paused_ = false;
  int silent_beats_ = 0;
  int beats_since_end_ = 0;
  std::size_t unframed_bytes_ = 0;
};

class Edges::Lease final : public net::Connection {
 public:
  explicit Lease(std::shared_ptr<Wire> wire) : wire_(std::move(wire)) {}
  ~Lease() override {
    if (wire_) wire_->take_back();
  }

  void start(Handlers handlers) override {
    handlers_ = std::make_shared<const Handlers>(std::move(handlers));
  }

  void send(std::string_view frame) override {
    if (wire_) wire_->send(frame);
  }
  void finish() override {
    if (wire_) wire_->send_end();
  }
  void pause() override {
    if (wire_) wire_->set_paused(true);
  }
  void resume() override {
    if (wire_) wire_->set_paused(false);
  }

  std::size_t queued_bytes() const override { return wire_ ? wire_->connection().queued_bytes() : 0; }
  std::shared_ptr<const net::PublicKey> peer_key() const override {
    return wire_ ? wire_->connection().peer_key() : nullptr;
  }

  // A copy, since a handler may destroy this.
  std::shared_ptr<const Handlers> handlers() const { return handlers_; }

  void close(const std::string& cause) {
    wire_.reset();
    handlers()->on_close({Fault::other, cause});
  }

 private:
  std::shared_ptr<Wire> wire_;  // Null once closed.
  std::shared_ptr<const Handlers> handlers_;
};

Edges::Edge Edges::Wire::lend() {
  auto lease = std::make_unique<Lease>(shared_from_this());
  lease_ = lease.get();
  stop_keeping();
  has_sent_end_ = has_had_end_ = false;
  beats_since_end_ = 0;
  return lease;
}

void Edges::Wire::take_frame(std::string_view frame) {
  unframed_bytes_ = 0;
  if (frame.empty()) return;
  if (has_had_end_ || frame == kBegin) {
    return is_free() && on_edge_ && frame == kBegin ? on_edge_(lend()) : drop("it spoke out of turn");
  }
  if (frame != kEnd) {
    if (!has_sent_end_) lease_->handlers()->on_frame(frame);
    return;
  }
  has_had_end_ = true;
  if (Lease* const lease = lease_) {
    take_back();
    lease->close("it closed the route");
  }
}

void Edges::Wire::take_bytes(std::size_t count) {
  silent_beats_ = 0;
  unframed_bytes_ += count;
  if (has_sent_end_) {
    if (unframed_bytes_ > kMostKeptBytes) drop("the route was closed");
  } else if (const auto handlers = lease_->handlers(); handlers->on_bytes) {
    handlers->on_bytes(count);
  }
}

void Edges::Wire::take_drain() {
  if (has_sent_end_) return;
  if (const auto handlers = lease_->handlers(); handlers->on_drained) handlers->on_drained();
}

void Edges::Wire::await_beat() {
  timer_.start(edges_.beat_, [this] { shared_from_this()->beat(); });
}

// Beats are counted, not seconds, so that an agent that was itself stopped does not blame the other.
void Edges::Wire::beat() {
  if (!is_paused_ && ++silent_beats_ > kMostSilentBeats) return drop("it has fallen silent");
  if (has_sent_end_ && ++beats_since_end_ > (on_edge_ ? 2 : 1) * kBeatsKept)
    return drop("the route was closed");
  if (connection_->queued_bytes() == 0) connection_->send({});
  await_beat();
}

// The connection closes as the last reference goes.
void Edges::Wire::drop(const std::string& cause) {
  stop_keeping();
  if (Lease* const lease = std::exchange(lease_, nullptr)) lease->close(cause);
}

void Edges::Wire::stop_keeping() {
  const auto [first, last] = edges_.kept_.equal_range(peer_);
  const auto own =
      std::find_if(first, last, [this](const auto& entry) { return entry.second.get() == this; });
  if (own != last) edges_.kept_.erase(own);
}

Edges::Edge Edges::adopt_called(std::unique_ptr<net::Connection> connection, std::string peer) {
  return std::make_shared<Wire>(*this, std::move(connection), std::move(peer), nullptr)->lend();
}

Edges::Edge Edges::reuse(const std::string& peer) {
  const auto [first, last] = kept_.equal_range(peer);
  const auto found = std::find_if(first, last, [](const auto& entry) { return entry.second->is_free(); });
  if (found == last) return nullptr;
  Edge edge = found->second->lend();
  edge->send(kBegin);
  return edge;
}

// Closing one may close or free others, so all are held until the last is judged.
void Edges::set_screen(Screen screen) {
  screen_ = std::move(screen);
  std::vector<std::shared_ptr<Wire>> all;
  all.reserve(wires_.size());
  for (Wire* wire : wires_) all.push_back(wire->shared_from_this());
  for (const auto& wire : all) {
    if (const Result<> admitted = check(wire->connection()); !admitted) wire->drop(admitted.error().message);
  }
}

void Edges::adopt_accepted(std::unique_ptr<net::Connection> connection,
                           const std::function<void(Edge)>& on_edge) {
  on_edge(std::make_shared<Wire>(*this, std::move(connection), "", on_edge)->lend());
}

}  // namespace allot::agent
