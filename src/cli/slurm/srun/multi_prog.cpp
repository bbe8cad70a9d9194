#include "cli/slurm/srun/multi_prog.h"

#include <algorithm>

#include "base/text.h"

namespace allot::cli::srun {
namespace {

constexpr std::uint32_t kMostRanks = 16'000'000;
constexpr std::string_view kBlanks = " \t";

struct LogicalLine {
  std::size_t number;
  std::string text;
};

// Without comments and blank lines. One that ends in a backslash runs on.
std::vector<LogicalLine> logical_lines(std::string_view text) {
  text = without_byte_order_mark(text);
  std::vector<LogicalLine> lines;
  bool runs_on = false;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    if (!runs_on && (line.empty() || line.starts_with('#'))) continue;
    if (!runs_on) lines.push_back({number, ""});
    runs_on = (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
    lines.back().text.append(line.substr(0, line.size() - (runs_on ? 1 : 0))).append(" ");
  }
  return lines;
}

// Quotes of either kind keep blanks. Single ones and a backslash also keep `%` from being filled in.
Result<std::vector<std::string>> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char next = text[at];
    if (next == '\0') return fail("it has a NUL character");
    if (quote == 0 && kBlanks.find(next) != std::string_view::npos) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (quote == 0 ? next == '\'' || next == '"' : next == quote) {
      quote = quote == 0 ? next : '\0';
      continue;
    }
    const bool escapes = next == '\\' && quote == 0 && at + 1 < text.size() && text[at + 1] != '\0';
    if (escapes) next = text[++at];
    const bool is_pattern =
        !escapes && quote != '\'' && (text.substr(at, 2) == "%t" || text.substr(at, 2) == "%o");
    words.back().append(next == '%' && !is_pattern ? 2 : 1, next);
  }
  if (quote != 0) return fail("a {} is never closed", quote);
  return words;
}

Result<std::vector<TaskSet::Run>> parse_ranks(std::string_view text) {
  std::vector<TaskSet::Run> runs;
  if (text == "*") return runs;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> bounds = split(item, '-');
    const auto first = parse_number<std::uint32_t>(bounds.front());
    const auto last = parse_number<std::uint32_t>(bounds.back());
    if (bounds.size() > 2 || !first || !last || *last < *first || *last >= kMostRanks)
      return fail("Invalid task range specification ({}): expected ranks such as 0, 1-4,7 or *", text);
    runs.push_back({*first, *last});
  }
  return runs;
}

Result<ProgramLine> parse_line(const LogicalLine& line) {
  ALLOT_ASSIGN(std::vector<std::string> words, split_words(line.text));
  if (words.empty()) return fail("it has only a backslash");
  auto word = words.begin();
  std::string ranks = *word++;
  while (word != words.end() && (ranks.ends_with(',') || word->starts_with(','))) ranks += *word++;
  ALLOT_ASSIGN(auto runs, parse_ranks(ranks));
  if (word == words.end() || word->empty()) return fail("no program follows the ranks");
  return ProgramLine{line.number, std::move(runs), {word, words.end()}};
}

Failed fail_at_line(std::string_view file, std::size_t number, std::string_view cause) {
  return fail("Line {} of configuration file {} invalid: {}", number, file, cause);
}

}  // namespace

std::string double_percents(std::string_view text) { return join(split(text, '%'), "%%"); }

Result<std::vector<ProgramLine>> parse_program_file(std::string_view text, std::string_view file) {
  std::vector<ProgramLine> lines;
  for (const LogicalLine& line : logical_lines(text)) {
    auto parsed = parse_line(line);
    if (!parsed) return fail_at_line(file, line.number, parsed.error().message);
    if (!lines.empty() && lines.back().ranks.empty())
      return fail_at_line(file, line.number, "it follows the line with *, which must be the last");
    lines.push_back(std::move(*parsed));
  }
  if (lines.empty()) return fail("Configuration file {} invalid: it names no program", file);
  return lines;
}

std::optional<std::uint32_t> tasks_named(std::span<const ProgramLine> lines) {
  std::uint32_t tasks = 0;
  for (const ProgramLine& line : lines) {
    if (line.ranks.empty()) return std::nullopt;
    for (const TaskSet::Run& run : line.ranks) tasks = std::max(tasks, run.last + 1);
  }
  return tasks;
}

Result<std::vector<pb::TaskSpec::Program>> assign_programs(std::span<const ProgramLine> lines,
                                                           std::uint32_t tasks, std::string_view file) {
  if (tasks > kMostRanks) return fail("--multi-prog runs at most {} tasks", kMostRanks);
  std::vector<bool> taken(tasks);
  std::vector<pb::TaskSpec::Program> programs;
  for (const ProgramLine& line : lines) {
    pb::TaskSpec::Program program;
    for (const TaskSet::Run& run : line.ranks) {
      if (run.last >= tasks)
        return fail_at_line(file, line.number,
                            fmt::format("Invalid task id {}: the step has {} tasks", run.last, tasks));
      for (std::uint32_t rank = run.first; rank <= run.last; ++rank) {
        if (taken[rank])
          return fail_at_line(file, line.number, fmt::format("Duplicate record for task {}", rank));
        taken[rank] = true;
        program.add_ranks(rank);
      }
    }
    for (std::uint32_t rank = 0; line.ranks.empty() && rank < tasks; ++rank) {
      if (!taken[rank]) program.add_ranks(rank);
      taken[rank] = true;
    }
    program.mutable_arguments()->Add(line.words.begin(), line.words.end());
    if (!program.ranks().empty()) programs.push_back(std::move(program));
  }
  const auto missing = std::find(taken.begin(), taken.end(), false);
  if (missing == taken.end()) return programs;
  return fail("Configuration file {} invalid: No executable program specified for this task: {}", file,
              missing - taken.begin());
}

}  // namespace allot::cli::srun
