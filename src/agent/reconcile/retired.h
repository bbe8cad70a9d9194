#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/limits.h"
#include "base/time.h"
#include "job.pb.h"

namespace allot::agent {

// The results of slots that the controller has said to forget, by claim name. Each stays until every grant
// that could start its slot again has expired.
class Retired {
 public:
  // `now` is by the controller's clock.
  void add(const std::string& name, pb::StepResult result, Time now) {
    for (; !expiries_.empty() && expiries_.front().first <= now; expiries_.pop_front()) {
      results_.erase(expiries_.front().second);
    }
    result.clear_tasks();
    // The margin is for error in this agent's idea of that clock.
    if (results_.try_emplace(name, std::move(result)).second) {
      expiries_.emplace_back(now + 2 * limits::kGrantLifetime, name);
    }
  }

  const pb::StepResult* find(const std::string& name) const {
    const auto entry = results_.find(name);
    return entry == results_.end() ? nullptr : &entry->second;
  }

 private:
  std::unordered_map<std::string, pb::StepResult> results_;
  std::deque<std::pair<Time, std::string>> expiries_;
};

}  // namespace allot::agent
