#pragma once

#include <chrono>
#include <string>

namespace allot::sim {

// One line on standard error that is redrawn as a replay goes, and wiped at its end. Only on a terminal.
class ProgressLine {
 public:
  ProgressLine(std::string subject, std::size_t jobs);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::size_t done);

 private:
  std::string subject_;
  std::size_t jobs_;
  bool is_on_terminal_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace allot::sim
