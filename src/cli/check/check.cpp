#include "cli/check/check.h"

#include <algorithm>

#include "cli/check/summary.h"
#include "cli/terminal.h"
#include "config/check.h"

namespace allot::cli::check {
namespace {

using config::Finding;
using config::Kind;

constexpr std::string_view kCommand = "allot check";

struct Choices {
  bool quiet = false;
  bool help = false;
};

constexpr Option<Choices> kOptions[] = {
    {{.name = "quiet", .letter = 'q', .help = "list only what needs attention"}, set_flag<&Choices::quiet>},
    {{.name = "help", .letter = 'h', .help = "show this text"}, set_flag<&Choices::help>},
};

// The worst comes last, where a terminal leaves it in view.
constexpr std::pair<Kind, std::string_view> kSections[] = {
    {Kind::honoured, "Honoured"}, {Kind::not_needed, "Not needed here"}, {Kind::unsupported, "Not supported"},
    {Kind::doubt, "Doubtful"},    {Kind::mistake, "Mistakes"},
};

void print_section(Kind kind, std::string_view title, const std::vector<Finding>& findings) {
  const auto count = std::ranges::count(findings, kind, &Finding::kind);
  if (count == 0) return;
  print(fmt::format("{} ({})\n", title, count));
  for (const Finding& finding : findings) {
    if (finding.kind != kind) continue;
    const bool has_both = !finding.subject.empty() && !finding.note.empty();
    const std::string repeats = finding.repeats == 0 ? "" : fmt::format(" (and {} more)", finding.repeats);
    print(fmt::format("  {}: {}{}{}{}\n", finding.where, finding.subject, repeats, has_both ? ": " : "",
                      finding.note));
  }
  print("\n");
}

}  // namespace

int run(Arguments arguments) {
  const OptionTable<Choices> options(kOptions);
  Choices choices;
  const auto files = options.parse(arguments, choices);
  if (!files) return report_error(kCommand, files.error().message);
  if (choices.help) {
    print(
        "Usage: allot check [OPTION...] SLURM.CONF\n"
        "Says what Allot makes of each key in slurm.conf and in the files beside it.\n"
        "Exits with 1 if a mistake would keep the cluster from starting.\n\n" +
        options.help());
    return 0;
  }
  if (files->size() != 1) return report_error(kCommand, "name one file: allot check SLURM.CONF");

  const Result<config::Report> report = config::check(files->front());
  if (!report) return report_error(kCommand, report.error().message);
  for (const auto& [kind, title] : kSections) {
    if (!choices.quiet || kind >= Kind::unsupported) print_section(kind, title, report->findings);
  }
  if (std::ranges::count(report->findings, Kind::mistake, &Finding::kind) > 0) {
    print("The cluster will not start until the mistakes are put right.\n");
    return 1;
  }
  if (!choices.quiet) print(summarise(report->config));
  return 0;
}

}  // namespace allot::cli::check
