#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "cli/about.h"
#include "cli/client.h"
#include "cli/slurm/listing/layout.h"
#include "cli/terminal.h"

// What squeue and sinfo do alike, from reading the command line to repeating the report.
namespace allot::cli::listing {

struct Format {
  std::optional<std::string> codes;  // -o
  std::optional<std::string> names;  // -O

  bool given() const { return codes || names; }
};

struct CommonSettings {
  Format format;
  Format inherited_format;  // From the environment. Any option that implies a format overrides it.
  std::optional<std::string> sort;
  std::optional<std::string> clusters;
  std::optional<std::chrono::seconds> interval;
  std::vector<std::string> operands;
  bool all = false;
  bool json = false;
  bool long_form = false;
  bool no_header = false;
  bool no_convert = false;
  bool verbose = false;
  Topic topic = Topic::none;
};

Result<> set_interval(CommonSettings& settings, std::string_view value);

template <typename Settings>
Result<> set_codes(Settings& settings, std::string_view value) {
  settings.format.codes = value;
  return {};
}

template <typename Settings>
Result<> set_names(Settings& settings, std::string_view value) {
  settings.format.names = value;
  return {};
}

template <typename Settings>
constexpr Option<Settings> kCommonOptions[] = {
    {{"clusters|cluster", 'M', "NAMES", "SLURM_CLUSTERS", "these clusters, or all"},
     set_text<&Settings::clusters>},
    {{"federation", 0, "", "", "no effect: there is no federation"}, not_needed},
    {{"local", 0, "", "", "no effect: there is no federation"}, not_needed},
    {{"hide", 0, "", "", "leave out hidden partitions (the default)"},
     [](Settings& settings, std::string_view) -> Result<> {
       settings.all = false;
       return {};
     }},
    {{"iterate", 'i', "SECONDS", "", "repeat the report at this interval"},
     [](Settings& settings, std::string_view value) { return set_interval(settings, value); }},
    {{"long", 'l', "", "", "show more columns"}, set_flag<&Settings::long_form>},
    {{"noconvert", 0, "", "", "keep sizes in their first unit"}, set_flag<&Settings::no_convert>},
    {{"noheader", 'h', "", "", "print no heading"}, set_flag<&Settings::no_header>},
    {{"verbose", 'v', "", "", "say which format and order are in use"}, set_flag<&Settings::verbose>},
    {{"help", 0, "", "", "show this help"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the version"}, ask_about<Topic::version>},
    {{"yaml", 0, "[PARSER]"}},
};

// For --help. `option` is the one that takes the columns' names.
std::string describe_columns(std::span<const ColumnSpec> columns, std::string_view option = "-O");

// Fills in `settings`. Returns an exit status if that leaves nothing more to do.
template <typename Settings>
std::optional<int> read_command_line(const About& about, std::span<const Option<Settings>> rows,
                                     std::span<const ColumnSpec> columns, Arguments arguments,
                                     Settings& settings) {
  OptionTable<Settings> options(rows);
  options.add(kCommonOptions<Settings>);
  auto parsed = parse_arguments(options.specs(), arguments, Operands::anywhere);
  if (!parsed) return about.report_misuse(parsed.error().message);
  Result<> applied = options.apply(options_from_environment(options.specs()), settings);
  settings.inherited_format = std::exchange(settings.format, {});
  if (applied) applied = options.apply(parsed->options, settings);
  if (!applied) return report_error(about.command, applied.error().message);
  if (settings.topic != Topic::none)
    return about.tell(settings.topic, options.help() + describe_columns(columns));
  if (settings.format.codes && settings.format.names) {
    return report_error(about.command, "-O (--Format) is incompatible with -o (--format)");
  }
  settings.operands = std::move(parsed->operands);
  return std::nullopt;
}

// With --verbose, says on standard error what the options came to.
void explain(const CommonSettings& settings, const Format& format, std::string_view sort);

// Prints the lines that go above the heading.
void begin_report(const CommonSettings& settings, std::string_view cluster);

// Runs `report` with the client turned to each cluster of --clusters, and tells it whether there are several.
// If the controller cannot be asked which there are, its error follows `failure`.
int report_on_clusters(const CommonSettings& settings, Client& client, std::string_view failure,
                       const std::function<int(bool is_one_of_several)>& report);

// Runs `report` once or, with --iterate, until it returns a status other than 0.
int repeat(const CommonSettings& settings, const std::function<int()>& report);

// `slurm_load_jobs error: message` on standard error, where tools know the failure by `call`. Returns 1.
int report_failed_call(std::string_view call, const Error& error);

// A line on standard error, as it is. Returns 1.
int complain(std::string_view line);

}  // namespace allot::cli::listing
