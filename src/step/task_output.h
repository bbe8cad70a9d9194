#pragma once

#include <list>
#include <optional>
#include <string>

#include "step/audience.h"
#include "step/line_cutter.h"

namespace allot::step {

// Turns what a slot's tasks write into events. It reads only while the client's window has room, so a slow
// reader slows the writers.
class TaskOutput {
 public:
  struct Source {
    std::optional<std::uint32_t> rank;  // Absent for a helper.
    bool is_error = false;
    bool in_whole_lines = true;
    bool is_steps_own =
        false;  // It carries only allot-step's words about the task, so its events have no rank.
  };

  explicit TaskOutput(Audience& audience) : audience_(audience) {}

  void add(Fd pipe, const Source& source);

  void say(std::string_view message);  // allot-step's own words. They do not wait for the window.

  void watch(Poller& poller);

  // Takes what a task has just left behind, as far as the window allows.
  void catch_up(std::uint32_t rank);

  // For when the step has no process left: takes what is in the pipes, whoever else may hold them. Returns
  // whether that is done, and otherwise must be called again once the window has room.
  bool drain();

 private:
  struct Stream {
    Fd pipe;
    Source source;
    LineCutter lines;
    bool is_enlarged = false;
    std::size_t drained_bytes = 0;
  };

  std::size_t read_once(Stream& stream);
  void close(Stream& stream);
  void publish(const Source& source, std::string data);

  Audience& audience_;
  std::list<Stream> streams_;  // Whichever was read last comes last.
};

}  // namespace allot::step
