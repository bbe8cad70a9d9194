#include "agent/branch.h"

#include "base/frame.h"

namespace allot::agent {

std::string loss_frame(const std::vector<std::uint32_t>& slots, const Setback& setback,
                       const pb::StepResult* result) {
  pb::Upward message;
  pb::Upward::Loss& loss = *message.mutable_loss();
  loss.mutable_slots()->Add(slots.begin(), slots.end());
  loss.set_cause(setback.cause);
  loss.set_is_final(setback.is_final);
  if (result != nullptr) *loss.mutable_result() = *result;
  return message.SerializeAsString();
}

std::size_t Branch::queued_bytes() const {
  return connection_ ? connection_->queued_bytes() : backlog_.size();
}

void Branch::send(std::string_view frame) {
  if (is_closed()) return;
  connection_ ? connection_->send(frame) : append_frame(backlog_, frame);
}

void Branch::pause() {
  if (connection_) connection_->pause();
}

void Branch::resume() {
  if (connection_) connection_->resume();
}

void Branch::finish() {
  is_finishing_ = true;
  if (connection_) return connection_->finish();
  if (backlog_.empty()) lose_all({"the client has gone"});
}

void Branch::lose_all(const Setback& setback, const pb::StepResult* result) {
  if (!is_closed()) lose({slots_.begin(), slots_.end()}, setback, result);
}

void Branch::lose(const std::vector<std::uint32_t>& slots, const Setback& setback,
                  const pb::StepResult* result) {
  conclude(slots, loss_frame(slots, setback, result));
}

void Branch::conclude(const std::vector<std::uint32_t>& slots, std::string_view frame) {
  for (const std::uint32_t slot : slots) slots_.erase(slot);
  const bool was_last = is_closed();
  pass_up(frame);
  if (!was_last) return;
  stop_seeking();
  connection_.reset();
  std::string().swap(backlog_);
  trunk_.take_relief();
}

void Branch::attach(std::unique_ptr<net::Connection> connection, const pb::Downward& open) {
  connection_ = std::move(connection);
  connection_->start({.on_frame = std::bind_front(&Branch::take_frame, this),
                      .on_close = std::bind_front(&Branch::take_close, this),
                      .on_drained = [this] { trunk_.take_relief(); }});
  connection_->send(open.SerializeAsString());
  FrameDecoder waiting;
  waiting.feed(std::exchange(backlog_, {}));
  while (const auto frame = waiting.next().value_or(std::nullopt)) connection_->send(*frame);
  if (is_finishing_) connection_->finish();
  stop_seeking();
}

}  // namespace allot::agent
