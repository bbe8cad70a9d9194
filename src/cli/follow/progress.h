#pragma once

#include <string>
#include <vector>

#include "base/task_set.h"
#include "events.pb.h"

namespace allot::cli::follow {

// How many jobs and tasks are at each stage.
struct Tally {
  std::size_t waiting = 0;
  std::size_t running = 0;
  std::size_t completed = 0;
  std::size_t failed = 0;  // Ended in any other way.

  std::size_t ended() const { return completed + failed; }
  std::size_t total() const { return waiting + running + ended(); }
  Tally& operator+=(const Tally& other);
};

// How far what one selector names has come: a job, its components, or an array's tasks.
class Progress {
 public:
  explicit Progress(pb::JobSelector selector);

  // Passes over a job that the selector does not name.
  void note(const pb::Event::Job& job);

  const pb::JobSelector& selector() const { return selector_; }
  const Tally& tally() const { return tally_; }
  bool is_over() const { return tally_.ended() == tally_.total(); }
  bool is_array() const { return is_array_; }

  // As of `sbatch --wait`: 0 if all completed, and else the highest exit code, which is at least 1.
  int exit_status() const;

  // `12 FAILED, exit code 3`, or `12: 8 COMPLETED, 2 TIMEOUT, highest exit code 3`.
  std::string outcome() const;

 private:
  struct Part {
    std::size_t Tally::* stage = nullptr;  // None if there is no such task.
    pb::JobState state{};
    std::uint32_t exit_code = 0;
  };

  std::uint32_t highest_exit_code() const;

  pb::JobSelector selector_;
  TaskSet tasks_;            // The selector's.
  std::vector<Part> parts_;  // By task or component.
  Tally tally_;
  bool is_array_ = false;
};

// `[#####===....] 5/12 ended, 1 failed, 3 running`, no wider than `columns`.
std::string progress_bar(const Tally& tally, std::size_t columns);

}  // namespace allot::cli::follow
