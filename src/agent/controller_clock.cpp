#include "agent/controller_clock.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/log.h"

namespace allot::agent {
namespace {

constexpr std::chrono::seconds kSkewSlack{10};

Duration monotonic_time() {
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace

void ControllerClock::note_question() {
  if (std::exchange(is_answered_, false)) asked_at_ = monotonic_time();
}

// The reading was taken at some moment since the question. So an answer that was held up, perhaps because
// this agent was paused, moves the estimate no further than it must.
void ControllerClock::note_answer(Time reading) {
  is_answered_ = true;
  const Duration arrived_at = monotonic_time();
  origin_ = std::clamp(now(), reading, reading + (arrived_at - asked_at_)) - arrived_at;
  review();
}

Time ControllerClock::now() const { return origin_ ? *origin_ + monotonic_time() : wall_clock(); }

std::optional<std::string> ControllerClock::fault() const {
  if (!stated_skew_) return std::nullopt;
  return fmt::format("the clocks differ: this machine's is {} s {} the controller's",
                     abs(*stated_skew_).count(), stated_skew_->count() > 0 ? "ahead of" : "behind");
}

void ControllerClock::review() {
  const auto found = std::chrono::round<std::chrono::seconds>(skew());
  if (stated_skew_ && abs(found - *stated_skew_) <= kSkewSlack) return;
  if (abs(found) > limits::kClockSkew) {
    stated_skew_ = found;
    log::warning("{}", *fault());
  } else if (std::exchange(stated_skew_, std::nullopt)) {
    log::info("this machine's clock agrees with the controller's again");
  }
}

}  // namespace allot::agent
