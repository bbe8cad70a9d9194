#pragma once

#include <deque>

#include "controller/commons_line.h"
#include "controller/pipeline.h"

namespace allot::controller {

// Brings a core that has just been read up to date with the shared registry, and enters its cluster there if
// need be. It blocks.
Result<> join_registry(core::Core& core, store::Commons& commons);

// Gives the core each new deed, and publishes this cluster's own, one at a time. See core/deeds.cpp.
class SharedRegistry {
 public:
  struct Motion {
    std::function<std::optional<pb::Deed>(core::Core&, Time now)> propose;  // Again, if it loses a race.
    net::Callback on_settled;  // The core has its deed, or there was none.
    std::size_t bytes = 0;
  };

  SharedRegistry(CommonsLine& line, Pipeline& pipeline, std::function<void(const Error&)> on_failure)
      : line_(line), pipeline_(pipeline), on_failure_(std::move(on_failure)) {}

  Result<> submit(Motion motion);  // Fails if too many are waiting.
  void catch_up();
  void forget_all();  // When the line closes.

 private:
  bool take_deeds(std::span<const pb::Deed> deeds);
  void propose_next();
  void settle_first();
  void carry_on();

  CommonsLine& line_;
  Pipeline& pipeline_;
  std::function<void(const Error&)> on_failure_;
  std::deque<Motion> motions_;
  std::size_t bytes_ = 0;
  bool is_busy_ = false;
  bool is_behind_ = false;  // Deeds may have come since it last looked.
};

}  // namespace allot::controller
