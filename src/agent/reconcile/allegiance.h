#pragma once

#include <cstddef>
#include <optional>

#include "agent.pb.h"
#include "base/ids.h"

namespace allot::agent {

// Which of its links, one to each controller, an agent takes orders from.
//
// A leader acts on a registration as on a promise that nothing unlisted will start. So the agent must have
// left every earlier leader before it reports, not when the answer comes: a leader names its epoch in a
// Resync, and takes only a Register that repeats it. With one controller there is no other link to leave.
class Allegiance {
 public:
  explicit Allegiance(std::size_t links) : has_several_(links > 1) {}

  // For the epoch of a Welcome or a Resync. Returns false, and changes nothing, if a later one is known.
  bool follow(std::size_t link, Epoch epoch) {
    if (epoch < epoch_) return false;
    epoch_ = epoch;
    leader_ = link;
    return true;
  }

  // The link is lost, or its controller says that it stands by.
  void leave(std::size_t link) {
    if (obeys(link)) leader_.reset();
  }

  void sign(pb::Register& registration) const {
    if (has_several_) registration.set_epoch(raw(epoch_));
  }

  bool obeys(std::size_t link) const { return leader_ == link; }
  std::optional<std::size_t> leader() const { return leader_; }
  Epoch epoch() const { return epoch_; }  // The highest that any controller has announced.

 private:
  bool has_several_;
  Epoch epoch_{};
  std::optional<std::size_t> leader_;
};

}  // namespace allot::agent
