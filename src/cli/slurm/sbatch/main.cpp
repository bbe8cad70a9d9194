// `allot-sbatch`, which `sbatch` is a link to. Workflows run it thousands of times, and most of that time is
// start-up, so it is a program apart: small, and in a release linked with no shared library.

#include "cli/slurm/sbatch/sbatch.h"
#include "cli/terminal.h"

int main(int argc, char** argv) {
  using namespace allot::cli;
  if (argc == 0) return 1;
  set_command_name("sbatch");
  return flush_output(sbatch::run(std::vector<std::string>(argv + 1, argv + argc)));
}
