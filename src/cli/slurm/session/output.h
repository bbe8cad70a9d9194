#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/poller.h"
#include "cli/slurm/session/stream.h"

namespace allot::cli::session {

// Writes what a step says, in the order in which it came, and tells when each event is dealt with. With one
// queue for all streams, lines stay whole even where two of them are the same pipe.
class Output {
 public:
  struct Event {
    std::uint32_t slot = 0;
    std::uint64_t number = 0;
  };
  struct Failure {
    const Stream* stream;  // From now on, what is meant for it is dropped.
    int error;
  };
  struct Progress {
    std::vector<Event> done;
    std::vector<Failure> failures;
  };

  // The streams must outlive it. Labels are as wide as the last of `tasks` ranks.
  explicit Output(std::uint32_t tasks);

  void add(Stream& stream, std::string text);
  void add_labelled(Stream& stream, std::uint32_t rank, std::string_view text);
  void mark(Event event);  // It is done once all that was added before is written.

  // Ends the labelled lines that were left open.
  void end_lines();

  Progress advance();
  void prepare(Poller& poller) const;
  bool is_empty() const { return queue_.empty(); }

 private:
  struct Piece {
    Stream* stream = nullptr;
    std::string text;
    std::optional<Event> event;
  };
  struct State {
    std::optional<std::uint32_t> open_line;  // Whose it is.
    bool has_failed = false;
  };

  std::size_t label_width_;
  std::deque<Piece> queue_;
  std::size_t written_ = 0;  // Of the first piece.
  std::map<Stream*, State> states_;
};

}  // namespace allot::cli::session
