#include "pam/options.h"

#include <algorithm>
#include <string_view>

namespace allot::pam {
namespace {

struct Option {
  std::string_view name;
  std::string_view choices;  // Each between spaces. Empty for any value.
  void (*set)(Options& options, std::string_view value);
};

template <Action Options::* kField>
void set_action(Options& options, std::string_view value) {
  constexpr std::string_view kNames[] = {"deny", "ignore", "allow", "newest"};  // In Action's order.
  options.*kField = static_cast<Action>(std::ranges::find(kNames, value) - std::begin(kNames));
}

template <std::string Options::* kField>
void set_text(Options& options, std::string_view value) {
  options.*kField = value;
}

void not_needed(Options& /*options*/, std::string_view /*value*/) {}

constexpr Option kOptions[] = {
    {"action_no_jobs", " deny ignore ", set_action<&Options::no_jobs>},
    {"action_unknown", " newest allow deny ", set_action<&Options::several_jobs>},
    {"action_adopt_failure", " deny allow ", set_action<&Options::adopt_failure>},
    {"action_generic_failure", " deny ignore allow ", set_action<&Options::generic_failure>},
    {"join_container", " true false ",
     [](Options& options, std::string_view value) { options.joins_namespace = value == "true"; }},
    {"log_level", " quiet fatal error info verbose debug debug2 debug3 debug4 debug5 ",
     [](Options& options, std::string_view value) {
       options.logs_success = value != "quiet" && value != "fatal" && value != "error";
     }},
    {"service", "", set_text<&Options::service>},
    {"spool", "", set_text<&Options::spool>},
    {"disable_x11", " 0 1 ", not_needed},  // DISPLAY is never changed.
    {"nodename", "", not_needed},          // The spool is the node's.
};

bool apply_word(Options& options, std::string_view word) {
  const std::size_t equals = word.find('=');
  const Option* const option = std::ranges::find(kOptions, word.substr(0, equals), &Option::name);
  if (equals == std::string_view::npos || option == std::end(kOptions)) return false;
  const std::string value(word.substr(equals + 1));
  const bool is_choice = value.find(' ') == std::string::npos &&
                         option->choices.find(' ' + value + ' ') != std::string_view::npos;
  if (value.empty() || (!option->choices.empty() && !is_choice)) return false;
  option->set(options, value);
  return true;
}

}  // namespace

Options parse_options(std::span<const char* const> words) {
  Options options;
  for (const char* word : words) {
    if (!apply_word(options, word) && options.mistake.empty()) options.mistake = word;
  }
  return options;
}

}  // namespace allot::pam
