// `seff`: what a job used of what it held, and the request that would have fitted.

#include "cli/slurm/seff/seff.h"

#include "cli/clusters.h"
#include "cli/slurm/seff/text.h"
#include "cli/terminal.h"

namespace allot::cli::seff {
namespace {

constexpr std::string_view kCommand = "seff";

struct Choices {
  std::string cluster;
  bool json = false;
  bool help = false;
  bool version = false;
};

constexpr Option<Choices> kOptions[] = {
    {{.name = "cluster|clusters", .letter = 'M', .value = "NAME", .help = "ask another cluster"},
     set_text<&Choices::cluster>},
    {{.name = "json", .help = "print JSON"}, set_flag<&Choices::json>},
    {{.name = "debug", .letter = 'd'}},
    {{.name = "help", .letter = 'h', .help = "show this text"}, set_flag<&Choices::help>},
    {{.name = "version", .letter = 'v', .help = "show the release of Slurm that is followed"},
     set_flag<&Choices::version>},
};

Result<> show(const Choices& choices, const std::vector<std::string>& jobs) {
  if (jobs.size() != 1) return fail("name one job, as 12, 12_3 or 12+1");
  Client client;
  ALLOT_TRY(turn_to_cluster(client, choices.cluster));
  ALLOT_ASSIGN(const work::Efficiency found, work::ask_for_efficiency(client, jobs[0]));
  print(choices.json ? work::to_json(found) : describe(found));
  return {};
}

}  // namespace

int run(Arguments arguments) {
  const OptionTable<Choices> options(kOptions);
  Choices choices;
  const auto jobs = options.parse(arguments, choices);
  if (!jobs) return report_error(kCommand, jobs.error().message);
  if (choices.version) return print_slurm_version();
  if (choices.help) {
    print(
        "Usage: seff [OPTION...] JOB\n"
        "Shows what a job used of what it held, and the request that would have fitted.\n\n" +
        options.help());
    return 0;
  }
  const Result<> shown = show(choices, *jobs);
  return shown ? 0 : report_error(kCommand, printable(shown.error().message));
}

}  // namespace allot::cli::seff
