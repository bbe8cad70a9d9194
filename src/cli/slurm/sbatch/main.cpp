// `allot-sbatch`, which `sbatch` is a link to. Workflows run it thousands of times, and most of that time is
// start-up, so it is a program apart: small, and in a release linked with no shared library.

#include <cstdio>

#include "cli/slurm/sbatch/sbatch.h"
#include "cli/terminal.h"

int main(int argc, char** argv) {
  using namespace allot::cli;
  if (argc == 0) return 1;
  set_command_name("sbatch");
  const int status = sbatch::run(std::vector<std::string>(argv + 1, argv + argc));
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  return report_error("allot", "cannot write to standard output");
}
