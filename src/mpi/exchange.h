#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "mpi.pb.h"

namespace allot::mpi {

// srun's part in MPI: it joins up what the servers of a step's slots send, and notices when the step can no
// longer succeed. It does no I/O. A step whose tasks never call their server is left alone.
class MpiExchange {
 public:
  struct Frame {
    std::optional<std::uint32_t> slot;  // Absent: every slot.
    std::string bytes;                  // For TaskOrder.mpi.
  };
  // Print the words, kill every task, and exit with the status, whatever the tasks' own are.
  struct Abort {
    int status = 1;
    std::string words;
  };
  struct Actions {
    std::vector<Frame> frames;   // To be sent in this order.
    std::optional<Abort> abort;  // Comes at most once, and nothing comes after it.
  };

  // The ranks of each slot. Together they are 0, 1, 2, ..., each once.
  explicit MpiExchange(std::vector<std::vector<std::uint32_t>> slots);

  // Give it each slot's events once, and in their order.
  Actions take(std::uint32_t slot, std::string_view frame);
  Actions task_ended(std::uint32_t rank, std::uint32_t status);  // The status as a shell reports it.
  Actions slot_ended(std::uint32_t slot);                        // It has finished, or is lost for good.

 private:
  struct Rank {
    std::uint32_t slot = 0;
    bool has_ended = false;
    bool is_finalized = false;
  };
  struct Share {
    std::string data;
    bool is_whole = false;
  };
  struct Fence {
    pb::MpiMessage::Fence name;
    std::map<std::uint32_t, Share> shares;  // By slot.
    std::size_t missing = 0;
  };
  struct Desertion {  // A rank has ended without finalizing.
    std::uint32_t rank = 0;
    std::uint32_t status = 0;
  };

  Result<> dispatch(std::uint32_t slot, const pb::MpiMessage& message);
  Result<> add_to_fence(std::uint32_t slot, const pb::MpiMessage& message);
  Result<Fence> open_fence(const pb::MpiMessage::Fence& name) const;
  void close_fence(const Fence& fence);
  Result<> ask(std::uint32_t slot, std::uint32_t rank);
  Result<> answer(std::uint32_t slot, const pb::MpiMessage& message);
  void answer_with_failure(std::uint32_t rank, std::uint32_t asker);
  Result<> check_owner(std::uint32_t slot, std::uint32_t rank) const;
  void mark(std::uint32_t rank, bool Rank::* flag, bool value);
  void end_rank(std::uint32_t rank, std::uint32_t status);
  void abort_if_awaited(const Fence& fence, std::uint32_t rank);
  void abort(int status, std::string words);
  Actions conclude();

  std::vector<std::vector<std::uint32_t>> slots_;
  std::vector<Rank> ranks_;
  std::vector<bool> ended_slots_;
  std::size_t active_ranks_ = 0;  // Neither ended nor finalized.
  std::map<std::string, Fence> fences_;
  std::size_t fence_bytes_ = 0;
  std::set<std::pair<std::uint32_t, std::uint32_t>> questions_;  // Rank and asker.
  std::optional<Desertion> desertion_;                           // The first with a bad status, or the first.
  bool is_used_ = false;
  bool hides_fences_ = false;
  bool is_aborted_ = false;
  Actions actions_;
};

}  // namespace allot::mpi
