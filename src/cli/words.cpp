#include "cli/words.h"

#include <cctype>

namespace allot::cli {

Result<std::vector<Word>> split_words(std::string_view line, std::string_view comment_marks) {
  const auto ends_line = [&](std::size_t at) {
    return at == line.size() || comment_marks.find(line[at]) != std::string_view::npos ||
           line.substr(at) == "\\";
  };
  const auto is_blank = [&](std::size_t at) {
    return std::isspace(static_cast<unsigned char>(line[at])) != 0;
  };

  std::vector<Word> words;
  for (std::size_t at = 0;;) {
    while (at < line.size() && is_blank(at)) ++at;
    if (ends_line(at)) return words;
    const std::size_t start = at;
    std::string text;
    char quote = 0;
    for (; quote != 0 || !(ends_line(at) || is_blank(at)); ++at) {
      if (at == line.size()) return fail("Unmatched `{}` in [{}]", quote, line.substr(start));
      if (line[at] == '\\' && at + 1 < line.size()) {
        text += line[++at];
      } else if (quote == 0 ? line[at] == '"' || line[at] == '\'' : line[at] == quote) {
        quote = quote == 0 ? line[at] : '\0';
      } else {
        text += line[at];
      }
    }
    words.push_back({std::move(text), line.substr(start, at - start)});
  }
}

}  // namespace allot::cli
