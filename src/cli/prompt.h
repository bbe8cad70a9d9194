#pragma once

#include <functional>
#include <string_view>

#include "base/options.h"
#include "base/result.h"

namespace allot::cli {

// The interactive mode of scontrol and its like.
struct Prompt {
  std::string_view command;
  std::function<Result<>(Arguments words)> obey;  // Given at least one word.
  std::function<void(const Result<>&)> note;      // How each line went.
  std::function<bool()> has_ended;
};

// Obeys the lines of standard input, and echoes them unless they are typed. `!!` repeats the last one. Blank
// lines and those that start with `#` are passed over.
void read_commands(const Prompt& prompt);

}  // namespace allot::cli
