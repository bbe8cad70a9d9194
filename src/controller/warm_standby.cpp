#include "controller/warm_standby.h"

#include "base/log.h"
#include "store/schema.h"

namespace allot::controller {

void WarmStandby::follow(store::Location location) {
  if (!location.server || std::exchange(is_following_, true)) return;
  location.server->stop = stop_.get_token();
  worker_.run([this, location = std::move(location)] { return catch_up(location); },
              [this, stop = stop_.get_token()](const Result<>& outcome) {
                is_following_ = false;
                if (!std::exchange(is_failing_, !outcome) && !outcome && !stop.stop_requested())
                  log::warning("cannot follow the leader's log: {}", outcome.error().message);
              });
}

// After a failure the next location may name another server.
Result<> WarmStandby::catch_up(const store::Location& location) {
  if (!copy_) copy_ = std::make_shared<store::StateCopy>();
  if (!state_) {
    ALLOT_ASSIGN(state_, store::open_state(location, store::sql::Access::read));
  }
  Result<> outcome = state_->transact([this] { return copy_->follow(*state_); });
  if (!outcome) state_.reset();
  return outcome;
}

void WarmStandby::take(std::function<void(Copy)> done) {
  std::exchange(stop_, {}).request_stop();
  worker_.run(
      [this] {
        state_.reset();
        return std::exchange(copy_, nullptr);
      },
      std::move(done));
}

}  // namespace allot::controller
