#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "why.pb.h"

// The two views of an explanation: sentences, and JSON.
namespace allot::cli::why {

struct Story {
  pb::Explanation present;
  std::vector<pb::JobRecord> earlier_attempts;  // Oldest first.
  Time now;
  bool is_of_array = false;  // A whole array was asked about, and one task stands for it.
  std::string warning;       // What could not be found out.
};

// With `in_full`, also the commands that apply the suggestions, and how long a waiting job has waited.
std::string tell(const Story& story, bool in_full = false);
std::string to_json(const Story& story);

// Until when the job holds out for its --switches, if it still does.
std::optional<Time> end_of_switch_wait(const Story& story);

// The parts of tell().
std::string tell_waiting(const Story& story);
std::string tell_attempt(const pb::JobRecord& attempt, bool is_earlier, Time now);
std::string tell_waits(const pb::JobRecord& attempt, Time now);
std::string tell_idleness(const pb::Idleness& idleness, Time now);

}  // namespace allot::cli::why
