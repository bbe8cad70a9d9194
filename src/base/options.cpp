#include "base/options.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace allot {
namespace {

std::string_view main_name(const OptionSpec& spec) { return spec.name.substr(0, spec.name.find('|')); }

std::string spelling(const OptionSpec& spec) {
  return spec.name.empty() ? fmt::format("-{}", spec.letter) : fmt::format("--{}", main_name(spec));
}

bool needs_value(const OptionSpec& spec) { return !spec.value.empty() && spec.value[0] != '['; }

// Error messages use getopt_long's words, which scripts and tools know.
class ArgumentParser {
 public:
  ArgumentParser(std::span<const OptionSpec> specs, Arguments arguments) : specs_(specs), rest_(arguments) {}

  Result<ParsedArguments> parse(Operands operands) && {
    while (!rest_.empty()) {
      const std::string_view word = take();
      if (word == "--") break;
      if (word.starts_with("--")) {
        ALLOT_TRY(long_option(word));
      } else if (word.size() > 1 && word[0] == '-') {
        ALLOT_TRY(short_options(word.substr(1)));
      } else {
        parsed_.operands.emplace_back(word);
        if (operands == Operands::end_options) break;
      }
    }
    parsed_.operands.insert(parsed_.operands.end(), rest_.begin(), rest_.end());
    return std::move(parsed_);
  }

 private:
  std::string_view take() {
    const std::string_view word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  Result<std::size_t> find_long(std::string_view name, std::string_view word) const {
    std::vector<std::size_t> candidates;
    for (std::size_t index = 0; index < specs_.size() && !name.empty(); ++index) {
      if (specs_[index].name.find(name) == std::string_view::npos) continue;
      const std::vector<std::string_view> names = split(specs_[index].name, '|');
      if (std::ranges::find(names, name) != names.end()) return index;
      if (std::ranges::any_of(names, [&](auto full) { return full.starts_with(name); }))
        candidates.push_back(index);
    }
    if (candidates.size() == 1) return candidates[0];
    if (candidates.empty()) return fail("unrecognized option '{}'", word);
    std::string choices;
    for (const std::size_t index : candidates) choices += fmt::format(" '{}'", spelling(specs_[index]));
    return fail("option '{}' is ambiguous; possibilities:{}", word, choices);
  }

  Result<> long_option(std::string_view word) {
    const std::size_t equals = std::min(word.find('='), word.size());
    ALLOT_ASSIGN(const std::size_t index, find_long(word.substr(2, equals - 2), word));
    const OptionSpec& spec = specs_[index];
    std::string_view value;
    if (equals < word.size()) {
      if (spec.value.empty()) return fail("option '{}' doesn't allow an argument", spelling(spec));
      value = word.substr(equals + 1);
    } else if (needs_value(spec)) {
      if (rest_.empty()) return fail("option '{}' requires an argument", spelling(spec));
      value = take();
    }
    parsed_.options.push_back({index, std::string(value)});
    return {};
  }

  Result<> short_options(std::string_view letters) {
    while (!letters.empty()) {
      const auto spec = std::ranges::find(specs_, letters[0], &OptionSpec::letter);
      if (spec == specs_.end() || letters[0] == '\0') return fail("invalid option -- '{}'", letters[0]);
      letters.remove_prefix(1);
      std::string_view value = spec->value.empty() ? "" : std::exchange(letters, {});
      if (value.empty() && needs_value(*spec)) {
        if (rest_.empty()) return fail("option requires an argument -- '{}'", spec->letter);
        value = take();
      }
      parsed_.options.push_back({static_cast<std::size_t>(spec - specs_.begin()), std::string(value)});
    }
    return {};
  }

  std::span<const OptionSpec> specs_;
  Arguments rest_;
  ParsedArguments parsed_;
};

std::string synopsis(const OptionSpec& spec) {
  const bool both = spec.letter != 0 && !spec.name.empty();
  std::string text = both ? fmt::format("-{}, ", spec.letter) : std::string(spec.name.empty() ? 0 : 4, ' ');
  text += spelling(spec);
  if (needs_value(spec)) return fmt::format("{}{}{}", text, spec.name.empty() ? ' ' : '=', spec.value);
  return spec.value.empty() ? text : fmt::format("{}[={}", text, spec.value.substr(1));
}

// For packaging/manuals: a tab before each field of each row.
std::string options_as_rows(std::span<const OptionSpec> specs) {
  std::string text;
  for (const OptionSpec& spec : specs) {
    text +=
        fmt::format("\t{}\t{}\t{}\t{}\t{}\n", spec.name, std::string(spec.letter != 0 ? 1 : 0, spec.letter),
                    spec.value, spec.variable, spec.help);
  }
  return text;
}

}  // namespace

Result<ParsedArguments> parse_arguments(std::span<const OptionSpec> specs, Arguments arguments,
                                        Operands operands) {
  return ArgumentParser(specs, arguments).parse(operands);
}

std::vector<OptionUse> options_from_environment(std::span<const OptionSpec> specs) {
  std::vector<OptionUse> uses;
  for (std::size_t index = 0; index < specs.size(); ++index) {
    const OptionSpec& spec = specs[index];
    if (spec.variable.empty()) continue;
    for (const std::string_view variable : split(spec.variable, '|')) {
      const char* value = std::getenv(std::string(variable).c_str());
      if (value == nullptr) continue;
      if (!spec.value.empty()) {
        if (*value != '\0' || !needs_value(spec)) uses.push_back({index, value});
      } else if (*value == '\0' || parse_yes_no(value).value_or(parse_number<long>(value).value_or(0) != 0)) {
        uses.push_back({index, ""});
      }
    }
  }
  return uses;
}

std::string describe_options(std::span<const OptionSpec> specs) {
  if (std::getenv("ALLOT_HELP_AS_ROWS") != nullptr) return options_as_rows(specs);
  constexpr std::size_t kPageWidth = 100;
  std::string text;
  std::string unsupported;
  for (const OptionSpec& spec : specs) {
    if (!spec.help.empty()) {
      text += fmt::format("  {:<33} {}\n", synopsis(spec), spec.help);
      continue;
    }
    const std::string name = spelling(spec);
    if (unsupported.empty() || unsupported.size() - unsupported.rfind('\n') + name.size() > kPageWidth) {
      unsupported += "\n ";
    }
    unsupported += " " + name;
  }
  return unsupported.empty() ? text : fmt::format("{}\nNot supported:{}\n", text, unsupported);
}

Failed refuse_unsupported(const OptionSpec& spec) {
  const std::string variable = spec.variable.empty() ? "" : fmt::format(" (or {})", spec.variable);
  return Failed(
      Error{Fault::not_supported, fmt::format("option '{}'{} is not supported", spelling(spec), variable)});
}

}  // namespace allot
