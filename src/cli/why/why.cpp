#include "cli/why/why.h"

#include "cli/client.h"
#include "cli/terminal.h"
#include "cli/why/ask.h"

namespace allot::cli::why {
namespace {

constexpr std::string_view kCommand = "allot why";

struct Choices {
  bool idle = false;
  bool json = false;
  bool verbose = false;
  bool help = false;
};

constexpr Option<Choices> kOptions[] = {
    {{.name = "idle", .help = "say why nodes and GPUs are idle (operators)"}, set_flag<&Choices::idle>},
    {{.name = "json", .help = "print the findings as JSON"}, set_flag<&Choices::json>},
    {{.name = "verbose", .letter = 'v', .help = "add the command for each suggestion, and the wait so far"},
     set_flag<&Choices::verbose>},
    {{.name = "help", .letter = 'h', .help = "show this text"}, set_flag<&Choices::help>},
};

}  // namespace

int run(Arguments arguments) {
  const OptionTable<Choices> options(kOptions);
  Choices choices;
  const auto jobs = options.parse(arguments, choices);
  if (!jobs) return report_error(kCommand, jobs.error().message);
  if (choices.help) {
    print(
        "Usage: allot why [OPTION...] JOB\n"
        "       allot why [OPTION...] --idle\n"
        "Says why a job waits and what would start it, or how long it waited and what became of it.\n"
        "JOB is an id, or an array's task such as 12_3.\n\n" +
        options.help());
    return 0;
  }
  if (jobs->size() != (choices.idle ? 0 : 1))
    return report_error(kCommand, "name one job, as in 'allot why 12', or give --idle alone");
  Client client;
  const Result<Story> story = choices.idle ? story_of_idleness(client) : story_of_job(client, jobs->front());
  if (!story) return report_error(kCommand, printable(story.error().message));
  if (!story->warning.empty()) report_warning(kCommand, story->warning);
  print(choices.json ? to_json(*story) : tell(*story, choices.verbose));
  return 0;
}

}  // namespace allot::cli::why
