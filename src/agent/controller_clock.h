#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace allot::agent {

// The controller's clock, as its answers show it, carried forward on this machine's monotonic clock. Until
// there is an answer it is this machine's wall clock.
class ControllerClock {
 public:
  void note_question();
  void note_answer(Time reading);

  Time now() const;
  Duration skew() const { return wall_clock() - now(); }  // Positive if this machine is ahead.

  // Set while the last answer showed a skew over limits::kClockSkew. Small drifts leave its words as they
  // are.
  std::optional<std::string> fault() const;

 private:
  void review();

  std::optional<Time> origin_;  // What it read when the monotonic clock was zero.
  Duration asked_at_{};
  bool is_answered_ = true;
  std::optional<std::chrono::seconds> stated_skew_;
};

}  // namespace allot::agent
