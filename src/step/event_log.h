#pragma once

#include <cstdint>
#include <deque>

#include "step/frame_socket.h"
#include "task.pb.h"

namespace allot::step {

// The events of one slot. It keeps those that the client has not acknowledged, and a few more for observers.
class EventLog {
 public:
  struct Entry {
    Frame frame;
    std::size_t cost;  // Against a window: its data, or what it takes to keep a small one.
    bool is_mpi;
  };

  explicit EventLog(std::uint32_t slot) : slot_(slot) {}

  void add(pb::TaskEvent event);  // Gives it the next number.

  // Those that are kept run from first() to last().
  std::uint64_t first() const { return first_; }
  std::uint64_t last() const { return first_ + entries_.size() - 1; }
  const Entry& at(std::uint64_t number) const { return entries_[number - first_]; }

  void acknowledge(std::uint64_t number);
  std::uint64_t acknowledged() const { return acknowledged_; }

  // The MPI server's frames are counted apart, so that output that nobody reads does not hold them up.
  std::size_t unacknowledged_output() const { return output_cost_; }
  std::size_t unacknowledged_mpi() const { return mpi_cost_; }

  // Drops acknowledged events but the most recent. Up to a limit, it also keeps those from `wanted` on.
  void trim(std::uint64_t wanted);

 private:
  std::uint32_t slot_;
  std::deque<Entry> entries_;
  std::uint64_t first_ = 1;
  std::uint64_t acknowledged_ = 0;
  std::size_t output_cost_ = 0;
  std::size_t mpi_cost_ = 0;
  std::size_t acknowledged_cost_ = 0;
};

}  // namespace allot::step
