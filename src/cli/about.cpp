#include "cli/about.h"

#include "cli/terminal.h"

namespace allot::cli {

int About::tell(Topic topic, std::string_view details) const {
  if (topic == Topic::version) return print_slurm_version();
  print(fmt::format("Usage: {} [OPTION...] {}\n{}\n\n", command, operands, summary));
  print(topic == Topic::help ? details : fmt::format("'{} --help' lists the options.\n", command));
  return 0;
}

int About::report_misuse(std::string_view message) const {
  print_to_stderr(fmt::format("{0}: {1}\nTry \"{0} --help\" for more information\n", command, message));
  return 1;
}

}  // namespace allot::cli
