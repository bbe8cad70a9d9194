#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace allot::cli {

struct Word {
  std::string text;        // Without its quotes and backslashes.
  std::string_view typed;  // Points into the line.
};

// Cuts a line at blanks. Either kind of quote groups, and a backslash protects the next character, inside
// quotes too. Nothing is expanded. One of `comment_marks`, unprotected, ends the line, even in mid-word.
Result<std::vector<Word>> split_words(std::string_view line, std::string_view comment_marks = {});

}  // namespace allot::cli
