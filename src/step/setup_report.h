#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/result.h"

namespace allot::step {

// Where a child leaves word for the step: memory that they share until the child executes a program.
class SetupReport {
 public:
  // It lasts as long as the process.
  static Result<SetupReport*> map();

  void clear() { error_[0] = warning_[0] = '\0'; }
  void set_error(std::string_view text) { store(error_, text); }
  void set_warning(std::string_view text) { store(warning_, text); }
  std::string error() const { return load(error_); }
  std::string warning() const { return load(warning_); }

 private:
  using Text = std::array<char, 2048>;
  static void store(Text& place, std::string_view text);
  static std::string load(const Text& place);

  Text error_;
  Text warning_;
};

// allot-step's own words, as a line among the job's errors.
std::string error_line(std::string_view message);
void tell_user(int file, std::string_view message);

}  // namespace allot::step
