#include "cli/slurm/sbatch/directives.h"

#include <algorithm>
#include <deque>

#include "base/limits.h"
#include "base/text.h"
#include "cli/words.h"

namespace allot::cli::sbatch {
namespace {

constexpr std::string_view kDirectiveMark = "#SBATCH";

// What word processors and web pages put in place of what was typed.
struct Lookalike {
  std::string_view character;
  std::string_view cause;
};

constexpr Lookalike kFalseBlanks[] = {
    {"\u00A0", "it has a no-break space (U+00A0) where a plain space belongs"},
    {"\u202F", "it has a no-break space (U+202F) where a plain space belongs"},
    {"\u200B", "it has a zero-width space (U+200B)"},
};

constexpr Lookalike kFalsePunctuation[] = {
    {"\u2013", "it has an en dash (U+2013) where - or -- belongs"},
    {"\u2014", "it has an em dash (U+2014) where - or -- belongs"},
    {"\u2212", "it has a minus sign (U+2212) where - or -- belongs"},
    {"\u201C", "it has curly quotes (U+201C) where \" belongs"},
    {"\u2018", "it has curly quotes (U+2018) where ' belongs"},
};

// Empty if no word has one of these outside quotes.
std::string_view find_lookalike(std::span<const Word> words, std::span<const Lookalike> lookalikes) {
  for (const Word& word : words) {
    const std::string_view bare = word.typed.substr(0, word.typed.find_first_of("\"'"));
    for (const auto& [character, cause] : lookalikes) {
      if (bare.find(character) != std::string_view::npos || word.typed.ends_with(character)) return cause;
    }
  }
  return {};
}

// The likeliest reason why `stray` belongs to no option.
std::string_view why_stray(std::span<const Word> words, std::string_view stray) {
  if (const auto cause = find_lookalike(words, kFalsePunctuation); !cause.empty()) return cause;
  const auto touches_equals = [](const Word& word) {
    return word.typed.starts_with('=') || word.typed.ends_with('=');
  };
  if (std::ranges::any_of(words, touches_equals)) return "there must be no blank on either side of =";
  if (stray == words[0].text) return "an option starts with - or --";
  return "a value with blanks needs quotes, and a value that may be left off needs =";
}

struct Directive {
  std::vector<OptionUse> options;
  bool ends_component = false;
};

Result<Directive> parse_directive(std::string_view line, std::string_view place,
                                  std::span<const OptionSpec> specs) {
  const auto refuse = [&](std::string_view stray, std::string_view cause) {
    return fail("Invalid directive found in batch script: {} ({}: {})", stray, place, cause);
  };
  const auto words = split_words(line, "#");
  if (!words)
    return Failed(Error{job_options::kPlainRefusal, fmt::format("{} ({})", words.error().message, place)});
  if (const auto cause = find_lookalike(*words, kFalseBlanks); !cause.empty())
    return refuse(trim(line), cause);

  std::vector<std::string> arguments;
  for (const Word& word : *words) {
    if (word.typed.starts_with('=')) return refuse(word.text, why_stray(*words, word.text));
    arguments.push_back(word.text);
  }
  auto parsed = parse_arguments(specs, arguments, Operands::end_options);
  if (!parsed) {
    const std::string_view cause = find_lookalike(*words, kFalsePunctuation);
    return fail("{} ({}{}{})", parsed.error().message, place, cause.empty() ? "" : ": ", cause);
  }
  if (parsed->operands.empty()) return Directive{std::move(parsed->options)};
  const std::string& stray = parsed->operands[0];
  if (!equals_any_case(stray, "hetjob") && !equals_any_case(stray, "packjob"))
    return refuse(stray, why_stray(*words, stray));
  if (parsed->operands.size() > 1)
    return refuse(parsed->operands[1], "a component's options start on the line after hetjob");
  return Directive{std::move(parsed->options), true};
}

// Follows a shell script's here-documents, whose directives are meant for another job.
class HereDocuments {
 public:
  // Takes each line in turn, and tells whether it is part of one.
  bool contain(std::string_view line) {
    if (awaited_.empty()) {
      if (!trim(line).starts_with('#')) note_openings(line);
      return false;
    }
    if (trim(line) == awaited_.front()) awaited_.pop_front();
    return true;
  }

 private:
  void note_openings(std::string_view rest) {
    for (std::size_t at = 0; (at = rest.find("<<")) != std::string_view::npos;) {
      rest.remove_prefix(at + 2);
      rest.remove_prefix(std::min(rest.find_first_not_of("- \t\"'\\"), rest.size()));
      const std::string_view end = rest.substr(0, rest.find_first_of(" \t\"';&|<>()"));
      if (!end.empty() && !parse_number<int>(end)) awaited_.push_back(end);  // Not <<<, nor a shift.
    }
  }

  std::deque<std::string_view> awaited_;
};

// `#PBS -l ...`, as against a comment that merely starts with the same word.
bool is_option_line(std::string_view line, std::string_view mark) {
  return line.starts_with(mark) && trim(line.substr(mark.size())).starts_with('-');
}

class DirectiveReader {
 public:
  DirectiveReader(std::string_view name, std::span<const OptionSpec> specs) : name_(name), specs_(specs) {}

  Result<> take(std::string_view line) {
    ++number_;
    const std::string_view content = trim(line);
    if (first_command_ == 0 && !content.empty() && !content.starts_with('#')) first_command_ = number_;
    if (first_command_ != 0) {
      if (!here_documents_.contain(line) && content.starts_with(kDirectiveMark)) late_.note(number_);
    } else if (line.starts_with(kDirectiveMark)) {
      return take_directive(line.substr(kDirectiveMark.size()));
    } else if (is_option_line(line, "#SLURM")) {
      return take_directive(line.substr(line.find('-')));
    } else if (content.starts_with(kDirectiveMark)) {
      indented_.note(number_);
    } else if (found_.foreign_place.empty() &&
               (is_option_line(line, "#PBS") || is_option_line(line, "#BSUB"))) {
      found_.foreign_place = place(number_);
    }
    return {};
  }

  Directives finish() && {
    warn_about(indented_, "it does not start its line");
    warn_about(late_, fmt::format("it is below the first command, on line {}", first_command_));
    return std::move(found_);
  }

 private:
  struct IgnoredLines {
    std::size_t first = 0;
    std::size_t count = 0;

    void note(std::size_t number) {
      if (count++ == 0) first = number;
    }
  };

  std::string place(std::size_t number) const { return fmt::format("{}, line {}", name_, number); }

  Result<> take_directive(std::string_view text) {
    const std::string here = place(number_);
    directive_bytes_ += text.size();
    if (directive_bytes_ > limits::kRequestBytes) {
      return fail(Fault::too_large, "the directives are past the limit of {} bytes ({})",
                  limits::kRequestBytes, here);
    }
    ALLOT_ASSIGN(Directive directive, parse_directive(text, here, specs_));
    for (OptionUse& use : directive.options)
      found_.components.back().push_back({std::move(use), job_options::Source::directive, here});
    if (directive.ends_component) found_.components.emplace_back();
    return {};
  }

  void warn_about(const IgnoredLines& lines, std::string_view cause) {
    if (lines.count == 0) return;
    const std::string others = lines.count == 1 ? "" : fmt::format(" (and {} more like it)", lines.count - 1);
    found_.warnings.push_back(
        fmt::format("{}: this #SBATCH is ignored, because {}{}", place(lines.first), cause, others));
  }

  std::string_view name_;
  std::span<const OptionSpec> specs_;
  Directives found_;
  HereDocuments here_documents_;
  IgnoredLines indented_;
  IgnoredLines late_;
  std::size_t number_ = 0;
  std::size_t first_command_ = 0;
  std::size_t directive_bytes_ = 0;
};

}  // namespace

Result<Directives> read_directives(std::string_view script, std::string_view name,
                                   std::span<const OptionSpec> specs) {
  DirectiveReader reader(name, specs);
  for (const std::string_view line : split(script, '\n')) ALLOT_TRY(reader.take(line));
  return std::move(reader).finish();
}

}  // namespace allot::cli::sbatch
