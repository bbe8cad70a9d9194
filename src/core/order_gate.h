#pragma once

#include <string>
#include <unordered_map>

#include "core/core.h"

namespace allot::core {

// Keeps from a node's new link the orders that were decided before it registered there, and await their
// commit. Its report was judged as if they were lost, and is answered with all that it needs. So each order
// on a link also follows a commit made since the link opened, which a deposed leader cannot make: an agent
// that has restarted has forgotten the epoch, and has no other defence against one.
class OrderGate {
 public:
  // Call this before giving the core the first report on a link.
  void close(Core& core, const std::string& node) {
    ++marks_to_come_[node];
    core.mark_new_link(node);
  }

  void pass(const NewLink& mark) {
    if (--marks_to_come_.at(mark.node) == 0) marks_to_come_.erase(mark.node);
  }

  bool is_open(const std::string& node) const {
    return marks_to_come_.empty() || !marks_to_come_.contains(node);
  }

 private:
  std::unordered_map<std::string, int> marks_to_come_;
};

}  // namespace allot::core
