#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// Command lines in the style of getopt_long. A program declares each option once, in a table of Option,
// and parsing, environment variables and --help all come from that table.
namespace allot {

using Arguments = std::span<const std::string>;

struct OptionSpec {
  std::string_view name;  // Without dashes. Further spellings follow after `|`: "chdir|workdir".
  char letter = 0;
  std::string_view value;     // Its name in --help. Empty for a flag; in [brackets] if it may be left off.
  std::string_view variable;  // The environment variable that also sets it, if any. `|` separates several.
  std::string_view help;
};

// `apply` gets the value, which is empty for a flag. An option without one is refused as not supported.
template <typename Settings>
struct Option {
  OptionSpec spec;
  Result<> (*apply)(Settings&, std::string_view value) = nullptr;
};

enum class Operands {
  anywhere,     // Options may follow operands.
  end_options,  // The first operand and all after it are left alone.
};

struct OptionUse {
  std::size_t index;  // In the table.
  std::string value;
};

struct ParsedArguments {
  std::vector<OptionUse> options;
  std::vector<std::string> operands;
};

// Takes `-ab`, `-cVALUE`, `-c VALUE`, `--name=VALUE`, `--name VALUE` and any unambiguous start of a name.
Result<ParsedArguments> parse_arguments(std::span<const OptionSpec> specs, Arguments arguments,
                                        Operands operands);

// The options whose variables are set. A flag's variable counts unless it says no or 0.
std::vector<OptionUse> options_from_environment(std::span<const OptionSpec> specs);

std::string describe_options(std::span<const OptionSpec> specs);
Failed refuse_unsupported(const OptionSpec& spec);

template <typename Settings>
class OptionTable {
 public:
  // The rows must outlive the table.
  explicit OptionTable(std::span<const Option<Settings>> rows) { add(rows); }

  void add(std::span<const Option<Settings>> rows) {
    for (const auto& row : rows) {
      rows_.push_back(&row);
      specs_.push_back(row.spec);
    }
  }

  std::span<const OptionSpec> specs() const { return specs_; }

  Result<> apply(std::span<const OptionUse> uses, Settings& settings) const {
    for (const OptionUse& use : uses) {
      const Option<Settings>& row = *rows_[use.index];
      if (row.apply == nullptr) return refuse_unsupported(row.spec);
      ALLOT_TRY(row.apply(settings, use.value));
    }
    return {};
  }

  // Applies the environment, then the arguments, and returns the operands.
  Result<std::vector<std::string>> parse(Arguments arguments, Settings& settings,
                                         Operands operands = Operands::anywhere) const {
    ALLOT_ASSIGN(ParsedArguments parsed, parse_arguments(specs_, arguments, operands));
    ALLOT_TRY(apply(options_from_environment(specs_), settings));
    ALLOT_TRY(apply(parsed.options, settings));
    return std::move(parsed.operands);
  }

  // A line for each supported option, then the names of the others.
  std::string help() const {
    std::vector<OptionSpec> shown = specs_;
    for (std::size_t i = 0; i < shown.size(); ++i) {
      if (rows_[i]->apply == nullptr) shown[i].help = {};
    }
    return describe_options(shown);
  }

 private:
  std::vector<const Option<Settings>*> rows_;
  std::vector<OptionSpec> specs_;
};

// `apply` functions for the commonest rows: set_flag<&Settings::quiet>, set_text<&Settings::format>.
template <auto kMember, typename Settings>
Result<> set_flag(Settings& settings, std::string_view /*value*/) {
  settings.*kMember = true;
  return {};
}

template <auto kMember, typename Settings>
Result<> set_text(Settings& settings, std::string_view value) {
  settings.*kMember = std::string(value);
  return {};
}

// For an option that is accepted because what it asks for holds anyway.
template <typename Settings>
Result<> not_needed(Settings& /*settings*/, std::string_view /*value*/) {
  return {};
}

}  // namespace allot
