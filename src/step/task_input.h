#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "step/audience.h"

namespace allot::step {

// Gives the same input to each of a slot's tasks. It is kept until the slowest has taken it.
class TaskInput {
 public:
  using Credit = std::function<void(Sender, std::size_t bytes)>;  // Hears of all that is no longer kept.
  explicit TaskInput(Credit credit) : credit_(std::move(credit)) {}

  // Nothing is passed on or dropped before begin(), which says that every task has been added.
  void add_task(std::uint32_t rank, Fd pipe);
  void begin() { has_begun_ = true; }
  void remove_task(std::uint32_t rank);
  void remove_tasks() { sinks_.clear(); }

  void push(Sender sender, std::string bytes);
  void end() { has_ended_ = true; }

  bool is_full() const;

  // Writes what the tasks will take, and says what it awaits.
  void watch(Poller& poller);

 private:
  struct Piece {
    Sender sender;
    std::string bytes;
  };
  struct Sink {
    std::uint32_t rank;
    Fd pipe;
    std::size_t piece = 0;  // How far it has come.
    std::size_t offset = 0;
    bool is_blocked = false;
  };

  void feed(Sink& sink) const;
  void drop_taken();

  Credit credit_;
  std::vector<Sink> sinks_;
  std::deque<Piece> pieces_;
  std::size_t kept_bytes_ = 0;
  bool has_begun_ = false;
  bool has_ended_ = false;
};

}  // namespace allot::step
