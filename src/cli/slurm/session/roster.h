#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "task.pb.h"

namespace allot::cli::session {

// How a step, or a command, ended.
struct Outcome {
  std::uint32_t exit_code = 0;
  std::uint32_t signal = 0;

  int status() const;  // As a shell reports it.
};

inline constexpr std::uint32_t kOutOfMemoryStatus = 253;

// `task 3` or `tasks 0-2,5`.
std::string describe_tasks(std::vector<std::uint32_t> ranks);

// What has become of each task, in Slurm's words.
class Roster {
 public:
  explicit Roster(const pb::Grant& grant);

  void start(std::uint32_t slot);
  void end_task(std::uint32_t slot, const pb::TaskEvent::Exit& exit);

  // For its tasks whose end was not seen.
  void end_slot(std::uint32_t slot, Outcome outcome);

  void worsen(Outcome outcome);
  Outcome worst() const { return worst_; }

  // The bad exits since the last call: `n1: tasks 0-1: Killed`.
  struct Complaint {
    std::string tasks;
    std::string cause;
  };
  std::vector<Complaint> take_complaints();

  // `tasks 0-1: running`, for each state that some are in.
  std::vector<std::string> describe() const;

 private:
  enum class State : std::uint8_t { unknown, running, failed, exited };

  const pb::Grant::Slot& slot_at(std::uint32_t slot) const { return grant_.slots(static_cast<int>(slot)); }

  const pb::Grant& grant_;
  std::vector<State> states_;  // By rank.
  Outcome worst_;
  std::map<std::pair<std::uint32_t, std::string>, std::vector<std::uint32_t>>
      complaints_;  // By slot and cause.
};

}  // namespace allot::cli::session
