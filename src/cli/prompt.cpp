#include "cli/prompt.h"

#include <unistd.h>

#include <cstdio>

#include "base/text.h"
#include "cli/terminal.h"
#include "cli/words.h"

namespace allot::cli {
namespace {

Result<> obey_line(const Prompt& prompt, std::string_view line) {
  ALLOT_ASSIGN(std::vector<Word> typed, split_words(line));
  std::vector<std::string> words;
  words.reserve(typed.size());
  for (Word& word : typed) words.push_back(std::move(word.text));
  return words.empty() ? Result<>() : prompt.obey(words);
}

}  // namespace

void read_commands(const Prompt& prompt) {
  const bool is_typed = isatty(STDIN_FILENO) != 0;
  for (std::string last; !prompt.has_ended();) {
    print(fmt::format("{}: ", prompt.command));
    std::fflush(stdout);
    const std::optional<std::string> input = read_input_line();
    const std::string line(trim(input.value_or("")));
    if (!input || !is_typed) print(printable(line) + '\n');
    if (!input) return;
    if (line.empty() || line.starts_with('#')) continue;
    if (line != "!!") last = line;
    prompt.note(obey_line(prompt, last));
  }
}

}  // namespace allot::cli
